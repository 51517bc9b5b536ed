//! `partitions`: the live entries of a snapshot's manifests, summed up by partition.

use arrow::array::RecordBatch;
use foldhash::HashMap;
use icesift_error::Result;
use icesift_expr::Field;

use super::arrays::{batch_of, ints, longs, optional, required, timestamps};
use super::inventory::Inventory;
use super::partition_struct::partition_struct;
use crate::manifest::EntryContent::{self, Data, EqualityDeletes, PositionDeletes};
use crate::partition::member_id;
use crate::{Manifest, ManifestFile, Partition, PartitionType};

/// What the files of each partition add up to, in the order in which the partitions first appear.
#[derive(Default)]
pub struct PartitionTotals {
    rows: Vec<(Partition, Totals)>,
    positions: HashMap<Partition, usize>,
}

#[derive(Default)]
struct Totals {
    /// For each [`EntryContent`].
    by_content: [Sums; 3],
    /// The latest commit that added one of the files, unless all those have expired.
    last_update: Option<Commit>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    files: i32,
    records: i64,
    bytes: i64,
}

#[derive(Clone, Copy)]
struct Commit {
    snapshot_id: i64,
    timestamp_ms: i64,
}

impl PartitionTotals {
    /// Adds those of a later manifest.
    pub fn merge(&mut self, later: Self) {
        later.rows.into_iter().for_each(|(partition, totals)| self.add(partition, totals));
    }

    fn add(&mut self, partition: Partition, more: Totals) {
        let position = *self.positions.entry(partition.clone()).or_insert(self.rows.len());
        let Some((_, totals)) = self.rows.get_mut(position) else { return self.rows.push((partition, more)) };
        for (sums, more) in totals.by_content.iter_mut().zip(more.by_content) {
            sums.files = sums.files.saturating_add(more.files);
            sums.records = sums.records.saturating_add(more.records);
            sums.bytes = sums.bytes.saturating_add(more.bytes);
        }
        if more.last_update.map(|it| it.timestamp_ms) > totals.last_update.map(|it| it.timestamp_ms) {
            totals.last_update = more.last_update;
        }
    }
}

impl Inventory {
    /// Sums up the live files of one manifest.
    pub fn decode_partitions(&self, manifest: &Manifest, file: &ManifestFile) -> Result<PartitionTotals> {
        let mut partitions = PartitionTotals::default();
        self.for_each_file(manifest, file, |entry, partition| {
            let commit =
                |snapshot_id| Some(Commit { snapshot_id, timestamp_ms: *self.commit_times.get(&snapshot_id)? });
            let mut totals = Totals { last_update: entry.added_by(manifest).and_then(commit), ..Totals::default() };
            let (records, bytes) = entry.recorded_rows_and_size();
            totals.by_content[entry.content as usize] = Sums { files: 1, records, bytes };
            partitions.add(partition, totals);
            Ok(())
        })?;
        Ok(partitions)
    }

    /// A row for each partition. The columns `partition` and `spec_id` are left out if no spec in use has a field.
    pub fn partitions_table(&self, PartitionTotals { rows, .. }: &PartitionTotals) -> Result<RecordBatch> {
        let (members, partitions) = (self.partition_fields_in_use(), rows.iter().map(|(partition, _)| partition));
        let mut columns = Vec::new();
        if !members.is_empty() {
            columns.push(partition_struct(&members, partitions.clone())?);
            columns.push(required("spec_id", ints(partitions.map(Partition::spec_id))));
        }
        let sums = |content: EntryContent| rows.iter().map(move |(_, totals)| totals.by_content[content as usize]);
        let updates = || rows.iter().map(|(_, totals)| totals.last_update);
        columns.extend([
            required("record_count", longs(sums(Data).map(|it| it.records))),
            required("file_count", ints(sums(Data).map(|it| it.files))),
            required("total_data_file_size_in_bytes", longs(sums(Data).map(|it| it.bytes))),
            required("position_delete_record_count", longs(sums(PositionDeletes).map(|it| it.records))),
            required("position_delete_file_count", ints(sums(PositionDeletes).map(|it| it.files))),
            required("equality_delete_record_count", longs(sums(EqualityDeletes).map(|it| it.records))),
            required("equality_delete_file_count", ints(sums(EqualityDeletes).map(|it| it.files))),
            optional("last_updated_at", timestamps(updates().map(|it| Some(it?.timestamp_ms)))),
            optional("last_updated_snapshot_id", longs(updates().map(|it| Some(it?.snapshot_id)))),
        ]);
        batch_of(columns, rows.len())
    }

    /// The fields of the specs that the snapshot's manifests have. If it has none, those of all the specs.
    fn partition_fields_in_use(&self) -> Vec<Field> {
        let is_in_use = |spec: &&PartitionType| {
            self.manifests.is_empty() || self.manifests.iter().any(|it| it.spec_id.is_none_or(|id| id == spec.spec_id))
        };
        let specs = self.partition_types.iter().map(AsRef::as_ref).filter(is_in_use);
        let ids: Vec<_> = specs.flat_map(|spec| &spec.columns).map(|column| member_id(column.field.id)).collect();
        self.partition_fields.iter().filter(|member| ids.contains(&member.id)).cloned().collect()
    }
}
