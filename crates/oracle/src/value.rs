//! Values that carry their own meaning, and their literals.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use arrow::datatypes::DataType;
use arrow::temporal_conversions::{time64ns_to_time, timestamp_s_to_datetime};

pub(crate) const SECOND: i128 = 1_000_000_000;
pub(crate) const DAY: i128 = 86_400 * SECOND;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Its digits, and how many of them follow the point.
    Exact(i128, u32),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    /// Nanoseconds since 1970.
    Instant(i128),
    /// Nanoseconds since midnight.
    Time(i128),
    Struct(Vec<Value>),
}

/// As much of a type as an answer depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    /// With its scale.
    Decimal(u32),
    Float,
    Double,
    Text,
    Bytes,
    Instant,
    Time,
    Other,
}

impl Kind {
    pub(crate) fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Boolean,
            DataType::Int32 | DataType::Int64 => Self::Integer,
            DataType::Decimal128(_, scale) => Self::Decimal(*scale as u32),
            DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::Utf8 => Self::Text,
            DataType::Binary | DataType::FixedSizeBinary(_) => Self::Bytes,
            DataType::Date32 | DataType::Timestamp(..) => Self::Instant,
            DataType::Time64(_) => Self::Time,
            _ => Self::Other,
        }
    }

    pub(crate) fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal(_)) || self.is_floating()
    }

    pub(crate) fn compares_with(self, other: Self) -> bool {
        self == other || (self.is_number() && other.is_number())
    }
}

impl Value {
    pub(crate) fn truth(&self) -> Option<bool> {
        if let Self::Boolean(truth) = self { Some(*truth) } else { None }
    }

    /// The order of two values that aren't null. NaN has none.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        let whole_and_fraction = |digits: i128, scale: u32| {
            let one = 10_i128.pow(scale);
            (digits.div_euclid(one), digits.rem_euclid(one) * 10_i128.pow(38 - scale))
        };
        match (self, other) {
            (Self::Float(_), _) | (_, Self::Float(_)) => self.to_double().partial_cmp(&other.to_double()),
            (Self::Exact(a, a_scale), Self::Exact(b, b_scale)) => {
                whole_and_fraction(*a, *a_scale).partial_cmp(&whole_and_fraction(*b, *b_scale))
            }
            (Self::Boolean(a), Self::Boolean(b)) => a.partial_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.chars().partial_cmp(b.chars()),
            (Self::Bytes(a), Self::Bytes(b)) => a.partial_cmp(b),
            (Self::Instant(a), Self::Instant(b)) | (Self::Time(a), Self::Time(b)) => a.partial_cmp(b),
            _ => panic!("{self:?} does not compare with {other:?}"),
        }
    }

    pub(crate) fn to_double(&self) -> f64 {
        match self {
            Self::Float(float) => *float,
            Self::Exact(digits, scale) => *digits as f64 / 10_f64.powi(*scale as i32),
            _ => panic!("{self:?} is not a number"),
        }
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Boolean)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Boolean(truth) => write!(f, "{truth}"),
            Self::Exact(digits, 0) => write!(f, "{digits}"),
            Self::Exact(digits, scale) => {
                let (sign, one) = (if *digits < 0 { "-" } else { "" }, 10_i128.pow(*scale));
                write!(f, "{sign}{}.{:02$}", digits.abs() / one, digits.abs() % one, *scale as usize)
            }
            Self::Float(float) if float.is_finite() => write!(f, "{float:e}"),
            Self::Float(float) => write!(f, "'{float}'"),
            Self::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Self::Bytes(bytes) => {
                write!(f, "X'{}'", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
            }
            Self::Instant(nanos) => {
                let time = timestamp_s_to_datetime(nanos.div_euclid(SECOND) as i64).expect("a sampled year");
                write!(f, "TIMESTAMP '{time}.{:09}'", nanos.rem_euclid(SECOND))
            }
            Self::Time(nanos) => write!(f, "TIME '{}'", time64ns_to_time(*nanos as i64).expect("a time of day")),
            Self::Struct(_) => panic!("a struct has no literal"),
        }
    }
}
