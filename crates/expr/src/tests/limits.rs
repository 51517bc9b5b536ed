//! Filters as deep and as long as are allowed, and beyond.

use icesift_error::ErrorKind;
use icesift_oracle::{NESTINGS, Table, on_small_stack};

use super::support::{Known, Rows, bound, try_bind, with_position};
use crate::syntax::{MAX_NESTING, MAX_TERMS, parse};
use crate::{BindOptions, May, Param, Value, bind, residual};

const TERMS: usize = 100_000;

#[test]
fn the_deepest_filter_of_each_shape_works_on_a_small_stack() {
    on_small_stack(|| {
        let rows = Rows::new(&[("b", "true"), ("i", "1"), ("l", "1"), ("d", "1"), ("s", "true")]);
        let one = May::only(Some(Value::Int(1)));
        for nesting in NESTINGS {
            let filter = bound(&nesting.filter(MAX_NESTING));
            assert_eq!(rows.picked(&filter).unwrap(), [0], "{nesting:?}");
            assert_eq!(filter, bound(&nesting.filter(MAX_NESTING)));
            assert!(parse(&nesting.filter(MAX_NESTING)).unwrap().to_string().len() < 100 * MAX_NESTING, "{nesting:?}");
            assert!(filter.to_string().len() < 100 * MAX_NESTING, "{nesting:?}");
            let rest = residual(&filter, &Known(&[("b", one), ("i", one)]));
            assert_eq!(rows.picked(&rest).unwrap(), [0], "{nesting:?}");
        }
    });
}

#[test]
fn a_deeper_filter_is_refused() {
    on_small_stack(|| {
        for (nesting, depth) in
            NESTINGS.iter().flat_map(|nesting| [(nesting, MAX_NESTING + 2 * nesting.levels), (nesting, 100_000)])
        {
            let error = try_bind(&nesting.filter(depth)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{nesting:?}");
            assert!(error.to_string().starts_with("the filter nests more than 256 levels deep"));
        }
        for nesting in NESTINGS.iter().filter(|nesting| nesting.levels == 1) {
            assert!(try_bind(&nesting.filter(MAX_NESTING + 1)).is_err(), "{nesting:?}");
        }
    });
}

#[test]
fn a_filter_that_doubles_at_each_level_is_refused() {
    let filter = format!("{}b{}", "(".repeat(100), " BETWEEN b AND b)".repeat(100));
    assert_eq!(try_bind(&filter).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

fn chain(term: impl Fn(usize) -> String, separator: &str) -> String {
    (0..TERMS).map(term).collect::<Vec<_>>().join(separator)
}

/// Quadratic work on this many terms would not finish.
#[track_caller]
fn assert_handles(filter: String, picked: &'static [usize]) {
    on_small_stack(move || {
        let rows = Rows::new(&[("i", "14, 15, null"), ("l", "7, 7, 7")]);
        let filter = bound(&filter);
        assert_eq!(rows.picked(&filter).unwrap(), picked);
        assert!(filter.to_string().len() > TERMS);
        let far = May::between(Some(Value::Int(-9)), Some(Value::Int(-9)));
        assert!(residual(&filter, &Known(&[("i", May { null: false, ..far })])).is_false());
    });
}

#[test]
fn a_long_list_is_one_set() {
    assert_handles(format!("i IN ({})", chain(|n| (2 * n).to_string(), ", ")), &[0]);
}

#[test]
fn a_long_chain_of_equalities_is_not_nesting() {
    assert_handles(chain(|n| format!("i = {}", 2 * n), " OR "), &[0]);
}

#[test]
fn a_long_chain_of_pairs_is_not_nesting() {
    assert_handles(chain(|n| format!("(i = {} AND l = {n})", 2 * n), " OR "), &[0]);
}

#[test]
fn a_long_sum_is_not_nesting() {
    assert_handles(format!("{} = {}", chain(|_| "i".into(), " + "), 15 * TERMS), &[1]);
}

#[test]
fn a_long_chain_may_end_in_a_syntax_error() {
    let filter = chain(|_| "b".into(), " OR ") + " OR )";
    on_small_stack(move || assert_eq!(try_bind(&filter).unwrap_err().kind(), ErrorKind::InvalidFilter));
}

#[test]
fn too_many_values_are_refused() {
    let error = try_bind(&format!("i IN ({}1)", "1,".repeat(MAX_TERMS))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    let ids = Param::Many(std::sync::Arc::new(arrow::array::NullArray::new(MAX_TERMS + 1)));
    let options = BindOptions { params: vec![("ids".into(), ids)], ..BindOptions::default() };
    let error = bind("i IN :ids", &with_position(&Table::schema()), &options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}
