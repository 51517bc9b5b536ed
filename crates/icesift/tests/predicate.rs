//! Built predicates, against the same filters as text.

use std::sync::Arc;

use icesift::arrow::array::{ArrayRef, Date32Array, Int32Array, ListArray, NullArray, RecordBatch, StringViewArray};
use icesift::arrow::datatypes::Int32Type;
use icesift::{ErrorKind, Expression, Predicate, Result, ScanBuilder, Table};

fn scan() -> ScanBuilder {
    Table::open("../../examples/trips").unwrap().scan().param("least", 20).param("ids", vec![1003, 1005])
}

fn rows(scan: ScanBuilder) -> Vec<RecordBatch> {
    scan.build().unwrap().collect().unwrap()
}

fn count(predicate: Predicate) -> Result<u64> {
    scan().predicate(predicate).build()?.count()
}

fn column(name: &str) -> Expression {
    Expression::column(name)
}

fn parsed(text: &str) -> Predicate {
    text.parse().unwrap()
}

#[test]
fn a_built_predicate_and_its_print_keep_the_rows_of_its_text() {
    let with_null: ArrayRef = Arc::new(Int32Array::from(vec![Some(1001), None]));
    let cases = [
        (column("fare").gt(Expression::param("least")), "fare > 20"),
        (Expression::from(20.5).gt_eq(column("fare")), "fare <= 20.5"),
        (column("tip").lt(column("fare")).and(column("id").not_eq(1003)), "tip < fare AND id != 1003"),
        (column("day").lt_eq(Date32Array::new_scalar(19_724)), "day <= '2024-01-02'"),
        (column("vendor").lt(StringViewArray::new_scalar("C' OR true")), "vendor < 'C'' OR true'"),
        (column("id").is_in(Expression::param("ids")), "id IN (1003, 1005)"),
        (column("id").is_in(with_null.clone()), "id = 1001"),
        (!column("id").is_in(with_null), "false"),
        (!column("id").is_in(Vec::<i64>::new()), "true"),
        (column("tip").is_null().or(!column("tip").is_nan()), "tip IS NOT NAN"),
        (Expression::path(["route", "origin"]).gt("M"), "route.origin > 'M'"),
        (column("vendor").like("B_ue%", None), "vendor LIKE 'B_ue%'"),
        (column("vendor").ilike("b_UE%", None), "vendor LIKE 'B_ue%'"),
        (column("vendor").starts_with("Blue"), "vendor LIKE 'Blue%'"),
        (column("vendor").starts_with("B_ue").or(column("vendor").contains("%")), "false"),
        (column("vendor").ends_with("!"), "false"),
        (column("vendor").contains("lu"), "vendor LIKE '%lu%'"),
        (parsed("id = 1001 OR id = 1002 -- few").and(column("id").gt(1001)), "id = 1002"),
        (Expression::from(column("tip").gt(1)).is_null(), "tip IS NULL"),
        (Expression::from(false).into(), "false"),
        (Predicate::all([]), "true"),
        (Predicate::any([]), "false"),
    ];
    for (predicate, text) in cases {
        let expected = rows(scan().filter(text));
        assert_eq!(expected.is_empty(), text == "false", "{text}");
        assert_eq!(rows(scan().filter(predicate.to_string())), expected, "{predicate}");
        assert_eq!(rows(scan().predicate(predicate)), expected, "{text}");
    }
}

#[test]
fn the_last_filter_or_predicate_counts() {
    assert!(rows(scan().filter("(").predicate(false.into())).is_empty());
    assert!(rows(scan().predicate(true.into()).filter("false")).is_empty());
}

#[test]
fn an_error_shows_the_part_that_is_wrong() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
    let cases = [
        (column("fares").gt(1), "no column `fares`; did you mean `fare`?\n  at this part of the filter: fares"),
        (column("id").gt(0).and(parsed("id < 9 OR fares > 1")), "at line 1, column 11 of the filter"),
        (column("id").eq("x"), "can't compare `id` (long) with 'x'"),
        (column("id").is_in(vec!["1", "x"]), "can't compare `id` (long) with `('1', 'x')` (x)"),
        (column("id").eq(vec![1; 100_000]), "this constant is a list, which can only follow IN"),
        (column("id").is_in(Arc::new(lists) as ArrayRef), "this constant is of type list, which filters can't use"),
        (column("id").eq(Expression::param("other")), "no value was given for `:other`"),
        (column("id").into(), "expected a condition, but `id` (long) is not one"),
        (Expression::path([""; 0]).is_null(), "a column's path needs at least one name"),
    ];
    for (predicate, message) in cases {
        let error = count(predicate).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidFilter);
        assert!(error.to_string().contains(message) && error.to_string().len() < 200, "{error}");
    }
}

/// Quadratic work on this many terms would not finish, and a recursion over them would overflow the stack.
#[test]
fn a_long_chain_is_flat_however_it_is_joined() {
    let terms: Vec<_> = (0..100_000).map(|id| column("id").eq(2 * id)).collect();
    let from_the_left = terms.iter().cloned().reduce(Predicate::or).unwrap();
    let from_the_right = terms.into_iter().rev().reduce(|rest, term| term.or(rest)).unwrap();
    assert!(from_the_right.to_string().starts_with("id = 0 OR id = 2 OR id = 4 OR "));
    assert_eq!(count(from_the_left).unwrap(), count(parsed("id % 2 = 0")).unwrap());
}

#[test]
fn a_built_predicate_nests_as_deeply_as_text() {
    let nested = |levels| {
        (0..levels).fold(column("id").eq(1001), |inner, level| match level % 2 {
            0 => inner.or(column("id").eq(1002)),
            _ => inner.and(column("id").gt(0)),
        })
    };
    assert_eq!(count(nested(256)).unwrap(), 2);
    assert_eq!(count(parsed(&nested(256).to_string())).unwrap(), 2);
    for levels in [257, 100_000] {
        assert_eq!(nested(levels).to_string(), "<the filter nests more than 256 levels deep>");
        assert_eq!(count(nested(levels)).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn too_many_terms_are_refused_though_they_are_shared() {
    let doubled = |join: fn(Predicate, Predicate) -> Predicate| {
        (0..100).fold(column("id").eq(1), |half, _| join(half.clone(), half))
    };
    let values: ArrayRef = Arc::new(NullArray::new(1 << 40));
    for predicate in [doubled(Predicate::or), doubled(|a, b| Expression::from(a).eq(b)), column("id").is_in(values)] {
        let error = count(predicate).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert!(error.to_string().contains("more than 2000000"), "{error}");
    }
}
