//! Manifest lists.

use icesift_error::{Result, bail};
use icesift_expr::May;

use super::{count, required, text};
use crate::PartitionColumn;
use crate::avro::{Array, Container, Record, Schemas};
use crate::value::from_bound;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ManifestContent {
    #[default]
    Data,
    Deletes,
}

/// What a manifest list says about one manifest.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub path: String,
    /// As recorded, which some writers get wrong.
    pub size: u32,
    pub content: ManifestContent,
    /// `None` where a snapshot lists its manifests itself. The manifest's header then tells.
    pub spec_id: Option<i32>,
    pub sequence_number: i64,
    /// The files that are added or existing, if they were counted.
    pub live_files: Option<u64>,
    pub live_rows: Option<u64>,
    pub first_row_id: Option<i64>,
    pub encrypted: bool,
    pub(crate) added_snapshot_id: Option<i64>,
    /// If set, the files that this snapshot did not add are passed over.
    pub(crate) only_added_by: Option<i64>,
    /// One for each partition field, or none.
    pub(crate) summaries: Vec<FieldSummary>,
}

/// The values that one partition field has in a manifest.
#[derive(Clone, Debug)]
pub(crate) struct FieldSummary {
    contains_null: Option<bool>,
    contains_nan: Option<bool>,
    lower: Option<Box<[u8]>>,
    upper: Option<Box<[u8]>>,
}

impl FieldSummary {
    pub fn may(&self, column: &PartitionColumn) -> May<'_> {
        let Some(data_type) = &column.data_type else { return May::ANYTHING };
        let null = self.contains_null != Some(false);
        let nan = data_type.is_floating() && self.contains_nan != Some(false);
        let bounds = match (self.lower.as_deref(), self.upper.as_deref()) {
            (None, None) if self.contains_null == Some(true) || nan && self.contains_nan == Some(true) => {
                May::only(None)
            }
            // No bounds means nothing but nulls and NaNs. If it admits to neither, the summary is of no use.
            (None, None) => return May::ANYTHING,
            // Java orders UUIDs as two signed longs, so only a single value is sure.
            (lower, upper) if column.holds_uuids() && lower != upper => May::ANYTHING,
            (lower, upper) => {
                let [lower, upper] = [lower, upper].map(|bound| from_bound(bound?, data_type));
                May::between(lower, upper)
            }
        };
        May { null, nan, ..bounds }
    }
}

/// Decodes a whole manifest list.
pub fn decode_manifest_list(file: &[u8]) -> Result<Vec<Manifest>> {
    let container = Container::open(file, &Schemas::default())?;
    let slot = |id, name| container.root().slot_of(id, name);
    let path = slot(500, "manifest_path");
    let size = slot(501, "manifest_length");
    let spec_id = slot(502, "partition_spec_id");
    let added_snapshot_id = slot(503, "added_snapshot_id");
    let content = slot(517, "content");
    let sequence_number = slot(515, "sequence_number");
    let files = [slot(504, "added_files_count"), slot(505, "existing_files_count")];
    let rows = [slot(512, "added_rows_count"), slot(513, "existing_rows_count")];
    let key_metadata = slot(519, "key_metadata");
    let first_row_id = slot(520, "first_row_id");
    let partitions = container.root().array_of(507, "partitions");

    let mut manifests = Vec::new();
    container.for_each(|record| {
        let live = |[added, existing]: [_; 2]| Some(count(record.long(added))? + count(record.long(existing))?);
        manifests.push(Manifest {
            path: text(record.bytes(path), "manifest_path")?.to_owned(),
            size: record.long(size).and_then(|size| size.try_into().ok()).unwrap_or(0),
            content: match record.long(content) {
                None | Some(0) => ManifestContent::Data,
                Some(1) => ManifestContent::Deletes,
                Some(other) => bail!(Corrupt, "a manifest has the unknown content {other}"),
            },
            spec_id: Some(required(record.long(spec_id).and_then(|id| id.try_into().ok()), "partition_spec_id")?),
            sequence_number: record.long(sequence_number).unwrap_or(0),
            live_files: live(files),
            live_rows: live(rows),
            first_row_id: record.long(first_row_id),
            encrypted: record.bytes(key_metadata).is_some_and(|key| !key.is_empty()),
            added_snapshot_id: record.long(added_snapshot_id),
            only_added_by: None,
            summaries: partitions.as_ref().map_or(Ok(Vec::new()), |array| summaries(record, array))?,
        });
        Ok(())
    })?;
    Ok(manifests)
}

fn summaries(manifest: Record<'_>, partitions: &Array) -> Result<Vec<FieldSummary>> {
    let slot = |id, name| partitions.item.slot_of(id, name);
    let (contains_null, contains_nan) = (slot(509, "contains_null"), slot(518, "contains_nan"));
    let (lower, upper) = (slot(510, "lower_bound"), slot(511, "upper_bound"));
    let mut summaries = Vec::new();
    manifest.for_each_item(partitions, |summary| {
        summaries.push(FieldSummary {
            contains_null: summary.long(contains_null).map(|flag| flag != 0),
            contains_nan: summary.long(contains_nan).map(|flag| flag != 0),
            lower: summary.bytes(lower).map(Box::from),
            upper: summary.bytes(upper).map(Box::from),
        });
    })?;
    Ok(summaries)
}
