//! What is left of a filter once something is known about the rows.

use std::ops::Bound::{Excluded, Included};

use super::support::{Known, bound};
use crate::{May, Sieve, Value, residual};

#[track_caller]
fn assert_leaves(facts: &[(&str, May<'_>)], cases: &[(&str, &str)]) {
    for (filter, rest) in cases {
        assert_eq!(residual(&bound(filter), &Known(facts)).to_string(), *rest, "{filter}");
    }
}

/// Every filter must come back itself, not as a copy.
#[track_caller]
fn assert_stays(facts: &[(&str, May<'_>)], filters: &[&str]) {
    for filter in filters.iter().map(|filter| bound(filter)) {
        assert!(residual(&filter, &Known(facts)).ptr_eq(&filter), "{filter}");
    }
}

fn ints(lower: i128, upper: i128) -> May<'static> {
    May { null: false, ..May::between(Some(Value::Int(lower)), Some(Value::Int(upper))) }
}

fn floats(lower: f64, upper: f64) -> May<'static> {
    May { null: false, ..May::between(Some(Value::Float(lower)), Some(Value::Float(upper))) }
}

#[test]
fn a_leaf_is_decided_when_the_facts_lie_inside_or_outside_its_set() {
    let facts = [("i", ints(10, 20)), ("_pos", ints(0, 99))];
    assert_leaves(
        &facts,
        &[
            ("i > 9 AND i < 21", "true"),
            ("i > 20 OR i < 10 OR i IS NULL", "false"),
            ("i IN (9, 21)", "false"),
            ("i NOT IN (9, 21)", "true"),
            ("_pos >= 100", "false"),
            ("i > 5 AND l = 1", "l = 1"),
            ("(i > 50 AND b) OR l = 1", "l = 1"),
            ("(i > 5 AND l = 1) OR l = 3", "l IN (1, 3)"),
        ],
    );
    assert_stays(&facts, &["i > 10", "i < 20", "i IN (9, 15)", "l = 1 AND (i = 15 OR b)", "i < l"]);
}

#[test]
fn a_null_is_outside_every_comparison() {
    assert_leaves(
        &[("i", May::only(None))],
        &[("i < 5", "false"), ("NOT i >= 5", "false"), ("i != 1", "false"), ("i < 1 OR i IS NULL", "true")],
    );
    assert_stays(
        &[("i", May { null: true, ..ints(1, 1) })],
        &["i = 1", "i IS NULL", "i IS NOT NULL", "i < 4294967296"],
    );
}

#[test]
fn bounds_say_nothing_about_nan() {
    assert_stays(&[("d", floats(3.0, 3.0))], &["d = 3", "d != 3", "NOT d < 10", "d IS NAN", "d * 2 = 6"]);
    assert_leaves(&[("d", floats(3.0, 3.0))], &[("d >= 10", "false")]);
    assert_leaves(&[("d", May { nan: false, ..floats(3.0, 3.0) })], &[("d = 3", "true"), ("NOT d < 10", "false")]);
    assert_leaves(&[("d", May::only(Some(Value::Float(f64::NAN))))], &[("d != 3", "true"), ("d = d", "false")]);
}

#[test]
fn a_bound_of_zero_allows_both_zeros() {
    let facts = [("d", May { nan: false, ..floats(0.0, -0.0) })];
    assert_leaves(&facts, &[("d = 0", "true"), ("d < 0", "false")]);
    assert_stays(&facts, &["CAST(d AS string) = '0.0'"]);
}

#[test]
fn unsound_bounds_say_nothing() {
    assert_stays(&[("i", ints(5, 1)), ("d", floats(f64::NAN, 1.0))], &["i = 9", "d > 5"]);
}

#[test]
fn strings_compare_with_their_bounds_as_bytes() {
    let cut_short = May::between(Some(Value::Bytes(b"A\xC3")), Some(Value::Bytes(b"z")));
    assert_stays(&[("s", cut_short)], &["s = 'Aéx'"]);
    let range = Some((Included(Value::Bytes(b"ab")), Excluded(Value::Bytes(b"ac"))));
    let truncated = [("s", May { null: false, range, ..May::ANYTHING })];
    assert_leaves(&truncated, &[("s LIKE 'ab%'", "true"), ("s NOT LIKE 'a%'", "false"), ("s >= 'ac'", "false")]);
    assert_stays(&truncated, &["s LIKE 'abc%'", "s NOT LIKE 'abc%'"]);
}

#[test]
fn an_opaque_leaf_is_decided_only_when_all_its_columns_are_constant() {
    let facts = [("i", ints(0, 0)), ("l", ints(9, 9)), ("nest.x", May { null: true, ..ints(1, 1) })];
    assert_leaves(&facts, &[("i < l", "true"), ("l % 2 = i", "false"), ("i != 0 AND 10 / i > 1", "false")]);
    assert_stays(&facts, &["coalesce(nest.x > 5, l > 7)", "i < d", "10 / i > 1"]);
}

struct Only(Value<'static>);

impl Sieve for Only {
    /// By bits, as a hash would.
    fn may_hold(&self, value: Value<'_>) -> bool {
        crate::Scalar::from(value) == self.0.into()
    }
}

#[test]
fn a_sieve_rules_out_points_and_short_ranges() {
    let sieves = [Only(Value::Int(34)), Only(Value::Bytes(b"a")), Only(Value::Float(-0.0))];
    let sieved = |index: usize| May { sieve: Some(&sieves[index]), ..May::ANYTHING };
    let facts = [("i", sieved(0)), ("s", sieved(1)), ("d", sieved(2))];
    assert_leaves(&facts, &[("i IN (1, 5) OR i BETWEEN 20 AND 33 OR s IN ('b', 'c') OR d = 1", "false")]);
    assert_stays(&facts, &["i IN (1, 34)", "i BETWEEN 30 AND 34", "i > 50", "i = 1 OR i IS NULL", "s = 'a'", "d = 0"]);
}
