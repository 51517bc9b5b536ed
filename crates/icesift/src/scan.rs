//! A scan that is ready to run.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use icesift_error::Result;

use crate::batches::{Batches, Consumer};
use crate::bound_scan::BoundScan;
use crate::plan::ScanPlan;
use crate::sink::Count;
use crate::task::FileTask;

/// A filter and columns, bound to one snapshot. Each method runs it anew, and clones are cheap.
///
/// Rows come in plan order, which is the same on every run and for any number of threads.
#[derive(Clone)]
pub struct Scan(pub(crate) Arc<BoundScan>);

impl Scan {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.0.projection.schema.clone()
    }

    /// The snapshot that it reads, or `None` for an empty table or plain files.
    pub fn snapshot_id(&self) -> Option<i64> {
        self.0.source.snapshot_id()
    }

    /// Streams the rows, reading ahead within the memory budget. Work starts with the first `next`.
    pub fn batches(&self) -> Batches {
        Batches::of_rows(&self.0, self.0.new_run(), Consumer::Streams)
    }

    /// All the rows at once. This is quicker than collecting [`batches`](Self::batches), as no thread waits its turn.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().select(["fare"]).limit(3).build()?;
    /// assert_eq!(scan.collect()?.iter().map(|batch| batch.num_rows()).sum::<usize>(), 3);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn collect(&self) -> Result<Vec<RecordBatch>> {
        Batches::of_rows(&self.0, self.0.new_run(), Consumer::Collects).collect()
    }

    /// The number of rows. It opens no data file of which the manifests say that every row matches.
    ///
    /// ```
    /// let table = icesift::Table::open("../../examples/trips")?;
    /// let count = |filter: &str| table.scan().filter(filter).build()?.count();
    /// assert_eq!(count("day < '2024-01-03'")? + count("day >= '2024-01-03'")?, count("true")?);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn count(&self) -> Result<u64> {
        Batches::new(&self.0, self.0.new_run(), Count::new(), Consumer::Collects).count_rows()
    }

    /// The files that may hold a matching row, each with what is left of the filter for it.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("day = '2024-01-03'").build()?;
    /// assert!(scan.plan_files()?.iter().all(|task| task.residual().to_string() == "true"));
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn plan_files(&self) -> Result<Vec<FileTask>> {
        Ok(self.tasks()?.into_iter().map(FileTask).collect())
    }

    pub(crate) fn tasks(&self) -> Result<Vec<icesift_table::FileTask>> {
        ScanPlan::start(&self.0, &self.0.new_run(), false)?.tasks()
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = self.0.projection.schema.fields().iter().map(|field| field.name()).collect();
        f.debug_struct("Scan").field("filter", &self.0.filter).field("columns", &columns).finish_non_exhaustive()
    }
}
