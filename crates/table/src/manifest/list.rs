//! Manifest lists.

use std::hash::Hash;
use std::ops::RangeBounds;

use icesift_error::{Result, bail};
use icesift_expr::{May, Scalar, Value};
use icesift_faults::bounds::uuids_ordered_as_signed;
use icesift_faults::counts::{Counts, counts_left_at_zero, existing_files_without_rows};
use icesift_faults::partitions::summary_bounds_left_out;
use icesift_storage::FileId;

use super::bounds::Bounds;
use super::{count, required, text};
use crate::avro::{Array, Container, Record, SchemaCache};
use crate::value::{ShortBytes, past_prefix};
use crate::{Partition, PartitionColumn};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ManifestContent {
    #[default]
    Data,
    Deletes,
}

/// Which of a manifest's files it stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum View {
    #[default]
    Live,
    /// Only those that this snapshot added.
    AddedBy(i64),
    /// Those that were live just before this snapshot, which wrote the manifest.
    Before(i64),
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
    pub(crate) added: Counts,
    pub(crate) existing: Counts,
    pub(crate) deleted_files: Option<u64>,
    /// What the summary of the snapshot that added it says, if that had to be looked up.
    pub(crate) added_by_its_commit: Counts,
    /// Other metadata contradicts its entries' record counts, so that only the files themselves can tell.
    pub(crate) are_record_counts_doubted: bool,
    pub first_row_id: Option<i64>,
    pub encrypted: bool,
    pub(crate) added_snapshot_id: Option<i64>,
    pub(crate) view: View,
    /// One for each partition field, or none.
    pub(crate) summaries: Vec<FieldSummary>,
}

impl Manifest {
    pub(crate) fn id(&self) -> FileId<'_> {
        FileId { path: &self.path, size: Some(self.size.into()), added_by: self.added_snapshot_id }
    }

    /// Whether that snapshot wrote it, or the list does not say which did.
    pub(crate) fn may_be_from(&self, snapshot_id: i64) -> bool {
        self.added_snapshot_id.is_none_or(|id| id == snapshot_id)
    }

    /// Equal for two that stand for the same files.
    pub fn identity(&self) -> impl Eq + Hash + use<> {
        (self.path.clone(), self.view)
    }

    /// Whether its summaries allow for a file in this partition. Those of another spec allow for any.
    pub fn may_hold(&self, partition: &Partition) -> bool {
        let allows = |((column, value), summary): ((_, &Scalar), &FieldSummary)| {
            let May { null, nan, range, .. } = summary.may(column);
            match value.value() {
                None => null,
                Some(value) if value.is_nan() => nan,
                Some(value) => range.is_some_and(|(lower, upper)| {
                    (lower.map(Value::key), upper.map(Value::key)).contains(&value.key())
                }),
            }
        };
        self.spec_id != Some(partition.spec_id()) || partition.iter().zip(&self.summaries).all(allows)
    }

    /// Its added and existing files.
    pub(crate) fn recorded(&self) -> Counts {
        self.added.plus(self.existing)
    }

    /// [`recorded`](Self::recorded), as far as the list can be believed.
    pub(crate) fn live(&self) -> Counts {
        let live = self.added.plus(existing_files_without_rows(self.existing));
        if counts_left_at_zero(live, self.deleted_files) { Counts::default() } else { live }
    }

    /// Whether all of its entries are those of deleted files, which it does not stand for.
    pub(crate) fn is_empty(&self) -> bool {
        !matches!(self.view, View::Before(_)) && self.live().files == Some(0) && self.existing.files == Some(0)
    }
}

/// The values that one partition field has in a manifest.
#[derive(Clone, Debug)]
pub(crate) struct FieldSummary {
    contains_null: Option<bool>,
    pub contains_nan: Option<bool>,
    pub lower: Option<Box<[u8]>>,
    pub upper: Option<Box<[u8]>>,
    past_upper: Option<ShortBytes>,
}

impl FieldSummary {
    pub fn may_be_null(&self) -> bool {
        self.contains_null != Some(false)
    }

    pub fn may(&self, column: &PartitionColumn) -> May<'_> {
        let Some(data_type) = &column.data_type else { return May::ANYTHING };
        let (null, nan) = (self.may_be_null(), self.contains_nan != Some(false));
        let (lower, upper) = (self.lower.as_deref(), self.upper.as_deref());
        if summary_bounds_left_out(lower, upper) {
            return May::ANYTHING;
        }
        if column.holds_uuids() && uuids_ordered_as_signed(lower, upper, None) {
            return May { null, ..May::ANYTHING };
        }
        Bounds { lower, upper, past_upper: self.past_upper.as_deref() }.may(data_type, null, nan)
    }
}

/// Decodes a whole manifest list.
pub fn decode_manifest_list(file: &[u8]) -> Result<Vec<Manifest>> {
    let container = Container::open(file, &SchemaCache::default())?;
    let slot = |id, name| container.root().slot_of(id, name);
    let path = slot(500, "manifest_path");
    let size = slot(501, "manifest_length");
    let spec_id = slot(502, "partition_spec_id");
    let added_snapshot_id = slot(503, "added_snapshot_id");
    let content = slot(517, "content");
    let sequence_number = slot(515, "sequence_number");
    let added = [slot(504, "added_files_count"), slot(512, "added_rows_count")];
    let existing = [slot(505, "existing_files_count"), slot(513, "existing_rows_count")];
    let deleted_files = slot(506, "deleted_files_count");
    let key_metadata = slot(519, "key_metadata");
    let first_row_id = slot(520, "first_row_id");
    let partitions = container.root().array_of(507, "partitions");

    let mut manifests = Vec::new();
    container.for_each(|record| {
        let counts =
            |[files, rows]: [_; 2]| Counts { files: count(record.long(files)), rows: count(record.long(rows)) };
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
            added: counts(added),
            existing: counts(existing),
            deleted_files: count(record.long(deleted_files)),
            added_by_its_commit: Counts::default(),
            are_record_counts_doubted: false,
            first_row_id: record.long(first_row_id),
            encrypted: record.bytes(key_metadata).is_some_and(|key| !key.is_empty()),
            added_snapshot_id: record.long(added_snapshot_id),
            view: View::Live,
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
            past_upper: summary.bytes(upper).and_then(past_prefix),
        });
    })?;
    Ok(summaries)
}
