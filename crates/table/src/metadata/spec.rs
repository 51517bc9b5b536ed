//! Partition specs.

use serde::Deserialize;

use crate::Transform;

/// Format 1 may leave partition field ids out. They then count up from here.
const FIRST_PARTITION_FIELD_ID: i32 = 1000;

/// How the rows of some of the table's files are partitioned.
#[derive(Clone, Debug)]
pub struct PartitionSpec {
    pub id: i32,
    pub fields: Vec<PartitionField>,
}

#[derive(Clone, Debug)]
pub struct PartitionField {
    pub id: i32,
    pub name: String,
    /// The column that is transformed, or `None` if the transform takes several.
    pub source_id: Option<i32>,
    pub transform: Transform,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct RawPartitionField {
    field_id: Option<i32>,
    name: String,
    source_id: Option<i32>,
    source_ids: Option<Vec<i32>>,
    transform: String,
}

impl PartitionSpec {
    pub(super) fn new(id: i32, fields: Vec<RawPartitionField>) -> Self {
        let fields = fields.into_iter().zip(FIRST_PARTITION_FIELD_ID..).map(|(field, next_id)| PartitionField {
            id: field.field_id.unwrap_or(next_id),
            name: field.name,
            source_id: match field.source_ids.as_deref() {
                None | Some([]) => field.source_id,
                Some(&[only]) => Some(only),
                Some(_) => None,
            },
            transform: Transform::parse(&field.transform),
        });
        Self { id, fields: fields.collect() }
    }
}
