//! Every public item of version 0.1.0, used as a program outside the crate uses it.
//!
//! Programs depend on all of this, so the file gains lines and never loses one.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::iter::FusedIterator;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use icesift::arrow::array::{ArrayRef, Int64Array, RecordBatch};
use icesift::arrow::datatypes::SchemaRef;
use icesift::arrow::error::ArrowError;
use icesift::{
    Batches, Catalog, Description, Error, ErrorKind, Explanation, FileTask, Identifier, OpenOptions, Param, Progress,
    Residual, Result, Scan, ScanBuilder, Table, parse_instant,
};

const TRIPS: &str = "../../examples/trips";

/// Compiles only if each of the types has all of the traits.
macro_rules! assert_traits {
    ($($name:ty),+ => $($traits:tt)+) => {
        const _: () = {
            const fn check<T: $($traits)+>() {}
            $(check::<$name>();)+
        };
    };
}

assert_traits!(Table, ScanBuilder, Scan, FileTask, Param, Catalog => Clone + Debug + Send + Sync);
assert_traits!(OpenOptions, Progress => Clone + Debug + Default + Send + Sync);
assert_traits!(Description, Explanation => Clone + Debug + Display + Send + Sync);
assert_traits!(Residual => Clone + Debug + Display + Eq + Hash + Send + Sync);
assert_traits!(Identifier => Clone + Debug + Default + Display + Ord + Hash + From<Vec<String>> + Send + Sync);
assert_traits!(Batches => FusedIterator<Item = Result<RecordBatch>> + Debug + Send);
assert_traits!(Error => std::error::Error + Clone + From<std::io::Error> + From<ArrowError> + Send + Sync);
assert_traits!(ErrorKind => Copy + Debug + Eq);
assert_traits!(bool, i64, f64, &str, String => Into<Param>);
assert_traits!(Vec<bool>, Vec<i64>, Vec<f64>, Vec<&str>, Vec<String> => Into<Param>);

#[test]
fn a_table_opens() -> Result<()> {
    // A `&String` and a `&Cow<str>` coerce to the released `&str`. A generic parameter must still take them.
    let (owned, lossy) = (String::from(TRIPS), Path::new(TRIPS).to_string_lossy());
    let options: OpenOptions = OpenOptions::new()
        .storage_option("s3.region", String::from("eu-west-1"))
        .allow_local_files(true)
        .metadata_cache_size(1_usize << 20)
        .plain_files(true);
    let files = format!("{TRIPS}/data/*/*.parquet");
    let tables: [Table; 9] = [
        Table::open(TRIPS)?,
        Table::open(&owned)?,
        Table::open(&lossy)?,
        Table::open(TRIPS)?.refresh()?,
        Table::open_files([&files])?,
        options.clone().relocate("s3://old", String::from("s3://new")).open(TRIPS)?,
        options.open(&lossy)?,
        options.open(&files)?,
        options.open_files(vec![files.as_str()])?,
    ];
    for table in tables {
        let (schema, description): (SchemaRef, Description) = (table.schema(), table.describe()?);
        let json: String = description.to_json();
        assert!(schema.field_with_name("fare").is_ok() && json.contains("fare"));
        assert_eq!(table.scan().build()?.count()?, 240_u64);
    }
    Ok(())
}

#[test]
fn a_scan_is_built_and_run() -> Result<()> {
    let twenty: ArrayRef = Arc::new(Int64Array::from(vec![20]));
    let (owned, boxed) = (String::from("true"), Box::<str>::from("true"));
    let builder: ScanBuilder = Table::open(TRIPS)?.scan();
    // The filter was an `impl Into<String>`.
    for all in [builder.clone().filter(&owned), builder.clone().filter(owned), builder.clone().filter(boxed)] {
        assert_eq!(all.build()?.count()?, 240);
    }
    let scan: Scan = builder
        .filter("DAY >= :since AND fare > :fare AND id NOT IN :ids")
        .param("since", "2024-01-03")
        .param(String::from("fare"), Param::scalar(twenty.clone()))
        .param("ids", Param::list(twenty))
        .select(["vendor", "fare"])
        .case_sensitive(false)
        .residual_cache_size(8_usize)
        .string_views(true)
        .threads(1_usize)
        .memory_budget(1_usize << 20)
        .interrupt_when(|| false)
        .build()?;

    let collected: Vec<RecordBatch> = scan.collect()?;
    assert_eq!(collected.iter().map(RecordBatch::num_rows).sum::<usize>(), 6);
    assert_eq!(scan.shard(0_usize, 2_usize)?.count()? + scan.shard(1, 2)?.count()?, 6);

    let batches: Batches = scan.batches();
    let (schema, progress): (SchemaRef, Progress) = (batches.schema(), batches.progress());
    assert_eq!(schema, scan.schema());
    assert_eq!(batches.map(|batch| Ok(batch?.num_rows())).sum::<Result<usize, Error>>()?, 6);
    let (planned, done): (u64, u64) = (progress.files_planned(), progress.files_done());
    assert!(planned > 0 && done <= planned);

    let explanations: [Explanation; 2] = [scan.explain()?, scan.analyze()?];
    for explanation in explanations {
        let forms: [String; 3] = [explanation.to_string(), explanation.to_json(), explanation.to_html()];
        assert!(forms.iter().all(|form| form.contains("fare")));
    }
    Ok(())
}

#[test]
fn a_scan_travels_in_time() -> Result<()> {
    let table = Table::open(TRIPS)?;
    let count = |builder: ScanBuilder| builder.build()?.count();
    let future: SystemTime = parse_instant("2999-01-01")?;
    assert_eq!(count(table.scan().reference("first-load"))?, 80);
    assert_eq!(count(table.scan().as_of(future).limit(100_u64))?, 100);
    assert!(count(table.scan().snapshot_id(1_i64)).is_err());
    assert!(count(table.scan().appended_since(1_i64).skip_overwrites(true)).is_err());
    Ok(())
}

#[test]
fn a_task_describes_its_file() -> Result<()> {
    let tasks: Vec<FileTask> = Table::open(TRIPS)?.scan().filter("day = '2024-01-03'").build()?.plan_files()?;
    let [task] = &tasks[..] else { panic!("one file has that day") };
    let (path, rows, size, spec): (&str, u64, u64, i32) =
        (task.path(), task.record_count(), task.size_in_bytes(), task.spec_id());
    let (partition, deletes, residual): (RecordBatch, Vec<String>, Residual) =
        (task.partition()?, task.delete_files(), task.residual());
    assert!(path.contains("day=2024-01-03") && size > 0 && deletes.is_empty());
    assert_eq!((rows, spec, partition.num_rows(), residual.to_string()), (40, 0, 1, "true".into()));
    Ok(())
}

#[test]
fn a_catalog_finds_its_table() -> Result<()> {
    let fixtures = "../../tests/released/v0.1.0";
    let catalog: Catalog = Catalog::load(Some("prod"), [("uri", format!("sqlite:///{fixtures}/catalog.db"))])?;
    let namespaces: Vec<Identifier> = catalog.list_namespaces(Identifier::default())?;
    let tables: Vec<Identifier> = catalog.list_tables("db")?;
    let (name, levels): (&str, &[String]) = (catalog.name(), tables[0].levels());
    assert_eq!((name, namespaces), ("prod", vec![Identifier::from("db")]));
    assert_eq!(levels, ["db", "orders"]);

    let options = OpenOptions::new().relocate("s3://example-bucket/warehouse", fixtures);
    let table: Table = catalog.load_table_with("db.orders", &options)?;
    assert_eq!(table.scan().build()?.count()?, 40);
    let missing: Result<Table> = catalog.load_table("db.missing");
    assert_eq!(missing.unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

const _: [ErrorKind; 11] = [
    ErrorKind::InvalidFilter,
    ErrorKind::InvalidArgument,
    ErrorKind::NotFound,
    ErrorKind::PermissionDenied,
    ErrorKind::Io,
    ErrorKind::Corrupt,
    ErrorKind::Unsupported,
    ErrorKind::LimitExceeded,
    ErrorKind::Evaluation,
    ErrorKind::Cancelled,
    ErrorKind::Internal,
];
