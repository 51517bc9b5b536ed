//! Arithmetic and `CAST`.

use super::support::Rows;

#[test]
fn integers_are_computed_in_64_bits_and_divide_to_a_double() {
    Rows::new(&[("i", "7, -7, 2147483647, null")]).assert_picks(&[
        ("i / 2 = 3.5", &[0]),
        ("i % 4 = -3", &[1]),
        ("i + 1 = 2147483648", &[2]),
        ("-i = 7", &[1]),
        ("(i + NULL) IS NULL", &[0, 1, 2, 3]),
    ]);
}

#[test]
fn decimals_are_computed_exactly() {
    Rows::new(&[("price", "0.10, 2.50")]).assert_picks(&[
        ("price + 0.2 = 0.3", &[0]),
        ("price * price * 0.1 = 0.001", &[0]),
        ("price % 1 = 0.5", &[1]),
        ("price / 2 = 1.25", &[1]),
    ]);
}

#[test]
fn a_cast_to_an_integer_truncates() {
    Rows::new(&[("d", "1.9, -1.9, null"), ("price", "1.99, -1.99, null")]).assert_picks(&[
        ("CAST(d AS int) = 1 AND CAST(price AS long) = 1", &[0]),
        ("CAST(d AS long) = -1 AND CAST(price AS int) = -1", &[1]),
        ("CAST(-1.9 AS int) = -1", &[0, 1, 2]),
    ]);
}

#[test]
fn a_cast_of_a_time_rounds_down() {
    Rows::new(&[("ts_ns", "1969-12-31T23:59:59.999999999, 1970-01-01T00:00:00")]).assert_picks(&[
        ("CAST(ts_ns AS date) = '1969-12-31'", &[0]),
        ("CAST(ts_ns AS timestamp) = '1969-12-31 23:59:59.999999'", &[0]),
        ("CAST(ts_ns AS time) = '23:59:59.999999'", &[0]),
        ("CAST(CAST(ts_ns AS date) AS timestamptz) = '1970-01-01'", &[1]),
    ]);
}

#[test]
fn every_type_goes_to_a_string_and_back() {
    for (name, text) in [
        ("boolean", "true"),
        ("int", "-1"),
        ("long", "9007199254740993"),
        ("float", "0.1"),
        ("double", "0.1"),
        ("decimal(9, 2)", "1.50"),
        ("date", "2024-02-29"),
        ("time", "12:30:00.500"),
        ("timestamp", "2024-01-31T12:00:00"),
        ("timestamptz", "2024-01-31T12:00:00Z"),
        ("timestamp_ns", "2024-01-31T12:00:00.000000001"),
        ("timestamptz_ns", "2024-01-31T12:00:00.000000001Z"),
        ("binary", "é"),
        ("uuid", "80000000-0000-0000-0000-00000000000a"),
    ] {
        Rows::new(&[("s", &format!("{text}, null"))]).assert_picks(&[
            (&format!("CAST(s AS {name}) = '{text}'"), &[0]),
            (&format!("CAST(CAST(s AS {name}) AS string) = s"), &[0]),
        ]);
    }
}
