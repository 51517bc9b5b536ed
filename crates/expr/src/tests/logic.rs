//! Nulls, NaN, and the normal form of a filter.

use super::support::{Rows, assert_binds};

#[test]
fn a_comparison_with_null_is_unknown() {
    Rows::new(&[("i", "null, 1, 7")]).assert_picks(&[
        ("i < 5", &[1]),
        ("NOT (i >= 5)", &[1]),
        ("i != 1", &[2]),
        ("i NOT IN (1)", &[2]),
        ("i NOT BETWEEN 0 AND 2", &[2]),
        ("i = i", &[1, 2]),
        ("i = NULL OR NOT i = NULL", &[]),
        ("i < 5 OR i >= 5", &[1, 2]),
        ("i < 5 OR i IS NULL", &[0, 1]),
        ("(i < 5) IS NULL", &[0]),
        ("NULL", &[]),
        ("NOT (NULL AND i = 1)", &[2]),
    ]);
}

#[test]
fn a_list_is_an_or_of_equalities() {
    Rows::new(&[("i", "null, 1, 7"), ("l", "1, 2, 7")]).assert_picks(&[
        ("i IN (1, NULL)", &[1]),
        ("i NOT IN (1, NULL)", &[]),
        ("i IN (1, l)", &[1, 2]),
        ("1 IN (i, l)", &[0, 1]),
        ("i IN ()", &[]),
        ("i NOT IN ()", &[0, 1, 2]),
    ]);
}

#[test]
fn distinctness_is_never_unknown() {
    Rows::new(&[("i", "null, null, 1, 1"), ("l", "null, 1, 1, 2"), ("b", "true, false, null, true")]).assert_picks(&[
        ("i IS DISTINCT FROM l", &[1, 3]),
        ("i IS NOT DISTINCT FROM l", &[0, 2]),
        ("l IS DISTINCT FROM 1", &[0, 3]),
        ("NULL IS NOT DISTINCT FROM l", &[0]),
        ("b IS NOT TRUE", &[1, 2]),
        ("b IS FALSE", &[1]),
        ("b", &[0, 3]),
        ("NOT b", &[1]),
    ]);
}

#[test]
fn floats_follow_ieee_754() {
    for x in ["f", "d"] {
        let rows = Rows::new(&[(x, "3, NaN, -0.0, null, inf")]);
        let cases: [(&str, &[usize]); 13] = [
            ("$ != 3", &[1, 2, 4]),
            ("NOT ($ < 10)", &[1, 4]),
            ("$ >= 10", &[4]),
            ("$ < 10 OR $ >= 10", &[0, 2, 4]),
            ("$ = 0", &[2]),
            ("$ < 0", &[]),
            ("$ = $", &[0, 2, 4]),
            ("NOT $ <= $", &[1]),
            ("$ = 'NaN' OR $ IN ('NaN')", &[]),
            ("$ != 'NaN'", &[0, 1, 2, 4]),
            ("$ = 'inf'", &[4]),
            ("$ IS NAN", &[1]),
            ("$ IS NOT NAN", &[0, 2, 3, 4]),
        ];
        cases.iter().for_each(|(filter, picked)| rows.assert_picks(&[(&filter.replace('$', x), picked)]));
    }
}

#[test]
fn a_comparison_inside_another_term_stays_three_valued() {
    Rows::new(&[("i", "null, 1"), ("l", "9, 9")]).assert_picks(&[
        ("coalesce(i > 5, l > 7)", &[0]),
        ("coalesce(i = 0.5, true)", &[0]),
        ("coalesce(i > 5 AND i < 3, true)", &[0]),
        ("coalesce(i IS NOT NULL, true)", &[1]),
    ]);
}

#[test]
fn a_column_of_unknown_type_is_null() {
    Rows::new(&[("i", "1")]).assert_picks(&[
        ("unknown IS NULL", &[0]),
        ("unknown = 1 OR unknown != 'a' OR unknown", &[]),
        ("coalesce(unknown, i) = 1", &[0]),
    ]);
}

#[test]
fn negation_goes_to_the_leaves_and_junctions_are_flat() {
    assert_binds(&[
        ("NOT (i < 1 OR (l > 2 OR NOT s = 'a'))", "i >= 1 AND l <= 2 AND s = 'a'"),
        ("NOT i < l", "i >= l"),
        ("NOT d < l", "NOT (d < l)"),
        ("NOT d < 1", "NOT (d < 1.0)"),
    ]);
}

#[test]
fn sibling_leaves_on_one_column_merge() {
    assert_binds(&[
        ("i = 3 OR l = 1 OR i IN (1, 3)", "i IN (1, 3) OR l = 1"),
        ("i > 1 AND l = 1 AND i > 5 AND i <= 9", "i > 5 AND i <= 9 AND l = 1"),
        ("i > 1 AND i < 3", "i = 2"),
        ("i > 5 AND i < 3", "false"),
        ("i < 5 OR i > 3", "i IS NOT NULL"),
        ("i IS NULL OR i IS NOT NULL", "true"),
        ("s LIKE 'ab%' AND s > 'abc'", "s > 'abc' AND s < 'ac'"),
    ]);
    assert_eq!(super::support::bound("i < 1 OR i IS NULL").args().len(), 1);
}

#[test]
fn constants_fold() {
    assert_binds(&[
        ("1 + 1 = 2", "true"),
        ("i = 1 AND 'a' > 'b'", "false"),
        ("i = 1 OR NULL", "i = 1"),
        ("s = upper(coalesce(NULL, 'a'))", "s = 'A'"),
        ("i IS NAN", "false"),
    ]);
}
