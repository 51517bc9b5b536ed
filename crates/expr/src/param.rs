//! Values that a caller gives in Arrow arrays, and not as text.

use arrow::array::ArrayRef;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, TimeUnit};

use crate::types::MAX_WIDE_DECIMAL_DIGITS;

/// The value of a parameter, or of a constant in a tree that a caller built. It meets a column by value, as a literal
/// does, and is never parsed as a filter.
#[derive(Clone, Debug)]
pub enum Param {
    /// An array of one row.
    One(ArrayRef),
    /// The values for `IN`.
    Many(ArrayRef),
}

impl Param {
    pub(crate) fn array(&self) -> &ArrayRef {
        let (Self::One(array) | Self::Many(array)) = self;
        array
    }

    /// The array in the type that filters use for its kind of value, or `None` if a value doesn't fit that.
    pub(crate) fn to_plain_array(&self) -> Option<ArrayRef> {
        // By default, a value that doesn't fit would turn into a null.
        let strictly = CastOptions { safe: false, ..CastOptions::default() };
        cast_with_options(self.array(), &plain_type(self.array().data_type()), &strictly).ok()
    }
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
