//! The footer's statistics: what they rule out, and which of them are not to be believed.

use arrow::datatypes::DataType::{Decimal128, Float64, Int32, Utf8};
use parquet::basic::{ConvertedType, Encoding, Repetition, Type as Physical};

use super::support::handmade::{Handmade, Page, byte_arrays, ints, levels};
use super::support::thrift::record;
use super::support::{Opened, array, field, paged, structure, write};

fn strings(values: &[&str]) -> Handmade {
    let page = Page::plain(values.len() as i32, byte_arrays(values));
    Handmade::required(Physical::BYTE_ARRAY, [page]).annotated(ConvertedType::UTF8)
}

#[test]
fn each_row_group_keeps_only_what_its_statistics_leave_open() {
    let x = array("1, 2, 3, null, null, null, 7, 7", Int32);
    let s = array("a, b, c, d, e, f, g, h", Utf8);
    let opened = Opened::new(&write([("x", x), ("s", s)], paged(2).set_max_row_group_row_count(Some(2))));
    assert_eq!(opened.residuals("x >= 2"), ["x >= 2", "x >= 2", "false", "true"]);
    assert_eq!(opened.residuals("x IS NULL"), ["false", "x IS NULL", "true", "false"]);
    assert_eq!(opened.residuals("x = 7 OR s = 'c'"), ["false", "s = 'c'", "false", "true"]);
    assert_eq!(opened.residuals("_pos >= 3"), ["false", "_pos >= 3", "true", "true"]);
    opened.assert_finds(&[("x >= 2", "1, 2, 6, 7"), ("x IS NULL", "3, 4, 5")]);
}

#[test]
fn a_required_member_is_null_where_its_struct_is() {
    let s = structure([("a", array("1, 1, 1", Int32))], &[true, false, true]);
    for encoding in [Encoding::PLAIN, Encoding::DELTA_BINARY_PACKED] {
        let opened =
            Opened::new(&write([("s", s.clone())], paged(10).set_dictionary_enabled(false).set_encoding(encoding)));
        assert_eq!(opened.residuals("s.a = 2"), ["false"]);
        opened.assert_finds(&[("s.a = 1", "0, 2"), ("s.a IS NULL", "1")]);
    }
}

#[test]
fn bounds_say_nothing_of_nan_or_of_the_sign_of_zero() {
    let doubles = |values: &[f64], min: f64, max: f64| {
        let page = Page::plain(values.len() as i32, values.iter().flat_map(|value| value.to_le_bytes()).collect());
        Handmade::required(Physical::DOUBLE, [page]).with_bounds(&min.to_le_bytes(), &max.to_le_bytes()).open()
    };
    let cases = [("c IS NAN", "1"), ("c != 1", "1"), ("c = 1", "0"), ("c > 0", "0"), ("c < 2", "0")];
    for (min, max) in [(1.0, 1.0), (f64::NAN, f64::NAN), (1.0, f64::NAN), (-f64::NAN, 1.0)] {
        doubles(&[1.0, f64::NAN], min, max).assert_finds(&cases);
    }
    doubles(&[-0.0, 0.0], 0.0, -0.0).assert_finds(&[("c = 0", "0, 1"), ("c < 0", ""), ("c >= 0", "0, 1")]);
}

#[test]
fn a_count_of_no_nans_rules_them_out() {
    let opened =
        Opened::new(&write([("d", array("1, 2, 1, NaN", Float64))], paged(2).set_max_row_group_row_count(Some(2))));
    assert_eq!(opened.residuals("d IS NAN"), ["false", "d IS NAN"]);
}

#[test]
fn deprecated_bounds_of_bytes_are_in_signed_order_and_ignored() {
    let file = strings(&["az", "aé", "b"]).with_deprecated_bounds("aé".as_bytes(), b"b");
    file.open().assert_finds(&[("c = 'az'", "0")]);
}

#[test]
fn deprecated_bounds_serve_signed_numbers_alone() {
    let file = Handmade::required(Physical::INT32, [Page::plain(3, ints(&[-1, 0, 5]))]);
    let file = Handmade { has_column_order: false, ..file.with_deprecated_bounds(&ints(&[-1]), &ints(&[5])) };
    assert_eq!(file.open().residuals("c > 5"), ["false"]);
    file.annotated(ConvertedType::UINT_32).open().assert_finds(&[("c > 5", "0"), ("c = 0", "1")]);
}

#[test]
fn bounds_in_an_undefined_or_unknown_order_are_ignored() {
    let file = strings(&["a"]).with_bounds(b"x", b"y");
    assert_eq!(file.open().residuals("c = 'a'"), ["false"]);
    Handmade { has_column_order: false, ..file.clone() }.open().assert_finds(&[("c = 'a'", "0")]);
    let future_order = record().with(7, vec![record().with(9, record())]);
    Handmade { footer: future_order, ..file }.open().assert_finds(&[("c = 'a'", "0")]);
}

#[test]
fn bounds_that_cross_are_ignored() {
    let file =
        Handmade::required(Physical::INT32, [Page::plain(2, ints(&[1, 5]))]).with_bounds(&ints(&[5]), &ints(&[1]));
    file.open().assert_finds(&[("c = 1", "0"), ("c > 3", "1")]);
}

#[test]
fn the_bounds_of_a_decimal_in_an_integer_are_little_endian() {
    let file = Handmade::required(Physical::INT32, [Page::plain(1, ints(&[659]))]).decimal(3, 0);
    let opened =
        file.with_bounds(&[0x93, 2, 0, 0], &[0x93, 2, 0, 0]).open().with_fields([field("c", Decimal128(38, 0))]);
    opened.assert_finds(&[("c = 659", "0"), ("c > 658.5", "0")]);
    assert_eq!(opened.residuals("c > 659"), ["false"]);
}

#[test]
fn the_bounds_of_a_decimal_in_bytes_must_be_whole_and_from_a_sound_writer() {
    let file = Handmade::required(Physical::FIXED_LEN_BYTE_ARRAY, [Page::plain(2, vec![0xff, 0x38, 0x02, 0x93])]);
    let file = file.with_type_length(2).decimal(4, 0);
    assert_eq!(
        file.clone().with_bounds(&[0xff, 0x38], &[0x02, 0x93]).open().residuals("c < -200 OR c > 659"),
        ["false"]
    );
    let cases = [("c = -200", "0"), ("c = 659", "1")];
    file.clone().with_bounds(&[0xff], &[0x03]).open().assert_finds(&cases);
    let footer = record().with(6, "parquet-cpp version 1.5.1-SNAPSHOT");
    Handmade { footer, ..file.with_bounds(&[0, 1], &[0, 2]) }.open().assert_finds(&cases);
}

#[test]
fn a_null_count_that_is_missing_or_belied_by_bounds_rules_nothing_out() {
    let page = Page::plain(2, [levels(&[1, 0]), ints(&[50])].concat());
    let (file, fifty) = (Handmade::new(Repetition::OPTIONAL, Physical::INT32, [page]), &ints(&[50])[..]);
    let cases = [("c = 50", "0"), ("c IS NULL", "1")];
    file.clone().with_bounds(fifty, fifty).open().assert_finds(&cases);
    file.with_statistics(record().with(3, 2_i64).with(5, fifty).with(6, fifty)).open().assert_finds(&cases);
}
