//! Queries through icesift, against DataFusion on the same rows in memory.

use std::fs::{self, File};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray, StructArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::common::{DataFusionError, ScalarValue};
use datafusion::datasource::MemTable;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::physical_plan::{ExecutionPlan, collect, displayable};
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_proto::bytes as proto;
use fastrand::Rng;
use icesift::{Catalog, ErrorKind, OpenOptions, Session, Table};
use icesift_datafusion::{IcesiftCatalog, IcesiftCodec, IcesiftTable};
use tempfile::TempDir;

const TRIPS: &str = "../../examples/trips";
const FLOATS: &[&str] = &["NaN", "-NaN", "-inf", "-0.0", "0.0", "0.1", "2.5"];
const TEXTS: &[&str] = &["", "a", "a%", "a_c", "abc", "a\\b", "a\nb", "A", "é"];
const TIMES: &[&str] = &["1969-12-31T23:59:59.999999", "1970-01-01T00:00:00", "2024-02-29T12:30:15.000250"];

/// Each column's name, type and values besides null. `point.label` is a field of a struct.
fn awkward_columns() -> Vec<(&'static str, DataType, &'static [&'static str])> {
    vec![
        ("flag", DataType::Boolean, &["false", "true"]),
        ("small", DataType::Int32, &["-2147483648", "-1", "0", "7", "8"]),
        ("other", DataType::Int32, &["0", "7", "9"]),
        ("big", DataType::UInt64, &["0", "9007199254740993", "18446744073709551615"]),
        ("single", DataType::Float32, FLOATS),
        ("ratio", DataType::Float64, FLOATS),
        ("price", DataType::Decimal128(9, 2), &["-0.01", "0.00", "1.00", "1.01"]),
        ("day", DataType::Date32, &["1969-12-31", "1970-01-01", "2024-02-29"]),
        ("naive", DataType::Timestamp(TimeUnit::Microsecond, None), TIMES),
        ("zoned", DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())), TIMES),
        ("text", DataType::Utf8, TEXTS),
        ("blob", DataType::Binary, TEXTS),
        ("point.label", DataType::Utf8, TEXTS),
    ]
}

/// Files so small that their statistics settle many filters.
fn awkward_table() -> (TempDir, Table) {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(1));
    for file in 0..8 {
        let mut columns = vec![("id", Arc::new(Int64Array::from_iter_values(100 * file..100 * file + 8)) as ArrayRef)];
        for (name, data_type, values) in awkward_columns() {
            let few = Vec::from_iter((0..rng.usize(1..4)).map(|_| values.get(rng.usize(..=values.len())).copied()));
            let values =
                cast(&StringArray::from_iter((0..8).map(|_| few[rng.usize(..few.len())])), &data_type).unwrap();
            columns.push(match name.split_once('.') {
                Some((outer, inner)) => {
                    let nulls = (0..8).map(|_| rng.u8(..5) > 0).collect();
                    let fields = vec![Field::new(inner, data_type, true)].into();
                    (outer, Arc::new(StructArray::new(fields, vec![values], Some(nulls))))
                }
                None => (name, values),
            });
        }
        let rows =
            RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, it)| (name, it, true))).unwrap();
        let properties = WriterProperties::builder().set_max_row_group_row_count(Some(4)).build();
        let file = File::create(folder.path().join(format!("{file}.parquet"))).unwrap();
        let mut writer = ArrowWriter::try_new(file, rows.schema(), Some(properties)).unwrap();
        writer.write(&rows).unwrap();
        writer.close().unwrap();
    }
    let table = Table::open_files([folder.path().to_str().unwrap()]).unwrap();
    (folder, table)
}

fn random_filter(rng: &mut Rng, depth: usize) -> String {
    match rng.u8(..if depth == 0 { 1 } else { 5 }) {
        2 => format!("({} AND {})", random_filter(rng, depth - 1), random_filter(rng, depth - 1)),
        3 => format!("({} OR {})", random_filter(rng, depth - 1), random_filter(rng, depth - 1)),
        4 => format!("NOT ({})", random_filter(rng, depth - 1)),
        _ => random_test(rng),
    }
}

fn random_test(rng: &mut Rng) -> String {
    let (name, data_type, values) = rng.choice(awkward_columns()).unwrap();
    let [a, b, c, d] = [(); 4].map(|()| format!("arrow_cast('{}', '{data_type}')", rng.choice(values).unwrap()));
    let operator = rng.choice(["=", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM"]).unwrap();
    let not = rng.choice(["", "NOT"]).unwrap();
    let test = match rng.u8(..10) {
        0 => format!("{name} IS {not} NULL"),
        1 => format!("{name} {not} IN ({a}, {b}, {c}, {})", rng.choice([&*d, "NULL"]).unwrap()),
        2 => format!("{name} {not} BETWEEN {a} AND {b}"),
        3 => format!("{a} {operator} {name}"),
        4 => {
            let [left, right] = rng
                .choice([["small", "other"], ["single", "ratio"], ["text", "point.label"], ["small", "0.5"]])
                .unwrap();
            format!("{left} {operator} {right}")
        }
        5 => {
            let pattern = rng.choice(["a%", "a_c", "%b", "a%b", "_", "a\\%", "%\\\\%", "%"]).unwrap();
            format!("text {not} {} '{pattern}'", rng.choice(["LIKE", "LIKE", "ILIKE"]).unwrap())
        }
        6 => rng.choice(["flag", "CASE WHEN flag THEN small > 0 ELSE other = 7 END", "id % 3 = 0"]).unwrap().into(),
        _ => format!("{name} {operator} {a}"),
    };
    format!("({test})")
}

fn context() -> SessionContext {
    SessionContext::new_with_config(SessionConfig::new().with_target_partitions(3).with_information_schema(true))
}

/// `sifted` is read by icesift, and `copied` is in memory.
fn context_of(table: Table) -> SessionContext {
    let (context, scan) = (context(), table.scan().build().unwrap());
    let copy = MemTable::try_new(scan.schema(), vec![scan.collect().unwrap()]).unwrap();
    context.register_table("copied", Arc::new(copy)).unwrap();
    context.register_table("sifted", Arc::new(IcesiftTable::new(table).unwrap())).unwrap();
    context
}

fn trips() -> SessionContext {
    context_of(Table::open(TRIPS).unwrap())
}

fn sorted_lines(rows: &[RecordBatch]) -> Vec<String> {
    let rows = Vec::from_iter(rows.iter().filter(|batch| batch.num_rows() > 0).cloned());
    let mut lines = Vec::from_iter(pretty_format_batches(&rows).unwrap().to_string().lines().map(String::from));
    lines.sort();
    lines
}

async fn plan(context: &SessionContext, sql: &str) -> Arc<dyn ExecutionPlan> {
    let frame = context.sql(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
    frame.create_physical_plan().await.unwrap_or_else(|error| panic!("{sql}: {error}"))
}

async fn rows_of(context: &SessionContext, plan: &Arc<dyn ExecutionPlan>) -> Vec<String> {
    sorted_lines(&collect(plan.clone(), context.task_ctx()).await.unwrap())
}

async fn value_of(context: &SessionContext, sql: &str) -> ScalarValue {
    ScalarValue::try_from_array(context.sql(sql).await.unwrap().collect().await.unwrap()[0].column(0), 0).unwrap()
}

/// Runs a query in which `@` is the table, on both. It gives the plan that icesift ran.
async fn check(context: &SessionContext, sql: &str) -> Arc<dyn ExecutionPlan> {
    let (ours, theirs) =
        (plan(context, &sql.replace('@', "sifted")).await, plan(context, &sql.replace('@', "copied")).await);
    assert_eq!(rows_of(context, &ours).await, rows_of(context, &theirs).await, "{sql}");
    ours
}

fn printed(plan: &Arc<dyn ExecutionPlan>) -> String {
    displayable(&**plan).indent(true).to_string()
}

/// Summed over the plan's scans.
fn counter(plan: &Arc<dyn ExecutionPlan>, name: &str) -> usize {
    let own = plan.metrics().filter(|_| plan.name() == "IcesiftExec").and_then(|metrics| metrics.sum_by_name(name));
    own.map_or(0, |value| value.as_usize())
        + plan.children().into_iter().map(|child| counter(child, name)).sum::<usize>()
}

#[tokio::test(flavor = "multi_thread")]
async fn random_filters_keep_datafusions_own_rows() {
    let ((_folder, table), mut rng) = (awkward_table(), Rng::with_seed(2));
    let (context, mut exact, mut pruning) = (context_of(table), 0, 0);
    for _ in 0..600 {
        let plan = check(&context, &format!("SELECT id FROM @ WHERE {}", random_filter(&mut rng, 2))).await;
        exact += usize::from(!printed(&plan).contains("FilterExec"));
        pruning += usize::from(counter(&plan, "row_groups_read") < 16);
    }
    assert!(exact > 200 && pruning > 300, "{exact} were exact, and {pruning} pruned");
}

#[tokio::test(flavor = "multi_thread")]
async fn joins_and_top_n_lose_no_row_of_any_type() {
    let (_folder, table) = awkward_table();
    let context = context_of(table);
    for (name, ..) in awkward_columns() {
        for join in ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"] {
            let few = "(SELECT * FROM copied WHERE id % 101 = 0)";
            check(&context, &format!("SELECT a.id, b.id FROM {few} a {join} @ b ON a.{name} = b.{name}")).await;
        }
        let null_equals = format!("a.{name} IS NOT DISTINCT FROM b.{name}");
        check(&context, &format!("SELECT a.id, b.id FROM @ a JOIN @ b ON {null_equals} WHERE a.id < 3")).await;
        for order in ["ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST"] {
            check(&context, &format!("SELECT id FROM @ ORDER BY {name} {order}, id LIMIT 5")).await;
        }
    }
}

#[tokio::test]
async fn a_filter_that_is_rewritten_after_it_was_pushed_down_still_holds() {
    let (_folder, table) = awkward_table();
    let rows = "(SELECT id, text, arrow_cast('%', 'Utf8View') AS pattern FROM @)";
    check(&context_of(table), &format!("SELECT id FROM {rows} WHERE text LIKE pattern")).await;
}

#[tokio::test]
async fn a_filter_and_columns_are_pushed_down_whole() {
    let plan = check(&trips(), "SELECT vendor FROM @ WHERE day = '2024-01-03' AND route.origin = 'Airport'").await;
    assert!(
        !printed(&plan).contains("FilterExec") && printed(&plan).contains("projection=[vendor]"),
        "{}",
        printed(&plan)
    );
    assert_eq!(counter(&plan, "files_opened"), 1);
}

#[tokio::test]
async fn a_lookup_in_a_map_is_pushed_down() {
    let logs = context_of(Table::open("../../examples/logs").unwrap());
    for test in ["= 'Blue Cab'", "!= 'Blue Cab'", "IS NULL"] {
        let plan = check(&logs, &format!("SELECT ts FROM @ WHERE get_field(attributes, 'tenant') {test}")).await;
        assert!(!printed(&plan).contains("FilterExec"), "{}", printed(&plan));
    }
    check(&logs, "SELECT get_field(attributes, 'zone') AS zone FROM @").await;
}

#[tokio::test]
async fn a_limit_is_pushed_down_only_with_its_whole_filter() {
    let context = trips();
    for (filter, is_pushed) in [("id > 2000", true), ("id % 7 = 0", false)] {
        let plan = check(&context, &format!("SELECT count(*) FROM (SELECT * FROM @ WHERE {filter} LIMIT 9)")).await;
        assert_eq!(printed(&plan).contains("limit=9"), is_pushed, "{}", printed(&plan));
    }
}

#[tokio::test]
async fn counts_come_from_the_manifests_but_extremes_from_the_rows() {
    let context = trips();
    for filter in ["true", "day > '2024-01-03'"] {
        assert!(
            !printed(&check(&context, &format!("SELECT count(*) FROM @ WHERE {filter}")).await).contains("IcesiftExec")
        );
    }
    check(&context, "SELECT count(*) FROM @ WHERE id > 2003").await;
    assert!(counter(&check(&context, "SELECT min(id) AS first, max(day) AS last FROM @").await, "files_opened") > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_keeps_the_files_without_its_keys_closed() {
    let plan = check(&trips(), "SELECT fare FROM (VALUES (4002), (4007)) v(key) JOIN @ ON id = key").await;
    assert_eq!(counter(&plan, "files_opened"), 1, "{}", printed(&plan));
}

#[tokio::test]
async fn explain_analyze_shows_the_counters() {
    let report =
        trips().sql("EXPLAIN ANALYZE SELECT id FROM sifted WHERE id = 4002").await.unwrap().collect().await.unwrap();
    let report = pretty_format_batches(&report).unwrap().to_string();
    assert!(report.contains("files_opened=1") && report.contains("rows_examined=40"), "{report}");
}

#[tokio::test(flavor = "multi_thread")]
async fn plans_run_in_another_context() {
    let (here, there) = (trips(), context());
    for sql in [
        "SELECT vendor, count(*) FROM sifted WHERE id IN (1001, 2002, 4002, 4007) OR route.origin = 'Market' GROUP BY vendor",
        "SELECT a.id FROM sifted a JOIN sifted b USING (day) WHERE b.id = 4002 AND a.fare > 9 ORDER BY a.id DESC LIMIT 3",
        "SELECT id FROM sifted LIMIT 3",
    ] {
        let physical = plan(&here, sql).await;
        let bytes = proto::physical_plan_to_bytes_with_extension_codec(physical.clone(), &IcesiftCodec).unwrap();
        let decoded =
            proto::physical_plan_from_bytes_with_extension_codec(&bytes, &there.task_ctx(), &IcesiftCodec).unwrap();
        let expected = rows_of(&here, &physical).await;
        assert_eq!(rows_of(&there, &decoded).await, expected, "{sql}");

        let logical = here.sql(sql).await.unwrap().into_optimized_plan().unwrap();
        let bytes = proto::logical_plan_to_bytes_with_extension_codec(&logical, &IcesiftCodec).unwrap();
        let decoded =
            proto::logical_plan_from_bytes_with_extension_codec(&bytes, &there.task_ctx(), &IcesiftCodec).unwrap();
        let rows = there.execute_logical_plan(decoded).await.unwrap().collect().await.unwrap();
        assert_eq!(sorted_lines(&rows), expected, "{sql}");
    }
}

#[tokio::test]
async fn an_earlier_snapshot_is_read() {
    let (table, context) = (Table::open(TRIPS).unwrap(), context());
    let history = table.inspect().history().unwrap().next().unwrap().unwrap();
    let ScalarValue::Int64(Some(first)) = ScalarValue::try_from_array(&history["snapshot_id"], 0).unwrap() else {
        panic!()
    };
    let expected = table.scan().snapshot_id(first).build().unwrap().count().unwrap();
    context.register_table("t", Arc::new(IcesiftTable::at_snapshot(table, first).unwrap())).unwrap();
    assert_eq!(value_of(&context, "SELECT count(tip IS NULL) FROM t").await, (expected as i64).into());
    assert!(expected < 240);
}

#[tokio::test]
async fn a_second_query_gains_from_the_sessions_cache() {
    let context = context_of(Session::builder().cache_size(1 << 26).build().unwrap().open(TRIPS).unwrap());
    let plan = check(&context, "SELECT max(fare) AS most FROM @").await;
    assert_eq!((counter(&plan, "rows_examined"), counter(&plan, "bytes_read")), (240, 0));
}

#[tokio::test]
async fn a_catalog_lists_and_loads_its_tables() {
    let fixtures = fs::canonicalize("../../tests/released/v0.1.0").unwrap().display().to_string();
    let catalog = Catalog::load(Some("prod"), [("uri", format!("sqlite:///{fixtures}/catalog.db"))]).unwrap();
    let (context, options) = (context(), OpenOptions::new().relocate("s3://example-bucket/warehouse", fixtures));
    context.register_catalog("lake", Arc::new(IcesiftCatalog::new(catalog).with_options(options)));
    let listed = "SELECT table_schema || '.' || table_name FROM information_schema.tables WHERE table_catalog = 'lake'";
    assert_eq!(value_of(&context, &format!("{listed} AND table_type = 'BASE TABLE'")).await.to_string(), "db.orders");
    assert_eq!(value_of(&context, "SELECT count(*) FROM lake.db.orders WHERE id < 7").await, 7_i64.into());
    let missing = context.sql("SELECT * FROM lake.db.missing").await.unwrap_err();
    assert!(missing.to_string().contains("'lake.db.missing' not found"), "{missing}");
}

#[tokio::test]
async fn a_missing_file_fails_the_query() {
    let (folder, table) = awkward_table();
    let context = context_of(table);
    fs::remove_file(folder.path().join("3.parquet")).unwrap();
    let error = context.sql("SELECT sum(id) FROM sifted").await.unwrap().collect().await.unwrap_err();
    let DataFusionError::External(cause) = error.find_root() else { panic!("{error}") };
    assert_eq!(cause.downcast_ref::<icesift::Error>().map(icesift::Error::kind), Some(ErrorKind::NotFound));
}
