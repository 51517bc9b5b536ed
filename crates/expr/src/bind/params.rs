//! The values of `:named` parameters.

use arrow::array::{Array, ArrayRef};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, TimeUnit};

use super::literal::Literal;
use crate::scalar_at;
use crate::types::MAX_WIDE_DECIMAL_DIGITS;

/// A parameter's value. It meets a column by value, as a literal does, and is never parsed as a filter.
#[derive(Clone, Debug)]
pub enum Param {
    /// An array of one row.
    One(ArrayRef),
    /// The values for `IN :name`.
    Many(ArrayRef),
}

/// The rows of an array as literals, or `None` if its type has none.
pub(super) fn literals(array: &dyn Array) -> Option<Vec<Literal>> {
    // By default, a value that doesn't fit would turn into a null.
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let array = cast_with_options(array, &plain_type(array.data_type()), &strictly).ok()?;
    (0..array.len()).map(|row| Some(Literal::from_scalar(&scalar_at(&array, row)?, array.data_type()))).collect()
}

/// The one Arrow type that filters use for each kind of value.
fn plain_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => plain_type(values),
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        DataType::Float16 => DataType::Float32,
        DataType::Decimal32(digits, scale)
        | DataType::Decimal64(digits, scale)
        | DataType::Decimal128(digits, scale) => {
            if *scale < 0 {
                DataType::Decimal128(38, 0)
            } else {
                DataType::Decimal128(*digits, *scale)
            }
        }
        DataType::Decimal256(_, ..0) => DataType::Decimal256(MAX_WIDE_DECIMAL_DIGITS, 0),
        DataType::Date64 => DataType::Timestamp(TimeUnit::Millisecond, None),
        other => other.clone(),
    }
}
