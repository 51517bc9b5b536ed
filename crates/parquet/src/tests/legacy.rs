//! Layouts and habits of old or unusual writers.

use icesift_error::ErrorKind::Corrupt;
use parquet::basic::{ConvertedType, Encoding, Repetition, Type as Physical};

use super::support::assert_fails;
use super::support::handmade::{Handmade, Page, byte_arrays, group, ints, levels};
use super::support::thrift::record;

fn one_and_two() -> Handmade {
    Handmade::required(Physical::INT32, [Page::plain(2, ints(&[1, 2]))])
}

#[test]
fn a_list_of_a_bare_repeated_field_tells_empty_from_null() {
    let page = Page::plain(5, [levels(&[0, 1, 0, 0, 0]), levels(&[2, 2, 1, 0, 2]), ints(&[1, 2, 3])].concat());
    let mut file = Handmade::new(Repetition::REPEATED, Physical::INT32, [page]);
    file.schema
        .insert(0, group("a", Repetition::OPTIONAL).with(6, ConvertedType::LIST as i32 - ConvertedType::UTF8 as i32));
    file.rows = 4;
    assert_eq!(file.open().show("true", "a"), "[1, 2], [], null, [3]");
    file.open().assert_finds(&[("a IS NULL", "2")]);
}

#[test]
fn a_row_of_a_repeated_field_may_go_on_in_the_next_page() {
    let page =
        |repetition: [u8; 2], values| Page::plain(2, [levels(&repetition), levels(&[1, 1]), ints(values)].concat());
    let mut file = Handmade::new(Repetition::REPEATED, Physical::INT32, [page([0, 0], &[1, 2]), page([1, 0], &[3, 4])]);
    file.rows = 3;
    assert_eq!(file.open().show("true", "c"), "[1], [2, 3], [4]");
}

#[test]
fn a_decimal_may_be_bytes_of_any_length() {
    let values: [&[u8]; 3] = [&[0x02, 0x93], &[0xff], &[0, 0, 0, 0, 0, 0x80]];
    let file = Handmade::required(Physical::BYTE_ARRAY, [Page::plain(3, byte_arrays(values))]).decimal(9, 2);
    assert_eq!(file.open().show("true", "c"), "6.59, -0.01, 1.28");
}

#[test]
fn a_dictionary_may_be_unannounced_and_codes_may_have_their_old_name() {
    let codes = Page::data(3, Encoding::PLAIN_DICTIONARY, vec![1, 3, 0b101]);
    let mut file = Handmade::required(Physical::INT32, [Page::dictionary(2, ints(&[7, 9])), codes]);
    assert_eq!(file.open().show("true", "c"), "9, 7, 9");
    file.chunk = record().with(11, 0_i64);
    assert_eq!(file.open().show("true", "c"), "9, 7, 9");
}

#[test]
fn empty_pages_index_pages_and_long_headers_are_passed_over() {
    let long_header = Page::plain(1, ints(&[2])).with(15, "x".repeat(200_000).as_str());
    let pages = [Page::plain(1, ints(&[1])), Page::plain(0, Vec::new()), Page::new(1, 0, vec![9; 5]), long_header];
    assert_eq!(Handmade::required(Physical::INT32, pages).open().show("true", "c"), "1, 2");
}

#[test]
fn a_total_of_no_rows_and_a_chunk_size_that_is_too_small_are_forgiven() {
    let file = Handmade { footer: record().with(3, 0_i64), chunk: record().with(7, 9_i64), ..one_and_two() };
    assert_eq!(file.open().show("true", "c"), "1, 2");
}

#[test]
fn a_private_field_under_the_id_of_the_bloom_filters_length_is_skipped() {
    let file = Handmade { chunk: record().with(15, vec![record().with(1, 5)]), ..one_and_two() };
    assert_eq!(file.open().show("true", "c"), "1, 2");
}

#[test]
fn encodings_may_be_listed_as_long_integers() {
    let file = Handmade { chunk: record().with(2, vec![0_i64, 3]), ..one_and_two() };
    assert_eq!(file.open().show("true", "c"), "1, 2");
}

#[test]
fn only_fastparquet_may_have_more_rows_than_its_total() {
    let by = |writer, total: i64| Handmade { footer: record().with(3, total).with(6, writer), ..one_and_two() };
    assert_eq!(by("fastparquet-python version 0.8.3", 1).open().show("true", "c"), "1, 2");
    assert_fails(by("fastparquet-python version 0.8.3", 3).read(), Corrupt, "claims 3 rows");
    assert_fails(by("parquet-mr", 1).read(), Corrupt, "claims 1 rows");
}
