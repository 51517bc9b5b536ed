//! Fields that were added, dropped, renamed or reordered since a file was written.

use std::sync::Arc;

use arrow::array::ListArray;
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType::{Int32, Int64, Utf8};
use arrow::datatypes::Field as ArrowField;
use icesift_expr::{Field, Scalar};
use parquet::file::properties::WriterVersion;

use super::support::{Opened, array, field, nested_field, paged, structure, write};

fn with_default(field: Field, default: i128) -> Field {
    Field { default: Scalar::Int(default), ..field }
}

#[test]
fn a_missing_column_holds_its_default_or_null() {
    let opened = Opened::new(&write([("a", array("1, 2", Int32))], paged(10)));
    let opened = opened.with_fields([with_default(field("seven", Int32), 7), field("none", Utf8), field("a", Int32)]);
    assert_eq!([opened.show("true", "seven"), opened.show("true", "none")], ["7, 7", "null, null"]);
    assert_eq!(opened.residuals("seven = 7 AND none IS NULL"), ["true"]);
    assert_eq!(opened.residuals("seven > 7 OR none != 'x'"), ["false"]);
    assert_eq!(opened.pages.total(), 0);
    opened.assert_finds(&[("a + 5 = seven", "1")]);
}

#[test]
fn columns_are_found_by_id_and_not_by_name_or_place() {
    let opened = Opened::new(&write([("a", array("1", Int32)), ("b", array("2", Int32))], paged(10)));
    let renamed = |old, new| Field { id: field(old, Int32).id, ..field(new, Int32) };
    let opened = opened.with_fields([renamed("b", "a"), renamed("a", "c"), renamed("dropped", "b")]);
    assert_eq!(["a", "b", "c"].map(|name| opened.show("a = 2", name)), ["2", "null", "1"]);
}

#[test]
fn a_member_that_was_added_is_null_where_its_struct_is() {
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        let s = structure([("old", array("1, 2", Int32))], &[true, false]);
        let opened =
            Opened::new(&write([("s", s)], paged(10).set_dictionary_enabled(false).set_writer_version(version)));
        let inner = with_default(nested_field("s.inner", [with_default(field("s.inner.x", Int32), 8)]), 1);
        let opened = opened.with_fields([nested_field("s", [with_default(field("s.new", Int32), 7), inner])]);
        assert_eq!(opened.show("true", "s"), "{new: 7, inner: {x: 8}}, null");
        assert_eq!([opened.show("true", "s.new"), opened.show("true", "s.inner.x")], ["7, null", "8, null"]);
        opened.assert_finds(&[
            ("s.new = 7", "0"),
            ("s.new IS NULL", "1"),
            ("s.inner IS NULL", "1"),
            ("s.inner.x = 8", "0"),
        ]);
    }
}

#[test]
fn a_missing_struct_is_null_whatever_defaults_its_members_have() {
    let opened = Opened::new(&write([("a", array("1", Int32))], paged(10)));
    let s = nested_field("s", [with_default(field("s.x", Int32), 7)]);
    let opened = opened.with_fields([s.clone()]);
    assert_eq!([opened.show("true", "s"), opened.show("true", "s.x")], ["null", "null"]);
    opened.assert_finds(&[("s.x = 7", ""), ("s.x IS NULL", "0")]);
    assert_eq!(opened.with_fields([with_default(s, 1)]).show("s.x = 7", "s"), "{x: 7}");
}

#[test]
fn structs_in_a_list_evolve_too() {
    let elements =
        structure([("dropped", array("a, b, c", Utf8)), ("n", array("1, 2, 3", Int32))], &[true, false, true]);
    let element = Arc::new(ArrowField::new("item", elements.data_type().clone(), true));
    let list = ListArray::new(element, OffsetBuffer::from_lengths([2, 0, 1]), elements, None);
    let members = [with_default(field("l.element.new", Int32), 7), field("l.element.n", Int64)];
    let opened = Opened::new(&write([("l", Arc::new(list))], paged(10)));
    let opened = opened.with_fields([nested_field("l", [nested_field("l.element", members)])]);
    assert_eq!(opened.show("true", "l"), "[{new: 7, n: 1}, null], [], [{new: 7, n: 3}]");
}
