//! `lower`, `upper` and `length`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, StringArray};
use arrow::compute::{cast, kernels};
use arrow::datatypes::DataType;
use icesift_error::Result;

pub(super) fn map(array: &dyn Array, function: fn(&str) -> String) -> ArrayRef {
    Arc::new(array.as_string::<i32>().iter().map(|text| text.map(function)).collect::<StringArray>())
}

/// Code points for strings, and otherwise bytes.
pub(super) fn length(array: &dyn Array) -> Result<ArrayRef> {
    Ok(match array.as_string_opt::<i32>() {
        Some(strings) => Arc::new(Int64Array::from_unary(strings, |text| text.chars().count() as i64)),
        None => cast(&kernels::length::length(array)?, &DataType::Int64)?,
    })
}
