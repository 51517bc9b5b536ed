//! Partitions: their types, their values, and what those say about the rows in them.

mod column;
mod facts;
mod transform;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::DataType;
use icesift_error::{Result, error};
use icesift_expr::{Field, Scalar, Value, parse_scalar};
use icesift_faults::partitions::transform_out_of_range;

pub(crate) use self::column::{member_id, partition_column};
pub(crate) use self::facts::PartitionFacts;
pub use self::transform::Transform;
use crate::metadata::{UUID, extension_name};
use crate::value::fits;
use crate::{PartitionField, PartitionSpec};

/// A spec, with its fields typed for one scan.
#[derive(Debug)]
pub struct PartitionType {
    pub spec_id: i32,
    pub columns: Vec<PartitionColumn>,
}

#[derive(Debug)]
pub struct PartitionColumn {
    pub field: PartitionField,
    /// The type of the partition values. `None` if the transform is unknown, or its source is in no schema.
    pub data_type: Option<DataType>,
    /// The column that is transformed.
    pub source: Option<Field>,
}

/// The partition of a file. Two are equal if their specs and values are, comparing floats by their bits.
#[derive(Clone, Debug)]
pub struct Partition {
    r#type: Arc<PartitionType>,
    values: Arc<[Scalar]>,
}

impl PartitionType {
    pub(crate) fn new<'a>(spec: &PartitionSpec, find_source: impl Fn(i32) -> Option<&'a Field>) -> Self {
        let columns = spec.fields.iter().map(|field| {
            let source = field.source_id.and_then(&find_source);
            let data_type = field.transform.result_type(source.map(Field::data_type));
            PartitionColumn { field: field.clone(), data_type, source: source.cloned() }
        });
        Self { spec_id: spec.id, columns: columns.collect() }
    }

    /// Format 1 removes a partition field by making it `void`.
    pub fn is_unpartitioned(&self) -> bool {
        self.columns.iter().all(|column| column.field.transform == Transform::Void)
    }
}

impl PartitionColumn {
    pub(crate) fn holds_uuids(&self) -> bool {
        self.field.transform == Transform::Identity && self.source.as_ref().and_then(extension_name) == Some(UUID)
    }

    /// Takes ownership of a value from a manifest, and checks it: a scan may return it as a column.
    pub(crate) fn scalar(&self, value: Option<Value<'_>>) -> Result<Scalar> {
        let Some(value) = value else { return Ok(Scalar::Null) };
        let Some(data_type) = self.data_type.as_ref().filter(|data_type| !fits(value, data_type)) else {
            return Ok(value.into());
        };
        let is_identity = self.field.transform == Transform::Identity;
        if matches!(value, Value::Int(_)) && transform_out_of_range(is_identity, data_type) {
            return Ok(value.into());
        }
        // Avro's own `uuid` type is text, and some writers use it.
        let uuid = match value {
            Value::Bytes(text) if self.holds_uuids() => parse_scalar(&String::from_utf8_lossy(text), data_type),
            _ => None,
        };
        uuid.ok_or_else(|| error!(Corrupt, "a value of the partition field {} is not a {data_type}", self.field.name))
    }
}

impl Partition {
    pub(crate) fn new(r#type: Arc<PartitionType>, values: Arc<[Scalar]>) -> Self {
        Self { r#type, values }
    }

    pub fn partition_type(&self) -> &PartitionType {
        &self.r#type
    }

    pub fn spec_id(&self) -> i32 {
        self.r#type.spec_id
    }

    pub fn values(&self) -> &[Scalar] {
        &self.values
    }

    pub fn iter(&self) -> impl Iterator<Item = (&PartitionColumn, &Scalar)> {
        self.r#type.columns.iter().zip(self.values())
    }

    /// Whether this is `other`, or is what another spec makes of it: the same values, and null for those that it lacks.
    pub(crate) fn could_be(&self, other: &Self) -> bool {
        let agrees = |(column, value): (&PartitionColumn, &Scalar)| {
            value.is_null() || other.iter().any(|(its, same)| its.field.id == column.field.id && same == value)
        };
        if self.spec_id() == other.spec_id() { self == other } else { self.iter().all(agrees) }
    }

    /// What every row holds in this column, if the partition is by its identity.
    pub fn identity_value(&self, source_id: i32) -> Option<&Scalar> {
        let is_identity =
            |field: &PartitionField| field.transform == Transform::Identity && field.source_id == Some(source_id);
        self.iter().find(|(column, _)| is_identity(&column.field)).map(|(_, value)| value)
    }
}

impl PartialEq for Partition {
    fn eq(&self, other: &Self) -> bool {
        (self.spec_id(), self.values()) == (other.spec_id(), other.values())
    }
}

impl Eq for Partition {}

impl Hash for Partition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.spec_id(), self.values()).hash(state);
    }
}

/// As `name=literal, name=literal`.
impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (column, value)) in self.iter().enumerate() {
            let separator = if position == 0 { "" } else { ", " };
            let as_stored = match value {
                Scalar::Float(_) => DataType::Float64,
                Scalar::Bytes(_) => DataType::Binary,
                _ => DataType::Int64,
            };
            let literal = value.display(column.data_type.as_ref().unwrap_or(&as_stored));
            write!(f, "{separator}{}={literal}", column.field.name)?;
        }
        Ok(())
    }
}
