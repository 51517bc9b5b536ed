//! What a task takes from its manifest and its manifest list.

use apache_avro::types::Value as Avro;
use icesift_error::ErrorKind::{Corrupt, Unsupported};
use icesift_expr::{BindOptions, Field, Scalar, bind};
use serde_json::json;

use super::assert_fails;
use super::files::{FIRST_ROW_ID, FORMAT, File, KEY_METADATA, NULLS, RECORD_COUNT, file, record, write};
use super::fixture::{Fixture, LOCATION, Plan};
use crate::{FILE_ID, FileFormat, FileTask, Funnel, PlanOptions, Planner, Version};

const COLUMNS: &[(&str, &str)] = &[("x", "int"), ("s", "string")];

#[test]
fn sequence_numbers_and_row_ids_are_inherited() {
    let mut table = Fixture::new(COLUMNS, &[]);
    let files = [
        file("pruned").ints(1, 0, 0),
        file("deleted").at(2).with_status(2),
        file("existing").at(3).with_status(0).with(FIRST_ROW_ID, 7_i64),
        file("added"),
        file("next"),
    ];
    table.add_manifest(0, files, [(515, Avro::Long(5)), (520, Avro::Long(100))]);
    table.add_manifest(0, [file("unnumbered").with(FIRST_ROW_ID, 7_i64)], []);
    let tasks = table.plan("x > 0").tasks;
    assert_eq!(
        Vec::from_iter(tasks.iter().map(|task| (&*task.path, task.sequence_number, task.first_row_id))),
        [("existing", 3, Some(7)), ("added", 5, Some(110)), ("next", 5, Some(120)), ("unnumbered", 1, None)]
    );
}

#[test]
fn an_existing_file_inherits_only_the_sequence_number_of_format_1() {
    let with_number = |number: i64| {
        let mut table = Fixture::new(COLUMNS, &[]);
        table.add_manifest(0, [file("a").with_status(0)], [(515, number.into())]);
        table.try_plan("true")
    };
    assert_eq!(with_number(0).unwrap().tasks[0].sequence_number, 0);
    assert_fails(with_number(4), Corrupt, &["m0.avro", "sequence_number"]);
}

#[test]
fn files_that_cannot_be_read_are_planned_all_the_same() {
    let table =
        Fixture::new(COLUMNS, &[]).with([file("a").with(FORMAT, "orc"), file("b").with(KEY_METADATA, &b"key"[..])]);
    let facts = Vec::from_iter(table.plan("true").tasks.iter().map(|task| (task.format, task.encrypted)));
    assert_eq!(facts, [(FileFormat::Orc, false), (FileFormat::Parquet, true)]);
}

#[test]
fn encrypted_metadata_is_refused() {
    let mut table = Fixture::new(COLUMNS, &[]);
    table.add_manifest(0, [file("a")], [(519, b"key"[..].into())]);
    assert_fails(table.try_plan("true"), Unsupported, &["m0.avro", "encryption"]);
    table.metadata["snapshots"][0]["key-id"] = json!("k");
    assert_fails(table.try_plan("true"), Unsupported, &["snapshot 1", "encryption"]);
}

#[test]
fn an_empty_file_is_dropped_and_an_uncounted_one_is_left_to_its_footer() {
    let with_count =
        |count: i64| Fixture::new(COLUMNS, &[]).with([file("a").with(RECORD_COUNT, count)]).try_plan("true");
    assert!(with_count(0).unwrap().tasks.is_empty());
    assert!(with_count(-1).unwrap().tasks[0].is_record_count_doubted);
    assert!(!with_count(1).unwrap().tasks[0].is_record_count_doubted);
}

#[test]
fn a_snapshot_of_format_1_may_list_its_manifests_itself() {
    let mut table = Fixture::new(COLUMNS, &[]);
    let spec = table.add_spec(&[(2, "identity")]);
    table.add_manifest(spec, [file("a").part("East"), file("b").part("West")], []);
    table.metadata["snapshots"][0] =
        json!({ "snapshot-id": 1, "timestamp-ms": 0, "manifests": [format!("{LOCATION}/metadata/m0.avro")] });
    let Plan { tasks, counters } = table.plan("s = 'East'");
    assert_eq!((counters.files, counters.rows), (Funnel { kept: 1, total: 2 }, Funnel { kept: 10, total: 20 }));
    assert_eq!(tasks[0].partition.identity_value(2), Some(&Scalar::from("East")));
    assert_eq!(tasks[0].partition.identity_value(1), None);
}

#[test]
fn partition_fields_go_by_id_and_else_by_position() {
    let table = Fixture::new(COLUMNS, &[(1, "identity"), (2, "identity")]).with([file("a")]);
    let plan_with = |file: File, ids: &[i32]| {
        table.write("m0.avro", write(&[file.to_avro(ids)], &[]));
        table.try_plan("true").map(|plan| plan.tasks[0].partition.to_string())
    };
    assert_eq!(plan_with(file("a").part("k").part(1), &[1001, 1000]).unwrap(), "p1000=1, p1001='k'");
    assert_eq!(plan_with(file("a").part(1).part("k"), &[7, 8]).unwrap(), "p1000=1, p1001='k'");
    assert_fails(plan_with(file("a").part(1), &[1000]), Corrupt, &["m0.avro", "spec 0"]);
    assert_fails(plan_with(file("a").part("k").part("k"), &[1000, 1001]), Corrupt, &["m0.avro", "p1000"]);
}

#[test]
fn a_uuid_partition_may_be_stored_as_text() {
    let text = "00000000-0000-0000-0000-000000000001";
    let table = Fixture::new(&[("u", "uuid")], &[(1, "identity")]).with([file("a").part(text)]);
    let tasks = table.plan(&format!("u = '{text}'")).tasks;
    assert_eq!(tasks[0].partition.values(), [Scalar::Bytes(1_u128.to_be_bytes().into())]);
}

#[test]
fn maps_of_metrics_may_be_reordered_and_nullable() {
    let pair = |key: Avro, value: Avro| Avro::Record(vec![("value".into(), value), ("key".into(), key)]);
    let map = |value: Avro| Avro::Array(vec![Avro::Null, pair(Avro::Null, Avro::Null), pair(1.into(), value)]);
    let bound = map(5_i32.to_le_bytes()[..].into());
    let data_file = [(128, bound.clone()), (125, bound), (NULLS, map(0_i64.into())), (RECORD_COUNT, 1.into())];
    let data_file = record(data_file.into_iter().chain([(FORMAT, "Parquet".into()), (100, "a".into())]));
    let table = Fixture::new(COLUMNS, &[]).with([file("a")]);
    table.write("m0.avro", write(&[record([(2, data_file), (0, 1.into())])], &[]));
    table.assert_plans("x = 5", &[("a", "true")]);
    table.assert_plans("x = 6", &[]);
}

#[test]
fn a_filter_on_the_file_name_is_settled_by_the_manifest() {
    let fixture = Fixture::new(COLUMNS, &[]).with(["a", "b"].map(file));
    let table = fixture.open().unwrap();
    let (snapshot, schema) = table.resolve(&Version::Current).unwrap();
    let arrow = arrow::datatypes::Field::new("_file", arrow::datatypes::DataType::Utf8, false).into();
    let fields = [Field { id: FILE_ID, arrow, children: [].into(), default: Scalar::Null }];
    let filter = bind("_file = 'b'", &fields, &BindOptions::default()).unwrap();
    let planner =
        Planner::new(table.clone(), table.storage().clone(), snapshot, schema, filter, PlanOptions::default());
    assert_eq!(Plan::of(&planner.unwrap()).unwrap().residuals(), [("b".into(), "true".into())]);
}

#[test]
fn a_task_is_small() {
    assert!(size_of::<FileTask>() <= 144);
}
