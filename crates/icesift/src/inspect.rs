//! The metadata tables: a table's snapshots, history, refs, manifests, files and partitions, as rows.

use std::fmt;
use std::iter::{self, FusedIterator};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use icesift_error::{Result, Warning, bail};
use icesift_table::{Inventory, Manifest, ManifestFile, PartitionTotals, Version};
use tracing::debug_span;

use crate::builder::ScanBuilder;
use crate::run::Run;
use crate::scheduler::{Job, Pipeline, Weight};
use crate::source::Origin;
use crate::table::Table;

/// Reads what an Iceberg table records about itself. Each method gives the columns that PyIceberg's does.
///
/// A `snapshot_id` of `None` stands for the current snapshot. No data file is read.
#[derive(Clone)]
#[must_use]
pub struct Inspect {
    table: Table,
    /// Of no columns. Manifests are read with its threads, budget and listeners.
    scan: ScanBuilder,
}

/// The rows of one metadata table, in batches. It ends after an error, and dropping it stops the work.
pub struct MetadataTable {
    schema: SchemaRef,
    /// `None` once it has ended.
    batches: Option<Box<dyn Iterator<Item = Result<RecordBatch>> + Send>>,
}

impl Table {
    /// The table's snapshots, history, branches and tags, manifests, files and partitions, as rows.
    ///
    /// ```
    /// use icesift::arrow::array::AsArray;
    /// use icesift::arrow::datatypes::Int64Type;
    ///
    /// let table = icesift::Table::open("../../examples/trips")?;
    /// let mut rows = 0;
    /// for batch in table.inspect().files(None)? {
    ///     rows += batch?["record_count"].as_primitive::<Int64Type>().values().iter().sum::<i64>();
    /// }
    /// assert_eq!(rows, 240);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn inspect(&self) -> Inspect {
        Inspect { table: self.clone(), scan: self.scan().select([""; 0]) }
    }
}

impl Inspect {
    /// As [`ScanBuilder::on_warning`].
    pub fn on_warning(self, listener: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        Self { scan: self.scan.on_warning(listener), ..self }
    }

    /// As [`ScanBuilder::interrupt_when`].
    pub fn interrupt_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { scan: self.scan.interrupt_when(should_stop), ..self }
    }

    /// A row for each snapshot that has not expired, with its time, operation and summary.
    pub fn snapshots(&self) -> Result<MetadataTable> {
        self.iceberg()?.metadata().snapshots_table().map(MetadataTable::of)
    }

    /// A row for each time that a snapshot became the current one.
    pub fn history(&self) -> Result<MetadataTable> {
        self.iceberg()?.metadata().history_table().map(MetadataTable::of)
    }

    /// A row for each branch and tag.
    pub fn refs(&self) -> Result<MetadataTable> {
        self.iceberg()?.metadata().refs_table().map(MetadataTable::of)
    }

    /// A row for each manifest of a snapshot. This reads its manifest list.
    pub fn manifests(&self, snapshot_id: Option<i64>) -> Result<MetadataTable> {
        self.inventory(snapshot_id)?.1.manifests_table().map(MetadataTable::of)
    }

    /// A row for each data and delete file of a snapshot, with its metrics. The rows stream as manifests are read.
    pub fn files(&self, snapshot_id: Option<i64>) -> Result<MetadataTable> {
        let (run, inventory) = self.inventory(snapshot_id)?;
        let bytes = |batches: &Vec<RecordBatch>| batches.iter().map(RecordBatch::get_array_memory_size).sum();
        let batches = decode_manifests(&run, &inventory, Inventory::decode_files, bytes).flat_map(|decoded| {
            decoded.map_or_else(|error| vec![Err(error)], |batches| batches.into_iter().map(Ok).collect())
        });
        Ok(MetadataTable { schema: inventory.files_schema()?, batches: Some(Box::new(batches)) })
    }

    /// A row for each partition of a snapshot, with its counts of files and rows. This reads all of its manifests.
    pub fn partitions(&self, snapshot_id: Option<i64>) -> Result<MetadataTable> {
        let (run, inventory) = self.inventory(snapshot_id)?;
        let mut totals = PartitionTotals::default();
        for of_manifest in decode_manifests(&run, &inventory, Inventory::decode_partitions, |_| 0) {
            totals.merge(of_manifest?);
        }
        inventory.partitions_table(&totals).map(MetadataTable::of)
    }

    fn iceberg(&self) -> Result<&Arc<icesift_table::Table>> {
        match &self.table.origin {
            Origin::Iceberg(table) => Ok(table),
            Origin::Files(_) => {
                bail!(InvalidArgument, "plain files have no metadata tables; only an Iceberg table does")
            }
        }
    }

    fn inventory(&self, snapshot_id: Option<i64>) -> Result<(Arc<Run>, Arc<Inventory>)> {
        let (table, version) = (self.iceberg()?.clone(), snapshot_id.map_or(Version::Current, Version::SnapshotId));
        let run = self.scan.clone().build()?.0.new_run();
        let read = || Inventory::new(table, run.storage.clone(), &version, &run.warnings);
        let inventory = run.settings.interrupt.heard_in(read)?;
        Ok((run, Arc::new(inventory)))
    }
}

/// Decodes the manifests on all threads, and gives the results in order. `bytes` is what one takes while it waits.
fn decode_manifests<T: Send + 'static>(
    run: &Arc<Run>,
    inventory: &Arc<Inventory>,
    decode: fn(&Inventory, &Manifest, &ManifestFile) -> Result<T>,
    bytes: fn(&T) -> usize,
) -> Pipeline<T> {
    let job = |manifest: &Manifest| {
        let (run, inventory, manifest) = (run.clone(), inventory.clone(), manifest.clone());
        Job::sending(move |resources| {
            let _span =
                debug_span!(parent: &run.span, "manifest", path = run.storage.describe(&manifest.path)).entered();
            resources.reserve(manifest.size as usize)?;
            decode(&inventory, &manifest, &inventory.fetch(&manifest, || resources.take_core())?)
        })
    };
    // As in a scan, half of the budget is for reading ahead, and half for what is being fetched.
    let half = (run.memory_budget() / 2).max(1);
    let weigh = move |decoded: &T| {
        let bytes = bytes(decoded);
        Weight { share: bytes as f64 / half as f64, bytes }
    };
    let (jobs, (scheduler, limits)) = (inventory.live_manifests().map(job).collect(), run.scheduler(half));
    Pipeline::start(scheduler, jobs, limits, run.settings.interrupt.clone(), weigh)
}

impl MetadataTable {
    fn of(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: Some(Box::new(iter::once(Ok(batch)))) }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Iterator for MetadataTable {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.batches.as_mut()?.next();
        if !matches!(item, Some(Ok(_))) {
            self.batches = None;
        }
        item
    }
}

impl FusedIterator for MetadataTable {}

impl fmt::Debug for Inspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspect").field("table", &self.table).finish_non_exhaustive()
    }
}

impl fmt::Debug for MetadataTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MetadataTable").finish_non_exhaustive()
    }
}
