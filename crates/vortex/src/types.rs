//! Vortex's types as the Arrow types that a scan returns.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, TimeUnit};
use icesift_error::{Context, Result, bail, ensure};
use icesift_expr::MAX_SCHEMA_DEPTH;
use icesift_format::{Stored, stored_columns};
use vortex_array::dtype::{DType, PType};
use vortex_array::extension::datetime::{AnyTemporal, TemporalMetadata, TimeUnit as Unit};

/// The struct of a file's columns.
pub(crate) fn stored(dtype: &DType) -> Result<Arc<Stored>> {
    ensure!(dtype.is_struct(), Unsupported, "it holds one array of {dtype}, and not a table of columns");
    let root = Field::new("", data_type(dtype, 0)?, dtype.is_nullable());
    Ok(stored_columns(&[Arc::new(root)], &|_| false).remove(0))
}

fn field(name: &str, dtype: &DType, depth: usize) -> Result<Field> {
    ensure!(depth < MAX_SCHEMA_DEPTH, LimitExceeded, "its schema nests more than {MAX_SCHEMA_DEPTH} levels deep");
    Ok(Field::new(name, data_type(dtype, depth + 1)?, dtype.is_nullable()))
}

fn data_type(dtype: &DType, depth: usize) -> Result<DataType> {
    Ok(match dtype {
        DType::Null => DataType::Null,
        DType::Bool(_) => DataType::Boolean,
        DType::Primitive(ptype, _) => primitive(*ptype),
        DType::Decimal(decimal, _) if decimal.precision() <= 38 => {
            DataType::Decimal128(decimal.precision(), decimal.scale())
        }
        DType::Decimal(decimal, _) => DataType::Decimal256(decimal.precision(), decimal.scale()),
        DType::Utf8(_) => DataType::Utf8,
        DType::Binary(_) => DataType::Binary,
        DType::List(element, _) | DType::FixedSizeList(element, ..) => {
            DataType::List(Arc::new(field("element", element, depth)?))
        }
        DType::Map(map, _) => {
            let pair = vec![field("key", &map.key_dtype(), depth)?, field("value", &map.value_dtype(), depth)?];
            DataType::Map(Arc::new(Field::new_struct("key_value", pair, false)), false)
        }
        DType::Struct(fields, _) => {
            let members = fields.names().iter().zip(fields.fields());
            let members =
                members.map(|(name, dtype)| field(name.as_ref(), &dtype, depth).context(|| format!("column {name}")));
            DataType::Struct(members.collect::<Result<_>>()?)
        }
        DType::Extension(extension) => match extension.metadata_opt::<AnyTemporal>() {
            Some(TemporalMetadata::Date(_)) => DataType::Date32,
            Some(TemporalMetadata::Time(unit)) => match time_unit(*unit)? {
                coarse @ (TimeUnit::Second | TimeUnit::Millisecond) => DataType::Time32(coarse),
                fine => DataType::Time64(fine),
            },
            // As in Parquet, a time with a zone is an instant, whichever zone it was written in.
            Some(TemporalMetadata::Timestamp(unit, zone)) => {
                DataType::Timestamp(time_unit(*unit)?, zone.as_ref().map(|_| "UTC".into()))
            }
            None if extension.id().as_str() == "vortex.uuid" => DataType::FixedSizeBinary(16),
            None => data_type(extension.storage_dtype(), depth)?,
        },
        DType::Union(..) | DType::Variant(_) => bail!(Unsupported, "the type {dtype} is not supported"),
    })
}

/// A date is stored as 32 bits of days, or 64 of milliseconds.
pub(crate) fn is_in_milliseconds(date_storage: &DType) -> bool {
    matches!(date_storage, DType::Primitive(PType::I64, _))
}

pub(crate) fn primitive(ptype: PType) -> DataType {
    match ptype {
        PType::U8 => DataType::UInt8,
        PType::U16 => DataType::UInt16,
        PType::U32 => DataType::UInt32,
        PType::U64 => DataType::UInt64,
        PType::I8 => DataType::Int8,
        PType::I16 => DataType::Int16,
        PType::I32 => DataType::Int32,
        PType::I64 => DataType::Int64,
        PType::F16 => DataType::Float16,
        PType::F32 => DataType::Float32,
        PType::F64 => DataType::Float64,
    }
}

fn time_unit(unit: Unit) -> Result<TimeUnit> {
    Ok(match unit {
        Unit::Seconds => TimeUnit::Second,
        Unit::Milliseconds => TimeUnit::Millisecond,
        Unit::Microseconds => TimeUnit::Microsecond,
        Unit::Nanoseconds => TimeUnit::Nanosecond,
        Unit::Days => bail!(Corrupt, "a time is counted in days"),
    })
}
