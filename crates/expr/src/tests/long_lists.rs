//! What a scan does to a filter for each file takes no longer when its lists are long.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use super::support::{Known, Rows, bound};
use crate::cuts::Cuts;
use crate::{Expr, May, Op, Sieve, Value, residual};

/// Even numbers, so that no two fuse into a range.
fn evens(count: usize) -> String {
    (0..count).map(|n| (2 * n).to_string()).collect::<Vec<_>>().join(", ")
}

fn long_lists(expr: &Expr) -> Vec<Cuts> {
    match expr.op() {
        Op::In(set) if set.is_long() => vec![set.cuts.clone()],
        _ => expr.args().iter().flat_map(long_lists).collect(),
    }
}

#[track_caller]
fn assert_shares_its_list(derived: &Expr, filter: &Expr) {
    assert!(matches!(&long_lists(derived)[..], [list] if list.ptr_eq(&long_lists(filter)[0])), "{derived}");
}

#[test]
fn a_new_node_hashes_as_little_for_a_long_list_as_for_one_value() {
    struct Counter(u64);
    impl Hasher for Counter {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len() as u64;
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }
    let hashed_bytes = |filter: &str| {
        let mut counter = Counter(0);
        bound(filter).op().hash(&mut counter);
        counter.finish()
    };
    let (ints, strings) = (evens(100), evens(100).replace(", ", "', '"));
    let chain = ints.replace(", ", " OR i = ");
    for filter in [format!("i NOT IN ({ints})"), format!("s IN ('{strings}')"), format!("i = {chain}")] {
        assert_eq!(hashed_bytes(&filter), hashed_bytes("i = 1"), "{filter}");
    }
}

#[test]
fn a_list_is_shared_with_its_negation_and_with_its_strict_part() {
    let filter = bound(&format!("i IN ({}) OR i IS NULL", evens(100)));
    let strict = filter.without_null_test().unwrap();
    assert_shares_its_list(&strict, &filter);
    assert_shares_its_list(&strict.negated(), &filter);
}

#[test]
fn a_residual_does_not_merge_a_long_list_into_a_new_one() {
    let filter = bound(&format!("(i IN ({}) AND l = 1) OR i = 7", evens(100)));
    let rest = residual(&filter, &Known(&[("l", May::only(Some(Value::Int(1))))]));
    assert_shares_its_list(&rest, &filter);
    assert_eq!(Rows::new(&[("i", "3, 4, 7, null")]).picked(&rest).unwrap(), [1, 2]);
}

#[test]
fn a_list_that_is_written_twice_is_held_once() {
    let values = evens(100);
    let lists = long_lists(&bound(&format!("(i IN ({values}) AND l = 1) OR (i NOT IN ({values}) AND l = 2)")));
    assert!(lists[0].ptr_eq(&lists[1]));
}

#[test]
fn a_sieve_is_not_asked_about_more_values_than_it_is_worth() {
    struct Empty(Cell<usize>);
    impl Sieve for Empty {
        fn may_hold(&self, _: Value<'_>) -> bool {
            self.0.update(|probes| probes + 1);
            false
        }

        fn max_probes(&self) -> usize {
            50
        }
    }
    for (count, expected) in [(50, (50, true)), (51, (0, false))] {
        let (filter, sieve) = (bound(&format!("i IN ({})", evens(count))), Empty(Cell::new(0)));
        let rest = residual(&filter, &Known(&[("i", May { sieve: Some(&sieve), ..May::ANYTHING })]));
        assert_eq!((sieve.0.get(), rest.is_false()), expected);
    }
}
