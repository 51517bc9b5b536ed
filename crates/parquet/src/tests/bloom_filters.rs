//! Bloom filters find every value that was written, and rule out others.

use arrow::datatypes::DataType::{self, *};
use arrow::datatypes::TimeUnit::{Microsecond, Millisecond};

use super::support::{Opened, array, field, paged, write};

/// There is no dictionary, so only the bloom filter knows what lies between the bounds.
fn opened(values: &str, stored: DataType, read_as: DataType) -> Opened {
    let properties = paged(10).set_dictionary_enabled(false).set_bloom_filter_max_ndv(100).set_bloom_filter_fpp(1e-6);
    let values = if stored == FixedSizeBinary(1) {
        arrow::compute::cast(&array(values, Binary), &stored).unwrap()
    } else {
        array(values, stored)
    };
    Opened::new(&write([("c", values)], properties)).with_fields([field("c", read_as)])
}

#[test]
fn values_of_every_type_are_hashed_as_the_file_stores_them() {
    let same = [Int8, Int32, Int64, Float32, Float64, Decimal128(9, 2), Decimal128(18, 2), Decimal128(25, 2)];
    let promoted = [(Int32, Int64), (Float32, Float64), (Decimal128(9, 2), Decimal128(38, 2))];
    for (stored, read_as) in same.map(|both| (both.clone(), both)).into_iter().chain(promoted) {
        let opened = opened("-9, -3, 5, 9", stored.clone(), read_as);
        opened.assert_finds(&[("c = -3", "1"), ("c IN (4, 5)", "2"), ("c != 4", "0, 1, 2, 3")]);
        assert_eq!(opened.consult("c IN (-4, 4)"), "false in []", "{stored}");
    }
    for data_type in [Utf8, Binary, FixedSizeBinary(1)] {
        let opened = opened("a, m, z", data_type.clone(), data_type.clone());
        let [present, absent] = if data_type == Utf8 { ["c = 'm'", "c = 'n'"] } else { ["c = X'6d'", "c = X'6e'"] };
        opened.assert_finds(&[(present, "1")]);
        assert_eq!(opened.consult(absent), "false in []", "{data_type}");
    }
}

#[test]
fn a_list_is_not_looked_up_if_reading_the_rows_is_less_work() {
    let opened = opened("1, 10001", Int32, Int32);
    let evens = |from: i32, count| (0..count).map(|n| (from + 2 * n).to_string()).collect::<Vec<_>>().join(", ");
    let is_ruled_out = |values| opened.consult(&format!("c IN ({values})")) == "false in []";
    assert!(is_ruled_out(evens(2, 1000)));
    assert!(!is_ruled_out(evens(2, 2000)));
    assert!(is_ruled_out(evens(9000, 2000)), "only the values between the bounds count");
}

#[test]
fn unsigned_values_past_the_signed_range_are_found() {
    opened("0, 4000000000, 4100000000", UInt32, Int64).assert_finds(&[("c = 4000000000", "1")]);
}

#[test]
fn either_zero_finds_the_other_and_nulls_and_nans_are_not_looked_up() {
    let opened = opened("-1, -0.0, 1, NaN, null", Float64, Float64);
    opened.assert_finds(&[("c = 0", "1"), ("c = 0.5 OR c IS NAN", "3"), ("c = 0.5 OR c IS NULL", "4")]);
}

#[test]
fn values_that_change_when_promoted_are_not_looked_up() {
    let micros = Timestamp(Microsecond, None);
    for stored in [Date32, Timestamp(Millisecond, None)] {
        opened("2024-01-01, 2024-01-02, 2024-01-03", stored, micros.clone()).assert_finds(&[("c = '2024-01-02'", "1")]);
    }
}
