//! Turns arrays as a file stores them into the types that the table has now.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Int64Array, ListArray, MapArray, StructArray, make_array, new_null_array,
};
use arrow::datatypes::{DataType, Fields, TimeUnit};
use icesift_error::{Result, bail, ensure, error};
use icesift_expr::{Scalar, Selection, cast, rescale_factor, type_name};
use icesift_layout::{Plan, Validity};

use crate::columns::{FileColumn, Origin};
use crate::stored::{INT96, Stored};

/// How stored values become those of the table's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promotion {
    /// The same bytes under another name.
    Relabel,
    /// The same values, in a type that may be wider.
    Widen,
    /// The integers are multiplied.
    Scale(i128),
    /// The integers are divided, rounding down.
    Coarsen(i128),
    Int96(TimeUnit),
    /// The file stores only nulls, of no type.
    FromNull,
}

impl Promotion {
    pub fn between(stored: &Stored, to: &DataType) -> Option<Self> {
        use DataType::*;
        let from = match (stored.data_type(), to) {
            (from @ Duration(_), Duration(_)) => from,
            // Only a hint made it a duration, and an Iceberg table has no such type.
            (Duration(_), _) => &Int64,
            (from, _) => from,
        };
        Some(match (from, to) {
            (_, Timestamp(unit, _)) if stored.is_int96 => Self::Int96(*unit),
            _ if from == to => Self::Relabel,
            (Null, _) => Self::FromNull,
            (Timestamp(from, _), Timestamp(to, _)) if from == to => Self::Relabel,
            (Decimal128(narrow, from), Decimal128(wide, to)) if from == to && narrow <= wide => Self::Relabel,
            // Some writers leave the annotation out.
            (Int32, Date32) | (Int64, Time64(_) | Timestamp(..) | Duration(_)) => Self::Relabel,
            (Float16, Float32 | Float64) | (Float32, Float64) => Self::Widen,
            (Utf8 | Binary, Utf8 | Binary) | (Binary, FixedSizeBinary(_)) | (FixedSizeBinary(_), Binary) => Self::Widen,
            _ if let Some(factor) = rescale_factor(from, to) => Self::Scale(factor),
            (Timestamp(..), Timestamp(..)) | (Time64(_), Time64(_)) | (Duration(_), Duration(_)) => {
                Self::Coarsen(rescale_factor(to, from)?)
            }
            _ => return None,
        })
    }

    pub fn apply(self, array: ArrayRef, to: &DataType) -> Result<ArrayRef> {
        match self {
            Self::Relabel => relabel(array, to),
            Self::Widen | Self::Scale(_) | Self::Coarsen(_) => {
                cast(&array, to).map_err(|cause| error!(Corrupt, "{cause}"))
            }
            Self::Int96(unit) => relabel(from_int96(&array, unit)?, to),
            Self::FromNull => Ok(new_null_array(to, array.len())),
        }
    }
}

pub fn relabel(array: ArrayRef, to: &DataType) -> Result<ArrayRef> {
    if array.data_type() == to {
        return Ok(array);
    }
    Ok(make_array(array.into_data().into_builder().data_type(to.clone()).build()?))
}

/// Nanoseconds into the day, then the Julian day.
fn from_int96(array: &dyn Array, unit: TimeUnit) -> Result<ArrayRef> {
    const JULIAN_DAY_OF_EPOCH: i128 = 2_440_588;
    debug_assert_eq!(*array.data_type(), INT96);
    let nanos_in =
        |data_type| rescale_factor(&data_type, &DataType::Timestamp(TimeUnit::Nanosecond, None)).unwrap_or(1);
    let (day, tick) = (nanos_in(DataType::Date32), nanos_in(DataType::Timestamp(unit, None)));
    let convert = |bytes: &[u8]| {
        let (nanos, julian_day) = (i64::from_le_bytes(*bytes.first_chunk()?), i32::from_le_bytes(*bytes.last_chunk()?));
        let ticks = ((i128::from(julian_day) - JULIAN_DAY_OF_EPOCH) * day + i128::from(nanos)).div_euclid(tick);
        // Spark's microseconds wrap on their way into INT96 beyond the year 287,000, and wrap back here.
        if unit == TimeUnit::Nanosecond { i64::try_from(ticks).ok() } else { Some(ticks as i64) }
    };
    let checked =
        |bytes| convert(bytes).ok_or_else(|| error!(Corrupt, "an INT96 timestamp does not fit in nanoseconds"));
    let ticks = array.as_fixed_size_binary().iter().map(|bytes| bytes.map(checked).transpose());
    Ok(Arc::new(ticks.collect::<Result<Int64Array>>()?))
}

/// Checks one level. The children of a struct are checked when they are read.
pub fn check_types(column: &FileColumn, stored: &Stored) -> Result<()> {
    let (from, to) = (stored.data_type(), column.field.data_type());
    let fits = if to.is_nested() {
        std::mem::discriminant(from) == std::mem::discriminant(to)
    } else {
        Promotion::between(stored, to).is_some()
    };
    ensure!(fits, Corrupt, "the file stores {}, which can't be read as {}", type_name(from), type_name(to));
    let is_one_value = column.field.children.is_empty() && !column.children.is_empty();
    if is_one_value && stored.children.iter().any(|part| part.name == "typed_value") {
        bail!(Unsupported, "shredded variants are not supported");
    }
    Ok(())
}

/// A column that the file lacks.
pub fn filled(column: &FileColumn, rows: usize) -> Plan {
    match (&column.origin, column.field.data_type()) {
        (_, DataType::Struct(fields)) if !column.is_null() => {
            let members = column.children.iter().map(|child| filled(child, rows).into()).collect();
            Plan::structure(fields.clone(), members, Validity::NeverNull, rows)
        }
        (Origin::Filled(value), data_type) => Plan::constant(value.clone(), data_type.clone(), rows),
        (Origin::Stored(..), data_type) => Plan::constant(Scalar::Null, data_type.clone(), rows),
    }
}

/// `array` is of the type of `stored`, except that its durations may still be plain integers.
pub fn conform(array: ArrayRef, column: &FileColumn, stored: &Stored) -> Result<ArrayRef> {
    check_types(column, stored)?;
    let nulls = array.nulls().cloned();
    Ok(match column.field.data_type() {
        DataType::Struct(fields) => Arc::new(conform_struct(array.as_struct(), column, fields)?),
        DataType::List(element) => {
            let list = array.as_list::<i32>();
            let values = child(std::slice::from_ref(list.values()), list.values().len(), &column.children[0])?;
            Arc::new(ListArray::try_new(element.clone(), list.offsets().clone(), values, nulls)?)
        }
        DataType::Map(entry, sorted) if let DataType::Struct(pair) = entry.data_type() => {
            let entries = conform_struct(array.as_map().entries(), column, pair)?;
            Arc::new(MapArray::try_new(entry.clone(), array.as_map().offsets().clone(), entries, nulls, *sorted)?)
        }
        flat => {
            Promotion::between(stored, flat).expect("checked above").apply(relabel(array, stored.data_type())?, flat)?
        }
    })
}

fn conform_struct(array: &StructArray, column: &FileColumn, fields: &Fields) -> Result<StructArray> {
    let members =
        column.children.iter().map(|member| child(array.columns(), array.len(), member)).collect::<Result<_>>()?;
    Ok(StructArray::try_new_with_length(fields.clone(), members, array.nulls().cloned(), array.len())?)
}

fn child(siblings: &[ArrayRef], len: usize, column: &FileColumn) -> Result<ArrayRef> {
    match &column.origin {
        Origin::Stored(stored, place) => conform(siblings[*place].clone(), column, stored),
        Origin::Filled(_) => filled(column, len).read(&Selection::all(0..len)),
    }
}
