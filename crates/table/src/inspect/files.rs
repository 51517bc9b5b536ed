//! `files`: the live entries of a snapshot's manifests.

use std::mem;
use std::sync::Arc;

use arrow::array::{BinaryArray, ListArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type, SchemaRef};
use icesift_error::Result;

use super::arrays::{batch_of, dictionary, int8s, ints, longs, optional, required, strings};
use super::inventory::Inventory;
use super::metrics::MetricsBuilder;
use super::partition_struct::partition_struct;
use crate::manifest::{Entry, RecordedFile};
use crate::{Manifest, ManifestFile, Partition};

const MAX_BATCH_ROWS: usize = 8192;
/// No entry is larger than a block's 1 GiB, so a batch that ends at this size keeps within Arrow's 32-bit offsets.
const MAX_BATCH_BYTES: usize = 8 << 20;

/// The files of one batch.
#[derive(Default)]
struct FilesBuilder {
    files: Vec<RecordedFile>,
    partitions: Vec<Partition>,
    metrics: MetricsBuilder,
    bytes: usize,
}

impl Inventory {
    pub fn files_schema(&self) -> Result<SchemaRef> {
        Ok(FilesBuilder::default().finish(self)?.schema())
    }

    /// A row for each live file of one manifest.
    pub fn decode_files(&self, manifest: &Manifest, file: &ManifestFile) -> Result<Vec<RecordBatch>> {
        let (mut batches, mut builder) = (Vec::new(), FilesBuilder::default());
        self.for_each_file(manifest, file, |entry, partition| {
            if builder.is_full() {
                batches.push(mem::take(&mut builder).finish(self)?);
            }
            builder.append(entry, partition)
        })?;
        if !builder.files.is_empty() {
            batches.push(builder.finish(self)?);
        }
        Ok(batches)
    }
}

impl FilesBuilder {
    fn append(&mut self, entry: &Entry<'_>, partition: Partition) -> Result<()> {
        let file = entry.recorded()?;
        self.bytes += file.heap_bytes() + self.metrics.append(entry)?;
        self.files.push(file);
        self.partitions.push(partition);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.files.len() >= MAX_BATCH_ROWS || self.bytes >= MAX_BATCH_BYTES
    }

    fn finish(self, inventory: &Inventory) -> Result<RecordBatch> {
        let (files, metrics) = (|| self.files.iter(), self.metrics.finish());
        let split_offsets = files().map(|it| Some(it.split_offsets.as_ref()?.iter().copied()));
        let equality_ids = files().map(|it| Some(it.equality_ids.as_ref()?.iter().copied()));
        let mut columns = vec![
            required("content", int8s(files().map(|it| it.content as i8))),
            required("file_path", strings(files().map(|it| Some(&it.path)))),
            required("file_format", dictionary(files().map(|it| it.format.as_str()))),
            required("spec_id", ints(self.partitions.iter().map(Partition::spec_id))),
            partition_struct(&inventory.partition_fields, self.partitions.iter())?,
            required("record_count", longs(files().map(|it| it.record_count))),
            required("file_size_in_bytes", longs(files().map(|it| it.size))),
        ];
        columns.extend(metrics.as_recorded());
        columns.extend([
            optional("key_metadata", Arc::new(BinaryArray::from_iter(files().map(|it| it.key_metadata.as_ref())))),
            optional("split_offsets", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(split_offsets))),
            optional("equality_ids", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(equality_ids))),
            optional("sort_order_id", ints(files().map(|it| it.sort_order_id))),
            optional("readable_metrics", metrics.by_column(&inventory.columns)?),
        ]);
        batch_of(columns, self.files.len())
    }
}
