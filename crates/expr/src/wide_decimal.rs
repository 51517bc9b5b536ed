//! Decimals of more than 38 digits, which plain Parquet files may have.
//!
//! Their unscaled values don't fit in a [`Scalar::Int`]. So a scalar holds one as bytes that sort as the numbers do,
//! and value sets and facts treat it as they do any other bytes.

use arrow::array::{Array, AsArray, FixedSizeBinaryArray};
use arrow::datatypes::{Decimal256Type, i256};

use crate::Scalar;

/// Flipping it puts the negative numbers first.
const SIGN_BIT: i256 = i256::MIN;

impl Scalar {
    /// The value of a `Decimal256` column that has these unscaled digits.
    pub fn wide_decimal(unscaled: i256) -> Self {
        Self::Bytes(to_key(unscaled).into())
    }
}

fn to_key(unscaled: i256) -> [u8; 32] {
    (unscaled ^ SIGN_BIT).to_be_bytes()
}

pub(crate) fn from_key(key: &[u8]) -> Option<i256> {
    Some(i256::from_be_bytes(key.try_into().ok()?) ^ SIGN_BIT)
}

/// The bytes of each row's scalar, taking no notice of nulls.
pub(crate) fn keys(array: &dyn Array) -> FixedSizeBinaryArray {
    let keys: Vec<_> = array.as_primitive::<Decimal256Type>().values().iter().copied().map(to_key).collect();
    FixedSizeBinaryArray::new(32, keys.into_flattened().into(), None)
}

/// `unscaled * factor` for a positive factor, or the end of the range beyond which that lies.
pub(crate) fn saturating_mul(unscaled: i256, factor: i256) -> i256 {
    unscaled.checked_mul(factor).unwrap_or(if unscaled.is_negative() { i256::MIN } else { i256::MAX })
}

/// The least number that has more than this many digits.
pub(crate) fn power_of_ten(digits: u8) -> i256 {
    i256::from(10).wrapping_pow(digits.into())
}
