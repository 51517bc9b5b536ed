//! A dictionary prunes its chunk only if every page uses it.

use arrow::datatypes::DataType::{Float64, Int32, Int64, Utf8};
use parquet::basic::{ConvertedType, Type as Physical};

use super::support::handmade::{Handmade, Page, byte_arrays};
use super::support::{Opened, array, field, paged, write};

/// Enough rows for so small a dictionary to be worth reading first.
fn often(values: &str) -> String {
    [values; 10].join(", ")
}

#[test]
fn a_complete_dictionary_decides_a_filter_without_a_data_page() {
    let opened = Opened::new(&write([("s", array(&often("a, m, z"), Utf8))], paged(100)));
    assert_eq!(opened.consult("s = 'n'"), "false in []");
    assert_eq!(opened.consult("s > 'a' AND s < 'm'"), "false in []");
    assert_eq!(opened.consult("s != 'n'"), "true in [0..30]");
    assert_eq!(opened.consult("s = 'm'"), "s = 'm' in [0..30]");
    assert_eq!(opened.pages.decoded(), 0);
}

#[test]
fn a_dictionary_says_nothing_of_nulls() {
    let opened = Opened::new(&write([("x", array(&often("1, null, 9"), Int32))], paged(100)));
    let opened = opened.with_fields([field("x", Int64)]);
    assert_eq!(opened.consult("x = 5"), "false in []");
    opened.assert_finds(&[("(x = 5 OR x IS NULL) AND _pos < 3", "1"), ("x != 5 AND _pos < 3", "0, 2")]);
}

#[test]
fn a_nan_in_a_dictionary_is_a_value_like_any_other() {
    let opened = Opened::new(&write([("d", array(&often("-0.0, NaN"), Float64))], paged(100)));
    opened.assert_finds(&[("d IS NAN AND _pos < 2", "1"), ("d = 0 AND _pos < 2", "0"), ("d != 0 AND _pos < 2", "1")]);
}

#[test]
fn a_value_in_a_plain_page_after_the_dictionary_overflowed_is_found() {
    let pages = [
        Page::dictionary(2, byte_arrays(["a", "z"])),
        Page::codes(&[0, 1].repeat(10)),
        Page::plain(1, byte_arrays(["m"])),
    ];
    let opened = Handmade::required(Physical::BYTE_ARRAY, pages).annotated(ConvertedType::UTF8).open();
    opened.assert_finds(&[("c = 'm'", "20"), ("c NOT IN ('a', 'z')", "20")]);
}
