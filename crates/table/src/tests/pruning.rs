//! Inputs on which pruning is easy to get wrong.

use apache_avro::types::Value as Avro;
use serde_json::json;

use super::files::{NANS, NULLS, RECORD_COUNT, SPLIT_OFFSETS, VALUES, file, summary};
use super::fixture::{Fixture, Plan};
use crate::{Funnel, PlanOptions, TermCounters};

fn column(r#type: &str, transforms: &[&str]) -> Fixture {
    Fixture::new(&[("x", r#type)], &Vec::from_iter(transforms.iter().map(|&transform| (1, transform))))
}

fn summaries(summary: Avro) -> [(i32, Avro); 1] {
    [(507, Avro::Array(vec![summary]))]
}

/// The one file stays, and so does all of each filter.
#[track_caller]
fn assert_undecided(table: &Fixture, filters: &[&str]) {
    filters.iter().for_each(|filter| table.assert_plans(filter, &[("a", filter)]));
}

#[test]
fn a_null_partition_matches_only_a_test_for_null() {
    let table = column("int", &["identity"]).with([file("null").part(()), file("one").part(1)]);
    table.assert_plans("x < 5", &[("one", "true")]);
    table.assert_plans("NOT (x >= 5)", &[("one", "true")]);
    table.assert_plans("x != 1", &[]);
    table.assert_plans("x < 1 OR x IS NULL", &[("null", "true")]);
    table.assert_plans("x > 0.6 AND x < 4294967296", &[("one", "true")]);
}

#[test]
fn missing_counts_are_unknown() {
    assert_undecided(&column("int", &[]).with([file("a").ints(1, 1, 1)]), &["x IS NULL", "x IS NOT NULL", "x = 1"]);
    assert_undecided(&column("int", &[]).with([file("a").count(VALUES, 1, 0).count(NULLS, 1, 0)]), &["x = 1"]);
}

#[test]
fn counts_show_a_column_of_nulls_or_nans() {
    let counted = |path, nulls, nans| file(path).count(VALUES, 1, 10).count(NULLS, 1, nulls).count(NANS, 1, nans);
    let table = column("double", &[]).with([counted("nulls", 10, 0), counted("nans", 0, 10), counted("both", 5, 5)]);
    table.assert_plans("x > 0", &[]);
    table.assert_plans("x IS NAN", &[("nans", "true"), ("both", "x IS NAN")]);
}

#[test]
fn bounds_say_nothing_about_nan() {
    let threes = || file("a").bounds(1, 3_f64.to_le_bytes(), 3_f64.to_le_bytes()).count(NULLS, 1, 0);
    let table = column("double", &[]).with([threes()]);
    assert_undecided(&table, &["x != 3", "x = 3", "NOT (x < 10)", "x IS NAN"]);
    table.assert_plans("x >= 10", &[]);
    column("double", &[]).with([threes().count(NANS, 1, 0)]).assert_plans("x = 3", &[("a", "true")]);
}

#[test]
fn a_bound_that_is_cut_inside_a_character_compares_as_bytes() {
    let value = "AAAAAAAAAAAAAAAéx";
    assert_undecided(
        &column("string", &[]).with([file("a").bounds(1, &value.as_bytes()[..16], "z")]),
        &[&format!("x = '{value}'")],
    );
}

#[test]
fn a_wrapped_partition_holds_the_lowest_integers() {
    assert_undecided(&column("int", &["truncate[10000]"]).with([file("a").part(2147477296)]), &["x < 0"]);
    for (r#type, upper) in [("int", 2147477296), ("int", 2147480000), ("long", 2147480000)] {
        let mut table = column(r#type, &["truncate[10000]"]);
        let range = summary(false, Some((&0_i32.to_le_bytes(), &i32::to_le_bytes(upper))));
        table.add_manifest(0, [file("zero").part(0), file("a").part(2147477296)], summaries(range));
        assert_undecided(&table, &["x < 0"]);
    }
}

#[test]
fn times_before_1970_round_down_or_are_one_too_high() {
    for (transform, partition) in [("year", -1), ("month", -1), ("day", -7), ("hour", -156)] {
        for stored in [partition, partition + 1] {
            let table = column("timestamp", &[transform]).with([file("a").part(stored)]);
            assert_undecided(&table, &["x = '1969-12-25 12:00:00'"]);
            assert_eq!(table.plan("x < '1970-01-01 00:00:00'").paths(), ["a"]);
        }
    }
    let table = column("timestamp", &["hour"]).with([file("a").part(23), file("b").part(24)]);
    table.assert_plans("x >= '1970-01-01'", &[("a", "x >= '1970-01-01'"), ("b", "true")]);
}

#[test]
fn a_time_partition_is_exactly_its_range() {
    let table =
        column("timestamptz_ns", &["month"]).with([648, 649, 650].map(|month| file(&month.to_string()).part(month)));
    table.assert_plans("x >= '2024-02-01' AND x < '2024-03-01'", &[("649", "true")]);
    column("date", &["day"])
        .with([file("a").part(-1), file("b").part(0)])
        .assert_plans("x = '1969-12-31'", &[("a", "true")]);
}

#[test]
fn a_truncated_string_is_a_prefix_unless_it_is_short() {
    let table = column("string", &["truncate[2]"]).with([file("a").part("ab")]);
    assert_undecided(&table, &["x NOT LIKE 'abc%'", "x LIKE 'abc%'", "x = 'ab'"]);
    table.assert_plans("x LIKE 'ab%'", &[("a", "true")]);
    table.assert_plans("x >= 'ac'", &[]);
    column("string", &["truncate[2]"]).with([file("a").part("é")]).assert_plans("x = 'é'", &[("a", "true")]);
}

#[test]
fn uuids_that_may_be_in_signed_order_do_not_prune() {
    let [low, middle, high] = [1_u128, 1 << 126, 1 << 127].map(u128::to_be_bytes);
    let is_high = "x = '80000000-0000-0000-0000-000000000000'";
    for (lower, upper) in [(&high, &low), (&low, &middle)] {
        let mut table = column("uuid", &["identity"]);
        table.add_manifest(
            0,
            [file("a").part(&low[..]), file("b").part(&high[..])],
            summaries(summary(false, Some((lower, upper)))),
        );
        table.assert_plans(is_high, &[("b", "true")]);
    }
    let groups =
        |path, count| file(path).bounds(1, low, middle).with(SPLIT_OFFSETS, Avro::Array(vec![Avro::Long(4); count]));
    assert_undecided(&column("uuid", &[]).with([groups("a", 2), groups("b", 1)]), &[is_high]);
}

#[test]
fn a_summary_without_bounds_prunes_nothing() {
    let mut table = column("date", &["day"]);
    table.add_manifest(0, [file("a").part(19723)], summaries(summary(false, None)));
    table.add_manifest(0, [file("b").part(())], summaries(summary(true, None)));
    table.assert_plans("x = '2024-01-01'", &[("a", "true")]);
    assert_eq!(table.plan("x = '2024-01-01'").counters.manifests, Funnel { kept: 2, total: 2 });
}

#[test]
fn a_field_of_an_optional_struct_may_be_null_unless_every_row_is_counted() {
    let nested = r#"{"type": "struct", "fields": [{"id": 2, "name": "d", "required": true, "type": "double"}]}"#;
    let counted = |path, values| file(path).with(RECORD_COUNT, 2_i64).count(VALUES, 2, values).count(NULLS, 2, 0);
    let table = column(nested, &[]).with([counted("a", 1), counted("b", 2)]);
    assert_undecided(&table, &["x.d IS NULL"]);
    assert_eq!(table.plan("x IS NULL").paths(), ["a", "b"]);
}

#[test]
fn the_schema_alone_settles_required_and_unknown_columns() {
    let mut table = Fixture::new(&[("x", "int"), ("u", "unknown")], &[]).with([file("a").ints(1, 1, 5)]);
    table.metadata["schemas"][0]["fields"][0]["required"] = json!(true);
    table.assert_plans("x < 9 AND u IS NULL", &[("a", "true")]);
    assert_eq!(table.plan("x IS NULL").counters.manifests.kept, 0);
}

#[test]
fn an_opaque_term_needs_all_its_columns_constant() {
    let columns = &[("a", "int"), ("b", "int")];
    let table =
        Fixture::new(columns, &[]).with([file("a").ints(1, 1, 1).ints(2, 9, 9).count(NULLS, 1, 1).count(NULLS, 2, 0)]);
    assert_undecided(&table, &["coalesce(a > 5, b > 7)"]);
    let table = Fixture::new(columns, &[(1, "identity"), (2, "identity")])
        .with([file("a").part(0).part(2), file("b").part(3).part(2)]);
    table.assert_plans("a < b", &[("a", "true")]);
    table.assert_plans("b / a > 1", &[("a", "b / a > 1")]);
}

#[test]
fn promoted_columns_read_their_old_bounds_and_partitions() {
    let table = column("long", &["bucket[16]"]).with([file("a").part(3).ints(1, 34, 34)]);
    assert_undecided(&table, &["x = 34"]);
    table.assert_plans("x > 34", &[]);

    let halves = file("a").bounds(1, 0.5_f32.to_le_bytes(), 1.5_f32.to_le_bytes());
    column("double", &[]).with([halves]).assert_plans("x > 1.5", &[]);
    for r#type in ["timestamp", "timestamp_ns"] {
        let by_bounds =
            column(r#type, &[]).with([1, 2].map(|day| file(&day.to_string()).ints(1, day, day).count(NULLS, 1, 0)));
        let by_partition = column(r#type, &["identity"]).with([1, 2].map(|day| file(&day.to_string()).part(day)));
        [by_bounds, by_partition].iter().for_each(|table| table.assert_plans("x = '1970-01-03'", &[("2", "true")]));
    }
}

#[test]
fn void_unknown_and_sourceless_fields_do_not_prune() {
    assert_undecided(&column("string", &["void"]).with([file("a").part(())]), &["x = 'a'", "x IS NULL"]);
    assert_undecided(&column("string", &["zorder"]).with([file("a").part(7)]), &["x = 'a'", "x IS NULL"]);
    let table = Fixture::new(&[("x", "int")], &[(9, "bucket[8]"), (9, "identity")]).with([file("a").part(1).part("k")]);
    assert_undecided(&table, &["x = 10"]);
    assert_eq!(table.plan("true").tasks[0].partition.to_string(), "p1000=1, p1001=X'6b'");
}

#[test]
fn the_bounds_of_a_geometry_are_not_a_range_of_bytes() {
    assert_undecided(&column("geometry", &[]).with([file("a").bounds(1, [5], [6])]), &["x = X'01'"]);
}

#[test]
fn each_level_and_each_term_counts_what_it_cuts() {
    let mut table = Fixture::new(&[("day", "int"), ("id", "int"), ("note", "string")], &[(1, "identity")]);
    let days = |first: i32, last: i32| summaries(summary(false, Some((&first.to_le_bytes(), &last.to_le_bytes()))));
    table.add_manifest(0, [file("a").part(1), file("b").part(1)], days(1, 1));
    table.add_manifest(
        0,
        [file("c").part(1), file("d").part(2).ints(2, 0, 4), file("e").part(2).ints(2, 5, 9)],
        days(1, 2),
    );
    table.metadata["snapshots"][0]["summary"] = json!({ "total-files-size": "500" });

    let options = PlanOptions { explain: true, ..PlanOptions::default() };
    let plan = Plan::of(&table.planner("day = 2 AND id = 7 AND note = 'n'", options).unwrap()).unwrap();
    assert_eq!(plan.paths(), ["e"]);
    let counters = plan.counters;
    let funnels = [counters.manifests, counters.files, counters.rows, counters.bytes];
    assert_eq!(funnels.map(|funnel| (funnel.kept, funnel.total)), [(1, 2), (1, 5), (10, 50), (100, 500)]);
    assert_eq!(
        [counters.files_cut_by_manifest, counters.files_cut_by_partition, counters.files_cut_by_metrics],
        [2, 1, 1]
    );
    let nothing = TermCounters::default();
    let day = TermCounters { manifests_cut: 1, files_cut_by_partition: 1, files_matched: 1, ..nothing };
    assert_eq!(
        counters.terms,
        [day, TermCounters { files_cut_by_metrics: 1, files_with_bounds: 1, ..nothing }, nothing]
    );
}
