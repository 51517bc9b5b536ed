//! Prints a value as the literal that a column of its type would read back.

use std::fmt::{self, Display};

use arrow::datatypes::DataType;

use crate::Scalar;
use crate::bind::temporal::{format_date, format_time};
use crate::types::{Family, NANOS_PER_DAY, family, scale, tick_nanos};

impl Scalar {
    pub fn display(&self, data_type: &DataType) -> impl Display {
        fmt::from_fn(move |f| match (self, family(data_type)) {
            (Self::Null, _) => f.write_str("NULL"),
            (Self::Nested(_), _) => f.write_str("[…]"),
            (Self::Int(truth), Family::Boolean) => write!(f, "{}", *truth != 0),
            (Self::Int(days), Family::Instant) if *data_type == DataType::Date32 => {
                write!(f, "'{}'", format_date(*days))
            }
            (Self::Int(ticks), Family::Instant) => {
                let nanos = ticks.saturating_mul(tick_nanos(data_type));
                let zone = if matches!(data_type, DataType::Timestamp(_, Some(_))) { "+00:00" } else { "" };
                let (date, time) = (nanos.div_euclid(NANOS_PER_DAY), nanos.rem_euclid(NANOS_PER_DAY));
                write!(f, "'{} {}{zone}'", format_date(date), format_time(time))
            }
            (Self::Int(ticks), Family::TimeOfDay) => {
                write!(f, "'{}'", format_time(ticks.saturating_mul(tick_nanos(data_type))))
            }
            (Self::Int(int), _) if scale(data_type) <= 0 => write!(f, "{int}"),
            (Self::Int(unscaled), _) => {
                let scale = scale(data_type) as usize;
                let digits = format!("{:01$}", unscaled.unsigned_abs(), scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                write!(f, "{}{whole}.{fraction}", if *unscaled < 0 { "-" } else { "" })
            }
            (Self::Float(float), _) if !float.is_finite() => write!(f, "'{float}'"),
            (Self::Float(float), _) if *data_type == DataType::Float32 => write!(f, "{:?}", *float as f32),
            (Self::Float(float), _) => write!(f, "{float:?}"),
            (Self::Bytes(bytes), Family::Text) => f.write_str(&quoted(&String::from_utf8_lossy(bytes))),
            (Self::Bytes(bytes), _) => match uuid::Uuid::from_slice(bytes) {
                Ok(uuid) if *data_type == DataType::FixedSizeBinary(16) => write!(f, "'{uuid}'"),
                _ => write!(f, "X'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
            },
        })
    }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
