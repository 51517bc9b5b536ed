//! A filter, bound or not, prints as one that means the same.

use icesift_oracle::{Generator, Table, for_each_seed};

use super::support::{assert_binds, bound, try_bind};
use crate::syntax::parse;

#[test]
fn a_plain_filter_prints_as_it_was_written() {
    for filter in [
        "i > 5 AND (l <= 2 OR s IN ('a', 'it''s'))",
        "i NOT IN (1, 5)",
        "i < 1 OR i > 5 OR i IS NULL",
        "i IS DISTINCT FROM 1",
        "d IS NAN",
        "d IS NOT NAN",
        "d < 'inf'",
        "nest IS NOT NULL",
        "s LIKE 'ab%'",
        "s NOT LIKE 'ab%'",
        r"s LIKE 'a\_%' ESCAPE '\'",
        "s ILIKE '%a_'",
        "(i + 1) * -2 % l > price",
        "CAST(ts AS date) = day",
        "coalesce(d IS NAN, i IS NOT NULL, l NOT BETWEEN 1 AND 5, s IS NOT DISTINCT FROM 'a')",
        "coalesce(i NOT IN (1, 2, 7), d IN (-1.0000000000000002, -1.0, 7.0))",
        "_pos < 10",
    ] {
        assert_binds(&[(filter, filter)]);
    }
}

#[test]
fn an_unbound_filter_prints_as_one_that_binds_alike() {
    for_each_seed(500, |random| {
        let table = Table::random(random, 5);
        let text = Generator::new(random, &table).condition(3).to_string();
        let printed = parse(&text).unwrap().to_string();
        assert_eq!(try_bind(&printed).ok(), try_bind(&text).ok(), "\n{text}\nprinted as\n{printed}");
    });
}

#[test]
fn a_constant_keeps_its_type_through_printing() {
    for filter in [
        "f * (1 + 1) > d",
        "f * CAST(0.1 AS double) > d",
        "i * 1e0 > l",
        "i + CAST(1 AS decimal(5, 0)) > l",
        "coalesce(day, ts, '2024-01-31') > tz",
        "coalesce(t, TIME '00:00:00.000000001', t) > t",
        "coalesce(nest, NULL, nest) IS NULL",
    ] {
        let (expr, printed) = (bound(filter), bound(filter).to_string());
        assert_eq!(bound(&printed).args()[0].data_type(), expr.args()[0].data_type(), "{printed}");
    }
}
