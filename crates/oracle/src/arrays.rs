//! Values as Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, NullArray, StringArray, StructArray,
};
use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit};

use crate::Value;
use crate::value::DAY;

/// An array of these values, which must fit the type. A null struct's fields are null.
pub fn to_array(values: &[Value], data_type: &DataType) -> ArrayRef {
    macro_rules! collect {
        ($array:ty, $pattern:pat => $native:expr) => {
            values.iter().map(|value| if let $pattern = value { Some($native) } else { None }).collect::<$array>()
        };
    }
    let array: ArrayRef = match data_type {
        DataType::Null => Arc::new(NullArray::new(values.len())),
        DataType::Boolean => Arc::new(collect!(BooleanArray, Value::Boolean(truth) => *truth)),
        DataType::Int32 | DataType::Int64 => Arc::new(collect!(Int64Array, Value::Exact(int, _) => *int as i64)),
        DataType::Decimal128(..) => {
            Arc::new(collect!(Decimal128Array, Value::Exact(digits, _) => *digits).with_data_type(data_type.clone()))
        }
        DataType::Float32 | DataType::Float64 => Arc::new(collect!(Float64Array, Value::Float(float) => *float)),
        DataType::Utf8 => Arc::new(collect!(StringArray, Value::Text(text) => text)),
        DataType::Binary | DataType::FixedSizeBinary(_) => {
            Arc::new(collect!(BinaryArray, Value::Bytes(bytes) => bytes))
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().enumerate().map(|(index, field)| {
                to_array(&values.iter().map(|value| value.at(&[index]).clone()).collect::<Vec<_>>(), field.data_type())
            });
            let nulls = values.iter().map(|value| *value != Value::Null).collect();
            Arc::new(
                StructArray::try_new_with_length(fields.clone(), columns.collect(), Some(nulls), values.len()).unwrap(),
            )
        }
        _ => Arc::new(
            collect!(Int64Array, Value::Instant(nanos) | Value::Time(nanos) => (nanos / tick(data_type)) as i64),
        ),
    };
    cast(&array, data_type).expect("a type that Iceberg has")
}

/// The nanoseconds in one step of a temporal type.
pub(crate) fn tick(data_type: &DataType) -> i128 {
    match data_type {
        DataType::Date32 => DAY,
        DataType::Timestamp(TimeUnit::Nanosecond, _) | DataType::Time64(TimeUnit::Nanosecond) => 1,
        _ => 1_000,
    }
}
