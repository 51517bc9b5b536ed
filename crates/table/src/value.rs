//! Values as manifests store them, read as values of a column's present type.

use arrow::datatypes::{DataType, TimeUnit};
use icesift_expr::Value;
use smallvec::SmallVec;

use crate::avro::{Datum, Record};

/// Room for a truncated bound, without an allocation.
pub(crate) type ShortBytes = SmallVec<[u8; 24]>;

/// The least bytes that are greater than all that start with `prefix`, if there are any.
pub(crate) fn past_prefix(prefix: &[u8]) -> Option<ShortBytes> {
    let carry = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
    let mut next = SmallVec::from_slice(&prefix[..=carry]);
    next[carry] += 1;
    Some(next)
}

/// How many of a date's or a timestamp's units make a day.
pub(crate) fn units_per_day(data_type: &DataType) -> Option<i128> {
    match data_type {
        DataType::Date32 => Some(1),
        DataType::Timestamp(TimeUnit::Microsecond, _) => Some(86_400_000_000),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => Some(86_400_000_000_000),
        _ => None,
    }
}

/// Decodes a bound, whose length tells whether the column has since been promoted. `None` if it makes no sense.
#[inline]
pub(crate) fn from_bound<'a>(bytes: &'a [u8], data_type: &DataType) -> Option<Value<'a>> {
    use DataType::*;
    Some(match (data_type, bytes.len()) {
        (Int64 | Time64(_) | Timestamp(..), 8) => Value::Int(i64::from_le_bytes(bytes.try_into().ok()?).into()),
        (Int32 | Int64 | Date32 | Timestamp(_, None), 4) => {
            from_int(i32::from_le_bytes(bytes.try_into().ok()?).into(), data_type)
        }
        (Float32 | Float64, 4) => Value::Float(f32::from_le_bytes(bytes.try_into().ok()?).into()),
        (Float64, 8) => Value::Float(f64::from_le_bytes(bytes.try_into().ok()?)),
        (Boolean, 1) => Value::Int((bytes[0] != 0).into()),
        (Decimal128(..), _) => from_big_endian(bytes)?,
        (Utf8 | Binary | FixedSizeBinary(_), _) => Value::Bytes(bytes),
        _ => return None,
    })
}

/// Decodes a partition value, where `None` is null. Whether it [`fits`] the type is still to be seen.
#[inline]
pub(crate) fn from_datum<'a>(datum: Datum, record: &Record<'a>, data_type: Option<&DataType>) -> Option<Value<'a>> {
    match (datum, data_type) {
        (Datum::Int(int), Some(data_type)) => Some(from_int(int, data_type)),
        (Datum::Int(int) | Datum::Long(int), _) => Some(Value::Int(int.into())),
        (Datum::Float(float), _) => Some(Value::Float(float)),
        (_, Some(DataType::Decimal128(..))) => {
            record.bytes_of(datum).map(|bytes| from_big_endian(bytes).unwrap_or(Value::Bytes(bytes)))
        }
        _ => record.bytes_of(datum).map(Value::Bytes),
    }
}

/// Whether a column of this type can hold the value.
pub(crate) fn fits(value: Value<'_>, data_type: &DataType) -> bool {
    use DataType::*;
    match (value, data_type) {
        (Value::Int(int), Boolean) => matches!(int, 0 | 1),
        (Value::Int(int), Int32 | Date32) => i32::try_from(int).is_ok(),
        (Value::Int(int), Int64 | Time64(_) | Timestamp(..)) => i64::try_from(int).is_ok(),
        (Value::Bytes(bytes), Utf8) => str::from_utf8(bytes).is_ok(),
        (Value::Bytes(bytes), FixedSizeBinary(len)) => bytes.len() == *len as usize,
        (Value::Int(_), Decimal128(..)) | (Value::Float(_), Float32 | Float64) | (Value::Bytes(_), Binary) => true,
        _ => false,
    }
}

/// A 32-bit value of a timestamp was written while the column was a date.
#[inline]
fn from_int(int: i64, data_type: &DataType) -> Value<'static> {
    Value::Int(i128::from(int) * units_per_day(data_type).unwrap_or(1))
}

fn from_big_endian(bytes: &[u8]) -> Option<Value<'static>> {
    let mut wide = [if *bytes.first()? < 0x80 { 0 } else { 0xff }; 16];
    wide[16_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Some(Value::Int(i128::from_be_bytes(wide)))
}
