//! Single values, and the order in which filters compare them.
//!
//! A value doesn't carry its type: the column or expression that it belongs to does.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// An owned value of any type, or null. Floats are equal when their bits are, and all NaNs are one.
#[derive(Clone, Debug)]
pub enum Scalar {
    Null,
    /// A boolean (0 or 1), an integer, an unscaled decimal, or a date, time, timestamp or duration in its type's unit.
    Int(i128),
    /// A `double`, or a `float` widened to one.
    Float(f64),
    /// A string's UTF-8, or a binary, fixed or UUID value, or a [wide decimal](Self::wide_decimal).
    Bytes(Arc<[u8]>),
    /// A struct's fields, a list's elements or a map's pairs. Only a default can be one.
    Nested(Arc<[Scalar]>),
}

/// A borrowed [`Scalar`] that is not null.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Int(i128),
    Float(f64),
    Bytes(&'a [u8]),
}

/// Where a value lies in its type's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key<'a> {
    Int(i128),
    Bytes(&'a [u8]),
}

impl Scalar {
    pub fn value(&self) -> Option<Value<'_>> {
        match self {
            Self::Null => None,
            Self::Int(int) => Some(Value::Int(*int)),
            Self::Float(float) => Some(Value::Float(*float)),
            Self::Bytes(bytes) => Some(Value::Bytes(bytes)),
            // A filter can ask no more of it than whether it is null.
            Self::Nested(_) => Some(Value::Bytes(&[])),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn key(self) -> Key<'a> {
        match self {
            Self::Int(int) => Key::Int(int),
            Self::Float(float) => Key::Int(float_key(float).into()),
            Self::Bytes(bytes) => Key::Bytes(bytes),
        }
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(float) if float.is_nan())
    }
}

/// Numbers the floats in order. Both zeros get 0, and NaNs fall beyond the infinities.
#[inline]
pub(crate) fn float_key(float: f64) -> i64 {
    let bits = float.to_bits() as i64;
    let sign = bits >> 63;
    ((bits & i64::MAX) ^ sign) - sign
}

/// The float with this key.
pub(crate) fn float_at(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs()).copysign(key as f64)
}

fn identity_bits(float: f64) -> u64 {
    if float.is_nan() { f64::NAN } else { float }.to_bits()
}

impl From<Value<'_>> for Scalar {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Int(int) => Self::Int(int),
            Value::Float(float) => Self::Float(float),
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
        }
    }
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Bytes(text.as_bytes().into())
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => identity_bits(*a) == identity_bits(*b),
            (Self::Nested(a), Self::Nested(b)) => a == b,
            (Self::Nested(_), _) | (_, Self::Nested(_)) => false,
            _ => self.value() == other.value(),
        }
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Int(int) => int.hash(state),
            Self::Float(float) => identity_bits(*float).hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Nested(parts) => parts.hash(state),
        }
    }
}
