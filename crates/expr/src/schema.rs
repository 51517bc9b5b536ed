//! Columns as a scan sees them: Arrow fields with stable ids and defaults.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};

use crate::Scalar;

/// The id under which facts describe `_pos`, a row's number in its file.
pub const ROW_INDEX_ID: i32 = i32::MAX - 2;

/// The most levels that a schema may nest.
pub const MAX_SCHEMA_DEPTH: usize = 100;

/// A column, or a part of a nested one.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Unique in the schema, and the same across renames.
    pub id: i32,
    /// The name, type and nullability that the field has in a scan's output.
    pub arrow: FieldRef,
    /// A struct's fields, a list's element, or a map's key and value. Empty for every other type,
    /// and for a struct that is really one value, such as a variant.
    pub children: Arc<[Field]>,
    /// What the field holds where a file lacks it.
    pub default: Scalar,
}

impl Field {
    pub fn name(&self) -> &str {
        self.arrow.name()
    }

    pub fn data_type(&self) -> &DataType {
        self.arrow.data_type()
    }

    /// The fields that a dotted path can step into.
    pub fn members(&self) -> &[Field] {
        if matches!(self.data_type(), DataType::Struct(_)) { &self.children } else { &[] }
    }
}
