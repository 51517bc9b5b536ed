//! The metadata column `_partition`: one struct with the partition fields of all of a table's specs.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField};
use foldhash::HashSet;
use icesift_expr::{Field, Scalar};

use super::{Partition, PartitionColumn, PartitionType, Transform};
use crate::PARTITION_ID;
use crate::value::fits;

/// The id of a partition field within `_partition`. Its own could be a column's too.
pub(crate) fn member_id(partition_field_id: i32) -> i32 {
    partition_field_id | i32::MIN
}

/// The fields come in the order of their ids, under their latest names. One whose type is unknown is left out.
pub(crate) fn partition_column(oldest_first: impl Iterator<Item = PartitionType>) -> Field {
    let mut by_id = BTreeMap::<i32, Field>::new();
    for column in oldest_first.flat_map(|partition_type| partition_type.columns) {
        // Format 1 removes a field by making it void, and the older files still have its values.
        if column.field.transform != Transform::Void || !by_id.contains_key(&column.field.id) {
            by_id.extend(column.to_member().map(|member| (column.field.id, member)));
        }
    }
    // A name may have been given to a new field after an older one was removed.
    let mut names = HashSet::default();
    for (id, member) in by_id.iter_mut().rev() {
        if !names.insert(member.name().to_owned()) {
            member.arrow = Arc::new((*member.arrow).clone().with_name(format!("{}_{id}", member.name())));
        }
    }
    let children: Arc<[Field]> = by_id.into_values().collect();
    let data_type = match children.is_empty() {
        true => DataType::Null,
        false => DataType::Struct(children.iter().map(|child| child.arrow.clone()).collect()),
    };
    let default = if children.is_empty() { Scalar::Null } else { Scalar::Nested(Arc::default()) };
    Field { id: PARTITION_ID, arrow: Arc::new(ArrowField::new("_partition", data_type, true)), children, default }
}

impl PartitionColumn {
    /// The field that holds its values. An identity keeps its column's extension type, such as UUID.
    pub fn to_arrow(&self, data_type: DataType) -> ArrowField {
        let source = self.source.as_ref().filter(|source| *source.data_type() == data_type);
        let mut metadata = source.map(|source| source.arrow.metadata().clone()).unwrap_or_default();
        metadata.remove("PARQUET:field_id");
        ArrowField::new(&self.field.name, data_type, true).with_metadata(metadata)
    }

    fn to_member(&self) -> Option<Field> {
        let arrow = Arc::new(self.to_arrow(self.data_type.clone()?));
        Some(Field { id: member_id(self.field.id), arrow, children: Arc::default(), default: Scalar::Null })
    }
}

impl Partition {
    /// What every row holds in this field of `_partition`, unless the partition's spec lacks it.
    pub fn member_value(&self, member: &Field) -> Option<&Scalar> {
        let (_, value) = self.iter().find(|(column, _)| member_id(column.field.id) == member.id)?;
        fits(value.value()?, member.data_type()).then_some(value)
    }
}
