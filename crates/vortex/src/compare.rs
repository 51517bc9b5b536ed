//! Has Vortex test a range of values on the compressed form of an array.
//!
//! Never floats: Vortex orders them totally, so that NaN is the greatest and the zeros differ.

use std::ops::Bound;

use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use icesift_error::Result;
use icesift_expr::{Expr, Op, Selection, Value, true_rows};
use vortex_array::arrays::ConstantArray;
use vortex_array::builtins::ArrayBuiltins;
use vortex_array::dtype::{DType, Nullability};
use vortex_array::scalar::{DecimalValue, Scalar};
use vortex_array::scalar_fn::fns::between::{BetweenOptions, StrictComparison};
use vortex_array::scalar_fn::fns::operators::Operator;
use vortex_array::{ArrayRef as Encoded, IntoArray};

use crate::corrupt;
use crate::segments::{OpenArray, test_cheaply};
use crate::to_arrow::Decoder;
use crate::types::is_in_milliseconds;

/// A bit for each selected row, or `None` if decoding the rows is the way. `filter` is a strict test of `$`.
pub(crate) fn on_compressed(array: &OpenArray, filter: &Expr, rows: &Selection) -> Result<Option<BooleanBuffer>> {
    let Op::In(set) = filter.op() else { return Ok(None) };
    let Some((lower, upper)) = set.as_range() else { return Ok(None) };
    let dtype = storage(array.encoded.dtype());
    let is_worth_it = match filter.args()[0].data_type() {
        // A compressed string can be told from another, but not ordered.
        DataType::Utf8 | DataType::Binary => lower == upper,
        DataType::Date32 => !is_in_milliseconds(dtype),
        other => other.is_integer() || other.is_temporal() || matches!(other, DataType::Decimal128(..)),
    };
    if !is_worth_it {
        return Ok(None);
    }
    let end = |bound: Bound<Value<'_>>| match bound {
        Bound::Included(value) => scalar(value, dtype).map(|end| Some((end, StrictComparison::NonStrict))),
        Bound::Excluded(value) => scalar(value, dtype).map(|end| Some((end, StrictComparison::Strict))),
        Bound::Unbounded => Some(None),
    };
    let test = match (end(lower), end(upper)) {
        (Some(Some((point, _))), _) if lower == upper => Test::Compare(Operator::Eq, point),
        (Some(Some((lower, lower_strict))), Some(Some((upper, upper_strict)))) => {
            Test::Between(lower, upper, BetweenOptions { lower_strict, upper_strict })
        }
        (Some(Some((lower, StrictComparison::Strict))), Some(None)) => Test::Compare(Operator::Gt, lower),
        (Some(Some((lower, _))), Some(None)) => Test::Compare(Operator::Gte, lower),
        (Some(None), Some(Some((upper, strict)))) => Test::Compare(strict.to_operator(), upper),
        _ => return Ok(None),
    };
    test_cheaply(rows, |rows| test.run(array.select(rows)?)).map(Some)
}

enum Test {
    Compare(Operator, Scalar),
    Between(Scalar, Scalar, BetweenOptions),
}

impl Test {
    fn run(self, values: Encoded) -> Result<BooleanBuffer> {
        let mut decoder = Decoder::new();
        let (len, values) = (values.len(), decoder.storage(values)?);
        let constant = |scalar| ConstantArray::new::<Scalar>(scalar, len).into_array();
        let found = match self {
            Self::Compare(operator, other) => values.binary(constant(other), operator),
            Self::Between(lower, upper, options) => values.between(constant(lower), constant(upper), options),
        };
        Ok(true_rows(&decoder.decode(found.map_err(corrupt)?, &DataType::Boolean)?))
    }
}

fn storage(dtype: &DType) -> &DType {
    if let DType::Extension(extension) = dtype { storage(extension.storage_dtype()) } else { dtype }
}

/// `None` if the type can't hold the value.
fn scalar(value: Value<'_>, dtype: &DType) -> Option<Scalar> {
    let nullability = Nullability::NonNullable;
    Some(match (value, dtype) {
        (Value::Int(int), DType::Primitive(ptype, _)) => {
            Scalar::from(i64::try_from(int).ok()?).cast(&DType::Primitive(*ptype, nullability)).ok()?
        }
        (Value::Int(int), DType::Decimal(decimal, _))
            if int.unsigned_abs() < 10_u128.pow(decimal.precision().into()) =>
        {
            Scalar::decimal(DecimalValue::I128(int), *decimal, nullability)
        }
        (Value::Bytes(text), DType::Utf8(_)) => Scalar::utf8(str::from_utf8(text).ok()?, nullability),
        (Value::Bytes(bytes), DType::Binary(_)) => Scalar::binary(bytes.to_vec(), nullability),
        _ => return None,
    })
}
