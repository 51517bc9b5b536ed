//! Partition transforms. A reader only ever runs them backwards, from a partition to its rows, except for the hash.

use std::fmt;
use std::num::NonZeroU32;

use arrow::datatypes::{DataType, TimeUnit};
use chrono::NaiveDate;
use icesift_expr::Value;
use murmur3::murmur3_32_of_slice;

use crate::value::units_per_day;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transform {
    Identity,
    Bucket(NonZeroU32),
    Truncate(NonZeroU32),
    Year,
    Month,
    Day,
    Hour,
    Void,
    /// Its partitions are told apart, but say nothing about their rows.
    Unknown(String),
}

impl Transform {
    pub(crate) fn parse(text: &str) -> Self {
        let lower = text.to_ascii_lowercase();
        let parameterized = lower.strip_suffix(']').and_then(|rest| rest.split_once('['));
        match parameterized.map_or((lower.as_str(), None), |(name, number)| (name, Some(number.trim().parse()))) {
            ("identity", None) => Self::Identity,
            ("bucket", Some(Ok(count))) => Self::Bucket(count),
            ("truncate", Some(Ok(width))) => Self::Truncate(width),
            ("year", None) => Self::Year,
            ("month", None) => Self::Month,
            ("day", None) => Self::Day,
            ("hour", None) => Self::Hour,
            ("void", None) => Self::Void,
            _ => Self::Unknown(text.to_owned()),
        }
    }

    pub(super) fn result_type(&self, source: Option<&DataType>) -> Option<DataType> {
        match self {
            Self::Identity | Self::Truncate(_) => source.cloned(),
            Self::Bucket(_) | Self::Year | Self::Month | Self::Hour | Self::Void => Some(DataType::Int32),
            Self::Day => Some(DataType::Date32),
            Self::Unknown(_) => None,
        }
    }

    /// The first value of type `source` in the year, month, day or hour that has this number.
    pub(super) fn start_of(&self, number: i128, source: &DataType) -> Option<i128> {
        let day = units_per_day(source)?;
        let start_of_month = |months: i128| {
            let year = i32::try_from(1970 + months.div_euclid(12)).ok()?;
            let date = NaiveDate::from_ymd_opt(year, months.rem_euclid(12) as u32 + 1, 1)?;
            Some(i128::from(date.to_epoch_days()) * day)
        };
        match self {
            Self::Year => start_of_month(number * 12),
            Self::Month => start_of_month(number),
            Self::Day => Some(number * day),
            Self::Hour if day > 1 => Some(number * (day / 24)),
            _ => None,
        }
    }
}

/// As metadata spells it.
impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bucket(count) => return write!(f, "bucket[{count}]"),
            Self::Truncate(width) => return write!(f, "truncate[{width}]"),
            Self::Identity => "identity",
            Self::Year => "year",
            Self::Month => "month",
            Self::Day => "day",
            Self::Hour => "hour",
            Self::Void => "void",
            Self::Unknown(text) => text,
        })
    }
}

/// The hash behind `bucket`, or `None` for a type that has none.
pub(super) fn hash(value: Value<'_>, data_type: &DataType) -> Option<u32> {
    let of_long = |long: i128| murmur3_32_of_slice(&(long as i64).to_le_bytes(), 0);
    Some(match (value, data_type) {
        (Value::Float(_), _) | (_, DataType::Boolean) => return None,
        (Value::Bytes(bytes), _) => murmur3_32_of_slice(bytes, 0),
        (Value::Int(unscaled), DataType::Decimal128(..)) => {
            // The shortest two's complement: whole bytes of sign bits go, so long as one such bit stays.
            let sign_bits = (unscaled ^ (unscaled >> 127)).leading_zeros() as usize;
            murmur3_32_of_slice(&unscaled.to_be_bytes()[(sign_bits - 1) / 8..], 0)
        }
        (Value::Int(nanos), DataType::Timestamp(TimeUnit::Nanosecond, _)) => of_long(nanos.div_euclid(1000)),
        (Value::Int(int), _) => of_long(int),
    })
}

#[cfg(test)]
mod tests {
    use icesift_expr::parse_scalar;

    use super::*;

    #[test]
    fn hashes_are_those_of_the_specification() {
        let timestamp = |unit, zone: Option<&str>| DataType::Timestamp(unit, zone.map(Into::into));
        let (micros, nanos) = (TimeUnit::Microsecond, TimeUnit::Nanosecond);
        for (text, data_type, expected) in [
            ("34", DataType::Int32, 2017239379),
            ("34", DataType::Int64, 2017239379),
            ("14.20", DataType::Decimal128(9, 2), -500754589),
            ("2017-11-16", DataType::Date32, -653330422),
            ("22:31:08", DataType::Time64(micros), -662762989),
            ("2017-11-16T22:31:08", timestamp(micros, None), -2047944441),
            ("2017-11-16T22:31:08.000001", timestamp(micros, None), -1207196810),
            ("2017-11-16T14:31:08-08:00", timestamp(micros, Some("UTC")), -2047944441),
            ("2017-11-16T14:31:08.000001-08:00", timestamp(micros, Some("UTC")), -1207196810),
            ("2017-11-16T22:31:08", timestamp(nanos, None), -2047944441),
            ("2017-11-16T22:31:08.000001001", timestamp(nanos, None), -1207196810),
            ("2017-11-16T14:31:08.000001001-08:00", timestamp(nanos, Some("UTC")), -1207196810),
            ("iceberg", DataType::Utf8, 1210000089),
            ("f79c3e09-677c-4bbd-a479-3f349cb785e7", DataType::FixedSizeBinary(16), 1488055340),
        ] {
            let scalar = parse_scalar(text, &data_type).unwrap();
            assert_eq!(hash(scalar.value().unwrap(), &data_type).unwrap() as i32, expected, "{text}");
        }
        for data_type in [DataType::Binary, DataType::FixedSizeBinary(4)] {
            assert_eq!(hash(Value::Bytes(&[0, 1, 2, 3]), &data_type).unwrap() as i32, -188683207);
        }
    }

    #[test]
    fn transforms_print_as_they_parse() {
        for text in ["identity", "bucket[16]", "truncate[3]", "year", "month", "day", "hour", "void", "zorder"] {
            assert_eq!(Transform::parse(text).to_string(), text);
        }
        for text in ["bucket[0]", "bucket", "truncate[-1]", "day[2]"] {
            assert_eq!(Transform::parse(text), Transform::Unknown(text.into()));
        }
    }
}
