//! The entries of a manifest. An entry borrows its block, and decodes a field only when asked for it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use icesift_error::{Result, bail};
use icesift_expr::{Scalar, Value};
use icesift_faults::counts::Counts;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::slots::EntrySlots;
use super::{Manifest, View, count, required, text};
use crate::avro::{Container, Record};
use crate::value::from_datum;
use crate::{Partition, PartitionType};

const EXISTING: i64 = 0;
const ADDED: i64 = 1;
const DELETED: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileFormat {
    Parquet,
    Orc,
    Avro,
    Puffin,
    Vortex,
    Unknown,
}

impl FileFormat {
    const NAMES: [(Self, &str); 5] = [
        (Self::Parquet, "Parquet"),
        (Self::Orc, "ORC"),
        (Self::Avro, "Avro"),
        (Self::Puffin, "Puffin"),
        (Self::Vortex, "Vortex"),
    ];

    /// That of a file that no manifest lists. A URL may go on with a query.
    pub fn of_plain_file(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        if path.ends_with(".vortex") || path.contains(".vortex?") { Self::Vortex } else { Self::Parquet }
    }

    fn named(text: &[u8]) -> Self {
        let known = Self::NAMES.iter().find(|(_, name)| text.eq_ignore_ascii_case(name.as_bytes()));
        known.map_or(Self::Unknown, |(format, _)| *format)
    }
}

impl fmt::Display for FileFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES.iter().find(|(format, _)| format == self).map_or("unknown", |(_, name)| name))
    }
}

/// Numbered as in a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryContent {
    Data = 0,
    PositionDeletes = 1,
    EqualityDeletes = 2,
}

/// A file that is part of the snapshot.
pub(crate) struct Entry<'a> {
    pub(super) record: Record<'a>,
    pub(super) slots: &'a EntrySlots,
    pub(super) partition_type: &'a Arc<PartitionType>,
    is_record_count_doubted: bool,
    pub content: EntryContent,
    pub sequence_number: i64,
    /// The snapshot that added the file.
    pub added_by: Option<i64>,
    pub first_row_id: Option<i64>,
}

/// What the entries of a manifest add up to.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub live: Counts,
    /// Those that are not merely carried over from earlier commits.
    pub added: Counts,
}

/// Visits the entries of the manifest's view, with what they inherit from the list filled in, and counts the live ones.
pub(crate) fn for_each_entry(
    container: &Container<'_>,
    manifest: &Manifest,
    partition_type: &Arc<PartitionType>,
    mut visit: impl FnMut(&Entry<'_>) -> Result<()>,
) -> Result<Found> {
    let slots = &EntrySlots::new(container.root(), partition_type)?;
    let mut next_row_id = manifest.first_row_id;
    let (mut live, mut added) = (Counts::ZERO, Counts::ZERO);
    let is_record_count_doubted = manifest.are_record_counts_doubted;
    container.for_each(|record| {
        let status = required(record.long(slots.status), "status")?;
        // That of a deleted file is the snapshot that deleted it.
        let snapshot_id = record.long(slots.snapshot_id).or(manifest.added_snapshot_id);
        // It goes by the manifest, as PyIceberg has left the id of the adding snapshot in such entries.
        let is_restored = |id| manifest.view == View::Before(id);
        if status == DELETED && !manifest.added_snapshot_id.or(snapshot_id).is_some_and(is_restored) {
            return Ok(());
        }
        let sequence_number = match (status, record.long(slots.sequence_number)) {
            (ADDED | EXISTING | DELETED, Some(own)) => own,
            (ADDED, None) => manifest.sequence_number,
            (EXISTING | DELETED, None) => required((manifest.sequence_number == 0).then_some(0), "sequence_number")?,
            (other, _) => bail!(Corrupt, "an entry has the unknown status {other}"),
        };
        let content = match record.long(slots.content) {
            None | Some(0) => EntryContent::Data,
            Some(1) => EntryContent::PositionDeletes,
            Some(2) => EntryContent::EqualityDeletes,
            Some(other) => bail!(Corrupt, "an entry has the unknown content {other}"),
        };
        let (mut first_row_id, is_added) = (next_row_id.and(record.long(slots.first_row_id)), status == ADDED);
        if status != DELETED {
            if let Some(next) = next_row_id.as_mut().filter(|_| first_row_id.is_none()) {
                let rows = record.long(slots.record_count).unwrap_or(0);
                first_row_id = Some(std::mem::replace(next, next.saturating_add(rows)));
            }
            let own = Counts { files: Some(1), rows: count(record.long(slots.record_count)) };
            (live, added) = (live.plus(own), if is_added { added.plus(own) } else { added });
        }
        let is_added_by = |id| -> Result<bool> { Ok(is_added && required(snapshot_id, "snapshot_id")? == id) };
        match manifest.view {
            View::AddedBy(id) if !is_added_by(id)? => return Ok(()),
            View::Before(id) if is_added_by(id)? => return Ok(()),
            _ => {}
        }
        visit(&Entry {
            record,
            slots,
            partition_type,
            is_record_count_doubted,
            content,
            sequence_number,
            added_by: snapshot_id.filter(|_| status != DELETED),
            first_row_id,
        })
    })?;
    Ok(Found { live, added })
}

impl<'a> Entry<'a> {
    pub fn path(&self) -> Result<&'a str> {
        text(self.path_bytes(), "file_path")
    }

    pub fn path_bytes(&self) -> Option<&'a [u8]> {
        self.record.bytes(self.slots.path)
    }

    pub fn format(&self) -> Result<FileFormat> {
        required(self.record.bytes(self.slots.format), "file_format").map(FileFormat::named)
    }

    /// The record count, if it can be believed.
    pub fn rows(&self) -> Option<u64> {
        count(self.record.long(self.slots.record_count)).filter(|_| !self.is_record_count_doubted)
    }

    pub fn record_count(&self) -> u64 {
        count(self.record.long(self.slots.record_count)).unwrap_or(0)
    }

    pub fn size(&self) -> u64 {
        count(self.record.long(self.slots.size)).unwrap_or(0)
    }

    pub fn is_encrypted(&self) -> bool {
        self.record.bytes(self.slots.key_metadata).is_some_and(|key| !key.is_empty())
    }

    /// The value of the spec's field at this position, where `None` is null.
    #[inline]
    pub fn partition_value(&self, position: usize) -> Option<Value<'a>> {
        let data_type = self.partition_type.columns[position].data_type.as_ref();
        from_datum(self.record.get(self.slots.partition[position]), &self.record, data_type)
    }

    /// Neighbours are often in one partition, and then share it through `previous`.
    pub fn partition(&self, previous: &mut Option<Partition>) -> Result<Partition> {
        let is_same = |partition: &&Partition| {
            partition.values().iter().enumerate().all(|(position, scalar)| {
                match (scalar.value(), self.partition_value(position)) {
                    (Some(Value::Float(a)), Some(Value::Float(b))) => a.to_bits() == b.to_bits(),
                    (a, b) => a == b,
                }
            })
        };
        if let Some(same) = previous.as_ref().filter(is_same) {
            return Ok(same.clone());
        }
        let mut values: SmallVec<[Scalar; 4]> = SmallVec::new();
        for (position, column) in self.partition_type.columns.iter().enumerate() {
            values.push(column.scalar(self.partition_value(position))?);
        }
        Ok(previous.insert(Partition::new(self.partition_type.clone(), values[..].into())).clone())
    }

    /// Sorted and distinct.
    pub fn equality_ids(&self) -> Result<Vec<i32>> {
        let mut ids = Vec::new();
        if let Some(array) = &self.slots.equality_ids {
            self.record
                .for_each_item(array, |id| ids.push(id.long(array.item.slot()).and_then(|id| id.try_into().ok())))?;
        }
        ids.sort_unstable();
        ids.dedup();
        required(ids.into_iter().collect::<Option<Vec<_>>>().filter(|ids| !ids.is_empty()), "equality_ids")
    }

    pub fn referenced_data_file(&self) -> Result<Option<&'a str>> {
        let bytes = self.record.bytes(self.slots.referenced_data_file);
        bytes.map(|bytes| text(Some(bytes), "referenced_data_file")).transpose()
    }

    /// Where a deletion vector lies in its file.
    pub fn content_range(&self) -> Result<Range<u64>> {
        let start = required(count(self.record.long(self.slots.content_offset)), "content_offset")?;
        Ok(start..start + required(count(self.record.long(self.slots.content_size)), "content_size_in_bytes")?)
    }

    pub(super) fn row_groups(&self) -> Option<usize> {
        let mut groups = 0;
        self.record.for_each_item(self.slots.split_offsets.as_ref()?, |_| groups += 1).ok().map(|()| groups)
    }
}
