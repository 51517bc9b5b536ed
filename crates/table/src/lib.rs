//! Iceberg's side of a scan: from a table's metadata to the files to read, each with its residual and its deletes.
//!
//! 1. [`Table::new`] parses the metadata, and [`Table::resolve`] picks a snapshot and the schema to bind a filter to.
//! 2. [`Planner::new`] reads the manifest list and prunes it by partition summaries. [`Planner::fetch`] gets a manifest.
//! 3. [`Planner::decode_delete_manifest`], for each of [`Planner::delete_manifests`], feeds [`DeleteIndex::new`].
//! 4. [`Planner::decode_data_manifest`], for each of [`Planner::data_manifests`], gives the [`FileTask`]s.
//!
//! Nothing here starts a thread. A [`Planner`] is `Sync`, so the caller may spread steps 3 and 4 over its own.
//!
//! Each parser of untrusted bytes can be called on bytes alone: [`TableMetadata::parse`], [`decode_manifest_list`],
//! [`Planner::decode_data_manifest`], [`Planner::decode_delete_manifest`] and [`decode_deletion_vector`].

mod avro;
mod deletes;
mod history;
mod inspect;
mod manifest;
mod metadata;
mod partition;
mod plan;
mod sync;
mod table;
#[cfg(test)]
mod tests;
mod value;

pub use crate::deletes::{DeleteFile, DeleteIndex, DeleteKind, Deletes, EqualityGroup, decode_deletion_vector};
pub use crate::history::bad_start;
pub use crate::inspect::{Inventory, PartitionTotals};
pub use crate::manifest::{FileFormat, Manifest, ManifestContent, ManifestFile, decode_manifest_list};
pub use crate::metadata::{
    MappedField, PartitionField, PartitionSpec, RefKind, Schema, Snapshot, SnapshotLogEntry, SnapshotRef,
    TableMetadata, find_metadata, is_metadata_file, type_name,
};
pub use crate::partition::{Partition, PartitionColumn, PartitionType, Transform};
pub use crate::plan::{
    CacheCounters, Change, ChangeType, FileTask, Funnel, PlanCounters, PlanOptions, Planner, Slice, StoredTasks,
    Subset, TermCounters, plan_listed_files, position_range, ranked, shares,
};
pub use crate::table::{Table, Version};

/// The field id of the metadata column `_file`.
pub const FILE_ID: i32 = i32::MAX - 1;
/// The field id of the metadata column `_spec_id`.
pub const SPEC_ID_ID: i32 = i32::MAX - 4;
/// The field id of the metadata column `_partition`.
const PARTITION_ID: i32 = i32::MAX - 5;
/// The field id of `file_path` in a position delete file.
pub const DELETE_FILE_PATH_ID: i32 = i32::MAX - 101;
/// The field id of `pos` in a position delete file.
pub const DELETE_POSITION_ID: i32 = i32::MAX - 102;
/// The field id of the metadata column `_change_type`.
pub const CHANGE_TYPE_ID: i32 = i32::MAX - 104;
/// The field id of the metadata column `_change_ordinal`.
pub const CHANGE_ORDINAL_ID: i32 = i32::MAX - 105;
/// The field id of the metadata column `_commit_snapshot_id`.
pub const COMMIT_SNAPSHOT_ID_ID: i32 = i32::MAX - 106;
/// The field id of the metadata column `_row_id`.
pub const ROW_ID_ID: i32 = i32::MAX - 107;
/// The field id of the metadata column `_last_updated_sequence_number`.
pub const LAST_UPDATED_SEQUENCE_NUMBER_ID: i32 = i32::MAX - 108;

/// The specification keeps the highest ids for metadata columns, and the fields of `_partition` have negative ones.
pub fn is_metadata_column(id: i32) -> bool {
    !(0..=i32::MAX - 200).contains(&id)
}
