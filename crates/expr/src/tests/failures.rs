//! Terms that can fail, and the guards that keep them from it.

use icesift_error::ErrorKind;

use super::support::{Rows, assert_binds, bound};

fn rows() -> Rows {
    Rows::new(&[
        ("i", "0, 2, null"),
        ("l", "9223372036854775807, 1, null"),
        ("d", "-0.0, NaN, null"),
        ("price", "0, 2, null"),
        ("wide", "9999999999999999999999999999, 1, null"),
        ("s", "none, 7, null"),
    ])
}

#[test]
fn a_zero_divisor_an_overflow_and_a_bad_cast_fail_and_name_their_term() {
    for term in [
        "10 / i",
        "10 % i",
        "1.0 / d",
        "1 % price",
        "1 / 0",
        "l + 1",
        "l * l",
        "wide + wide",
        "CAST(l AS int)",
        "CAST(d AS long)",
        "CAST(s AS int)",
        "CAST(wide AS decimal(5, 0))",
    ] {
        let filter = bound(&format!("{term} > 1"));
        let error = rows().picked(&filter).unwrap_err();
        assert!(filter.can_fail(), "{term}");
        assert_eq!(error.kind(), ErrorKind::Evaluation, "{term}");
        assert!(error.to_string().starts_with(&format!("in `{term}`: ")), "{error}");
    }
}

#[test]
fn a_guard_protects_its_siblings_wherever_it_is_written() {
    rows().assert_picks(&[
        ("i != 0 AND 10 / i > 1", &[1]),
        ("10 / i > 1 AND i != 0", &[1]),
        ("10 / i > 1 OR i = 0", &[0, 1]),
        ("NOT (10 / i > 1 AND i != 0)", &[0]),
        ("(10 / i > 1 OR l = 5) AND i != 0", &[1]),
        ("10 / i > 1 AND coalesce(price, 0) != 0", &[1]),
        ("coalesce(10 / i > 1 AND i != 0, true)", &[1, 2]),
        ("coalesce(l, 10 / i) = 1", &[1]),
        ("(wide + 1000000000000000000000000000000) IS NULL AND _pos = 2", &[2]),
        ("NULL / i IS NULL", &[0, 1, 2]),
    ]);
}

#[test]
fn terms_that_can_fail_keep_their_written_order() {
    rows().assert_picks(&[("i + 0 != 0 AND 10 / i > 1", &[1])]);
    assert!(rows().picked(&bound("10 / i > 1 AND i + 0 != 0")).is_err());
    assert_binds(&[(
        "l + 1 > 0 AND i * 2 > 0 AND b AND l + 1 < 9",
        "b = true AND l + 1 > 0 AND i * 2 > 0 AND l + 1 < 9",
    )]);
}

#[test]
fn a_term_that_always_works_is_not_put_off() {
    for term in ["i / 2", "i % 2", "d * d", "CAST(i AS long)", "CAST(l AS double)", "CAST(price AS decimal(12, 4))"] {
        assert!(!bound(&format!("{term} > 1")).can_fail(), "{term}");
    }
}

#[test]
fn a_filter_splits_into_what_is_safe_and_what_is_not() {
    let (safe, fallible) = bound("10 / i > 1 AND i != 0 AND (l = 1 OR l + 1 = 5)").split_fallible();
    assert_eq!(safe, bound("i != 0"));
    assert_eq!(fallible, bound("10 / i > 1 AND (l = 1 OR l + 1 = 5)"));
}
