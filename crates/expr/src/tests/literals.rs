//! How a literal meets a column of each type.

use arrow::datatypes::DataType;

use super::support::{Rows, assert_binds};
use crate::{Scalar, parse_scalar};

#[test]
fn a_number_meets_an_integer_by_value() {
    Rows::new(&[("i", "0, 1, null, -2147483648"), ("l", "9007199254740993, 9223372036854775807, null, -1")])
        .assert_picks(&[
            ("i < 0.6", &[0, 3]),
            ("i > 0.6", &[1]),
            ("i > -0.6", &[0, 1]),
            ("i = 0.6", &[]),
            ("i != 0.6", &[0, 1, 3]),
            ("i = 1.000", &[1]),
            ("i = '1'", &[1]),
            ("i < 4294967296", &[0, 1, 3]),
            ("i > -1e400", &[0, 1, 3]),
            ("i <= -2147483648.5", &[]),
            ("i IN (0.5, 1, 4294967296)", &[1]),
            ("l = 9007199254740992", &[]),
            ("l > 9223372036854775806.5", &[1]),
            ("l < 9223372036854775808", &[0, 1, 3]),
        ]);
}

#[test]
fn a_number_meets_a_decimal_by_value() {
    Rows::new(&[("price", "6.59, -0.01, 9999999.99"), ("wide", "6.59, 0, 9999999999999999999999999999.9999999999")])
        .assert_picks(&[
            ("price = 659e-2", &[0]),
            ("price > 6.585", &[0, 2]),
            ("price < -0.005", &[1]),
            ("price < 10000000", &[0, 1, 2]),
            ("wide < 1e28", &[0, 1, 2]),
            ("wide > 9999999999999999999999999999.99999999985", &[2]),
            ("price = wide", &[0]),
        ]);
}

#[test]
fn a_number_is_rounded_to_a_float_column() {
    Rows::new(&[("f", "0.1, 16777216"), ("d", "0.1, 16777216")]).assert_picks(&[
        ("f = 0.1 AND d = 0.1", &[0]),
        ("f = 16777217", &[1]),
        ("d = 16777217", &[]),
        ("f = d", &[1]),
    ]);
}

#[test]
fn two_constants_compare_the_same_from_either_side() {
    for (a, b) in [("0.1", "CAST(0.1 AS float)"), ("'true'", "true"), ("'1'", "1"), ("'a'", "X'61'")] {
        assert_binds(&[(&format!("{a} = {b}"), "true"), (&format!("{b} = {a}"), "true")]);
    }
}

#[test]
fn a_string_is_read_as_the_columns_type() {
    assert_binds(&[
        ("b = 'TRUE'", "b = true"),
        ("price = '1.5'", "price = 1.50"),
        ("day = '2024-02-29'", "day = '2024-02-29'"),
        ("t = '12:30'", "t = '12:30:00'"),
        ("ts = '2024-01-31'", "ts = '2024-01-31 00:00:00'"),
        ("ts = '1969-12-31T23:59:59.5'", "ts = '1969-12-31 23:59:59.5'"),
        ("tz = '2024-01-31 12:00:00'", "tz = '2024-01-31 12:00:00+00:00'"),
        ("tz = '2024-01-31 12:00:00Z'", "tz = '2024-01-31 12:00:00+00:00'"),
        ("tz = '2024-01-31 00:30:00+01'", "tz = '2024-01-30 23:30:00+00:00'"),
        ("tz_ns = '2024-01-31 12:00:00.000000001-05:30'", "tz_ns = '2024-01-31 17:30:00.000000001+00:00'"),
        ("bin = 'ab'", "bin = X'6162'"),
        ("u = '80000000-0000-0000-0000-00000000000A'", "u = '80000000-0000-0000-0000-00000000000a'"),
    ]);
}

#[test]
fn a_time_meets_a_coarser_column_by_value() {
    assert_binds(&[
        ("day >= '2024-01-31 12:00:00'", "day > '2024-01-31'"),
        ("day < TIMESTAMP '1969-12-31 12:00:00'", "day <= '1969-12-31'"),
        ("day = TIMESTAMP '2024-01-31 12:00:00'", "false"),
        ("ts = '2024-01-31 00:00:00.0000001'", "false"),
        ("ts_ns < '3000-01-01'", "ts_ns IS NOT NULL"),
        ("ts > DATE '2024-01-31'", "ts > '2024-01-31 00:00:00'"),
        ("tz < TIMESTAMPTZ '2024-01-31 01:00:00+01:00'", "tz < '2024-01-31 00:00:00+00:00'"),
        ("t < TIME '00:00:00.0000005'", "t <= '00:00:00'"),
        ("day IN ('5000000-01-01', '-0001-12-31')", "day IN ('-0001-12-31', '5000000-01-01')"),
    ]);
}

#[test]
fn bytes_and_strings_order_as_unsigned_bytes() {
    Rows::new(&[("s", "az, aé, b, \u{FFFD}, \u{10000}")])
        .assert_picks(&[("s > 'az' AND s < 'b'", &[1]), ("s > '\u{FFFD}'", &[4])]);
    assert_binds(&[
        ("u > '80000000-0000-0000-0000-000000000000' AND u < '00000000-0000-0000-0000-000000000001'", "false"),
        ("fix IN (X'FF00', x'00ff')", "fix IN (X'00ff', X'ff00')"),
    ]);
}

#[test]
fn a_parsed_scalar_must_fit_exactly() {
    assert_eq!(parse_scalar("-14.20", &DataType::Decimal128(4, 2)), Some(Scalar::Int(-1420)));
    assert_eq!(parse_scalar("1970-01-03", &DataType::Date32), Some(Scalar::Int(2)));
    assert_eq!(parse_scalar("NaN", &DataType::Float32), Some(Scalar::Float(f64::NAN)));
    assert_eq!(parse_scalar("142.0", &DataType::Decimal128(4, 2)), None);
    assert_eq!(parse_scalar("1.5", &DataType::Int32), None);
    assert_eq!(parse_scalar("abc", &DataType::FixedSizeBinary(2)), None);
}
