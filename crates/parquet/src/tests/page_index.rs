//! The page index: which rows it rules out, and when it is not to be believed.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array};
use arrow::datatypes::DataType::Int32;
use icesift_error::ErrorKind::Corrupt;
use parquet::basic::{Repetition, Type as Physical};

use super::support::handmade::{Handmade, Page, ints, levels};
use super::support::thrift::{Struct, record};
use super::support::{Opened, array, assert_fails, paged, write};

#[test]
fn columns_with_different_pages_narrow_the_rows_together() {
    let [up, down] =
        [1, -1].map(|step| Arc::new(Int32Array::from_iter_values((0..100).map(|row| step * row))) as ArrayRef);
    let properties = paged(5)
        .set_column_data_page_row_count_limit("up".into(), 10)
        .set_column_data_page_row_count_limit("down".into(), 25);
    let opened = Opened::new(&write([("up", up), ("down", down)], properties));
    assert_eq!(opened.consult("up = 22"), "up = 22 in [20..30]");
    assert_eq!(opened.consult("up = 22 AND down > -24"), "up = 22 AND down > -24 in [20..25]");
    assert_eq!(opened.consult("up = 5 OR down = -80"), "up = 5 OR down = -80 in [0..10, 75..100]");
    assert_eq!(opened.consult("up = 5 AND down = -80"), "false in []");
    assert_eq!(opened.pages.decoded(), 0);
    opened.assert_finds(&[("up IN (5, 95)", "5, 95")]);
    assert_eq!(opened.pages.decoded(), 2);
}

#[test]
fn pages_of_nulls_and_pages_without_them_are_told_apart() {
    let opened = Opened::new(&write([("x", array("null, null, 1, null, 1, 2", Int32))], paged(2)));
    assert_eq!(opened.consult("x IS NULL"), "x IS NULL in [0..4]");
    assert_eq!(opened.consult("x IS NOT NULL"), "x IS NOT NULL in [2..6]");
}

/// Pages of `[50, null]` and `[7, 7]`, with these bounds.
fn with_index(null_pages: [bool; 2], more: Struct) -> Opened {
    let pages =
        [[levels(&[1, 0]), ints(&[50])], [levels(&[1, 1]), ints(&[7, 7])]].map(|parts| Page::plain(2, parts.concat()));
    let bounds = [if null_pages[0] { Vec::new() } else { ints(&[50]) }, ints(&[7])];
    let bounds = vec![&bounds[0][..], &bounds[1][..]];
    let index = record().with(1, null_pages.to_vec()).with(2, bounds.clone()).with(3, bounds).with(4, 0);
    Handmade { column_index: Some(more.or(index)), ..Handmade::new(Repetition::OPTIONAL, Physical::INT32, pages) }
        .open()
}

const ANSWERS: [(&str, &str); 3] = [("c = 50", "0"), ("c IS NULL", "1"), ("c = 7", "2, 3")];

#[test]
fn an_index_without_null_counts_still_prunes_values() {
    let opened = with_index([false, false], record());
    assert_eq!(opened.consult("c = 50"), "c = 50 in [0..2]");
    opened.assert_finds(&ANSWERS);
}

#[test]
fn a_page_of_nulls_with_no_nulls_discredits_the_index() {
    with_index([true, false], record().with(5, vec![0_i64, 0])).assert_finds(&ANSWERS);
}

#[test]
fn negative_null_counts_are_ignored() {
    with_index([false, false], record().with(5, vec![-1_i64, -1])).assert_finds(&ANSWERS);
}

#[test]
fn an_index_that_does_not_decode_is_named() {
    let opened = with_index([false, false], record().with(5, vec![0_i64]));
    assert_fails(opened.scan("c = 50", "c"), Corrupt, "the page index of column c");
}

#[test]
fn a_page_of_nulls_in_a_required_column_discredits_the_index() {
    let none = vec![&[][..]; 2];
    let index = record().with(1, vec![true, true]).with(2, none.clone()).with(3, none).with(4, 0);
    let file = Handmade::required(Physical::INT32, [1, 2].map(|value| Page::plain(1, ints(&[value]))));
    Handmade { column_index: Some(index), ..file }.open().assert_finds(&[("c = 2", "1")]);
}
