//! `+ - * / %`, which fail on overflow and on a zero divisor.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array};
use arrow::compute::kernels::numeric;
use arrow::compute::{is_null, nullif, try_binary};
use arrow::datatypes::{DataType, Decimal128Type};
use arrow::error::ArrowError;
use icesift_error::{Result, ensure};

use super::cast::cast;
use super::{membership, true_rows};
use crate::expr::Arithmetic;
use crate::types::{MAX_DECIMAL_DIGITS, arithmetic_type, domain, scale};
use crate::{Scalar, ValueSet};

pub(super) fn apply(operator: Arithmetic, left: &ArrayRef, right: &ArrayRef) -> Result<ArrayRef> {
    let result_type = arithmetic_type(operator, left.data_type(), right.data_type()).expect("checked when bound");
    let operand = |array: &ArrayRef| match (operator, &result_type) {
        (Arithmetic::Multiply, DataType::Decimal128(..)) => {
            cast(array, &DataType::Decimal128(MAX_DECIMAL_DIGITS, scale(array.data_type())))
        }
        _ => cast(array, &result_type),
    };
    // Beside a null, a value must not fail: neither as a zero divisor, nor by overflowing as it is rescaled.
    let beside = |array: &ArrayRef, other: &ArrayRef| {
        if other.null_count() == 0 { operand(array) } else { operand(&nullif(array, &is_null(other)?)?) }
    };
    let (left, right) = (beside(left, right)?, beside(right, left)?);
    if result_type.is_floating() && matches!(operator, Arithmetic::Divide | Arithmetic::Remainder) {
        let zeros = true_rows(&membership::test(&ValueSet::points([Scalar::Float(0.0)]), &right));
        ensure!(!zeros.has_true(), Evaluation, "division by zero");
    }
    if matches!(result_type, DataType::Decimal128(..)) {
        return Ok(Arc::new(decimals(operator, &left, &right, &result_type)?.with_data_type(result_type)));
    }
    let kernel = match operator {
        Arithmetic::Add => numeric::add,
        Arithmetic::Subtract => numeric::sub,
        Arithmetic::Multiply => numeric::mul,
        Arithmetic::Divide => numeric::div,
        Arithmetic::Remainder => numeric::rem,
    };
    Ok(kernel(&left, &right)?)
}

fn decimals(
    operator: Arithmetic,
    left: &ArrayRef,
    right: &ArrayRef,
    result_type: &DataType,
) -> Result<Decimal128Array> {
    let domain = domain(result_type);
    let compute = |a: i128, b: i128| {
        let result = match operator {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => a.checked_sub(b),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::Divide | Arithmetic::Remainder if b == 0 => return Err(ArrowError::DivideByZero),
            Arithmetic::Divide => unreachable!("division gives a double"),
            Arithmetic::Remainder => a.checked_rem(b),
        };
        let overflow = || ArrowError::ArithmeticOverflow("the result has more than 38 digits".into());
        result.filter(|result| domain.contains(result)).ok_or_else(overflow)
    };
    Ok(try_binary(left.as_primitive::<Decimal128Type>(), right.as_primitive::<Decimal128Type>(), compute)?)
}
