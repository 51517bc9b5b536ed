//! `+ - * / %`, which fail on overflow and on a zero divisor.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowNativeTypeOp, AsArray, PrimitiveArray};
use arrow::compute::kernels::numeric;
use arrow::compute::{is_null, nullif, try_binary};
use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, DecimalType};
use arrow::error::ArrowError;
use icesift_error::{Result, ensure};

use super::cast::cast;
use super::{membership, true_rows};
use crate::expr::Arithmetic;
use crate::types::{arithmetic_type, scale, with_scale};
use crate::{Scalar, ValueSet};

pub(super) fn apply(operator: Arithmetic, left: &ArrayRef, right: &ArrayRef) -> Result<ArrayRef> {
    let result_type = arithmetic_type(operator, left.data_type(), right.data_type()).expect("checked when bound");
    let operand = |array: &ArrayRef| match operator {
        Arithmetic::Multiply if let Some(own_scale) = with_scale(&result_type, scale(array.data_type())) => {
            cast(array, &own_scale)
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
    match result_type {
        DataType::Decimal128(..) => return decimals::<Decimal128Type>(operator, &left, &right, result_type),
        DataType::Decimal256(..) => return decimals::<Decimal256Type>(operator, &left, &right, result_type),
        _ => {}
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

fn decimals<T: DecimalType>(operator: Arithmetic, left: &ArrayRef, right: &ArrayRef, to: DataType) -> Result<ArrayRef> {
    let compute = |a: T::Native, b: T::Native| {
        let result = match operator {
            Arithmetic::Add => a.add_checked(b),
            Arithmetic::Subtract => a.sub_checked(b),
            Arithmetic::Multiply => a.mul_checked(b),
            Arithmetic::Divide | Arithmetic::Remainder if b.is_zero() => return Err(ArrowError::DivideByZero),
            Arithmetic::Divide => unreachable!("division gives a double"),
            Arithmetic::Remainder => a.mod_checked(b),
        };
        let overflow =
            || ArrowError::ArithmeticOverflow(format!("the result has more than {} digits", T::MAX_PRECISION));
        result.ok().filter(|result| T::is_valid_decimal_precision(*result, T::MAX_PRECISION)).ok_or_else(overflow)
    };
    let results: PrimitiveArray<T> = try_binary(left.as_primitive::<T>(), right.as_primitive::<T>(), compute)?;
    Ok(Arc::new(results.with_data_type(to)))
}
