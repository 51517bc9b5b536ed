//! `:named` parameters.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::Int8Type;
use icesift_oracle::Table;

use super::support::with_position;
use crate::{BindOptions, Param, bind};

/// The bound filter, or the first line of its error.
fn with(filter: &str, param: fn(ArrayRef) -> Param, array: impl Array + 'static) -> String {
    let options = BindOptions { params: vec![("p".into(), param(Arc::new(array)))], ..BindOptions::default() };
    match bind(filter, &with_position(&Table::schema()), &options) {
        Ok(filter) => filter.to_string(),
        Err(error) => error.to_string().lines().next().unwrap().into(),
    }
}

#[test]
fn a_scalar_meets_a_column_as_a_literal_would() {
    assert_eq!(with("i > :p", Param::One, Float64Array::from(vec![0.6])), "i > 0");
    assert_eq!(with("i < :p", Param::One, Float64Array::from(vec![f64::INFINITY])), "i IS NOT NULL");
    assert_eq!(with("i < :p", Param::One, Float64Array::from(vec![f64::NAN])), "false");
    assert_eq!(with("l < :p", Param::One, UInt64Array::from(vec![u64::MAX])), "l IS NOT NULL");
    assert_eq!(with("price = :p", Param::One, Float64Array::from(vec![0.05])), "price = 0.05");
    assert_eq!(with("f = :p", Param::One, Float64Array::from(vec![0.1])), "f = 0.1");
    assert_eq!(with("day = :p", Param::One, StringArray::from(vec!["2024-01-31"])), "day = '2024-01-31'");
    assert_eq!(with("ts = :p", Param::One, Date32Array::from(vec![1])), "ts = '1970-01-02 00:00:00'");
    assert_eq!(with("t = :p", Param::One, Time32SecondArray::from(vec![61])), "t = '00:01:01'");
    assert_eq!(with(":p OR i = 1", Param::One, BooleanArray::from(vec![false])), "i = 1");
    assert_eq!(with("l > i + :p", Param::One, Int8Array::from(vec![2])), "l > i + 2");
    assert_eq!(with("s LIKE :p", Param::One, StringArray::from(vec!["%a"])), "s LIKE '%a'");
}

#[test]
fn a_string_is_a_value_and_never_part_of_the_filter() {
    assert_eq!(with("s = :p", Param::One, StringArray::from(vec!["' OR true --"])), "s = ''' OR true --'");
}

#[test]
fn a_list_may_be_of_any_arrow_type_that_holds_the_columns_values() {
    let decimals = |values: Vec<i64>, scale| Decimal64Array::from(values).with_precision_and_scale(9, scale).unwrap();
    let zoned = TimestampSecondArray::from(vec![60]).with_timezone("+02:00");
    assert_eq!(with("i IN :p", Param::Many, Int64Array::from(vec![3, 1, 1 << 40, 3])), "i IN (1, 3)");
    assert_eq!(with("i IN (:p, 9)", Param::Many, UInt8Array::from(vec![0, 1, 3]).slice(1, 2)), "i IN (1, 3, 9)");
    assert_eq!(with("i IN :p", Param::Many, decimals(vec![10, 15], 1)), "i = 1");
    assert_eq!(with("i IN :p", Param::Many, decimals(vec![7], -2)), "i = 700");
    assert_eq!(with("s IN :p", Param::Many, StringViewArray::from(vec!["b", "a"])), "s IN ('a', 'b')");
    assert_eq!(with("s IN :p", Param::Many, DictionaryArray::<Int8Type>::from_iter(["a", "a"])), "s = 'a'");
    assert_eq!(with("bin IN :p", Param::Many, LargeBinaryArray::from_vec(vec![b"a"])), "bin = X'61'");
    assert_eq!(with("day IN :p", Param::Many, Date64Array::from(vec![86_400_000])), "day = '1970-01-02'");
    assert_eq!(with("tz IN :p", Param::Many, zoned), "tz = '1970-01-01 00:01:00+00:00'");
}

#[test]
fn nulls_and_empty_lists_mean_what_they_do_in_the_text() {
    assert_eq!(with("i IN :p", Param::Many, Int32Array::from(vec![Some(1), None])), "i = 1");
    assert_eq!(with("i NOT IN :p", Param::Many, Int32Array::from(vec![Some(1), None])), "false");
    assert_eq!(with("i != :p", Param::One, NullArray::new(1)), "false");
    assert_eq!(with("i IS NOT DISTINCT FROM :p", Param::One, StringArray::new_null(1)), "i IS NULL");
    assert_eq!(with("i IN :p", Param::Many, NullArray::new(0)), "false");
    assert_eq!(with("i NOT IN :p", Param::Many, NullArray::new(0)), "true");
}

#[test]
fn a_parameter_that_does_not_fit_is_refused() {
    let huge = Decimal128Array::from(vec![10_i128.pow(37)]).with_precision_and_scale(38, -5).unwrap();
    assert_eq!(with("i = :p", Param::Many, Int32Array::from(vec![1])), "`:p` is a list, which can only follow IN");
    assert_eq!(
        with("i IN :p", Param::Many, StringArray::from(vec!["1", "x"])),
        "can't compare `i` (int) with `:p` (x)"
    );
    assert_eq!(with("i < :p", Param::One, huge), "`:p` is of type decimal(38, -5), which filters can't use");
    assert_eq!(with("i = :p", Param::One, DurationSecondArray::from(vec![1])), "can't compare `i` (int) with :p");
}
