//! A scan that is ready to run.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use icesift_error::Result;
use icesift_expr::Column;

use crate::batches::Batches;
use crate::bound_scan::BoundScan;
use crate::planner::{Purpose, ScanPlanner};
use crate::sink::Count;
use crate::stream::{Consumer, count_rows};
use crate::task::FileTask;

/// A filter and columns, bound to one snapshot. Each method runs it anew, and clones are cheap.
///
/// Unless it is [ordered](crate::ScanBuilder::order_by) or [shuffled](Self::shuffle), rows come in plan order. Each order
/// is the same on every run and for any number of threads.
#[derive(Clone)]
pub struct Scan(pub(crate) Arc<BoundScan>);

impl Scan {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.0.projection.schema.clone()
    }

    /// The snapshot that it reads, or at which its changes end. It is `None` for an empty table or plain files.
    pub fn snapshot_id(&self) -> Option<i64> {
        self.0.source.snapshot_id()
    }

    /// Streams the rows, reading ahead within the memory budget. Work starts with the first `next`.
    pub fn batches(&self) -> Batches {
        Batches::of_rows(&self.0, self.0.new_run(), Consumer::Streams)
    }

    /// [`batches`](Self::batches) without its first `offset` rows, to go on where an earlier stream stopped. Row groups
    /// before that are only counted, which reads none of them unless a filter or an equality delete must be tested.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().build()?.shuffle(7, None)?;
    /// assert_eq!(scan.batches_from(scan.count()? - 2).next().unwrap()?.num_rows(), 2);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn batches_from(&self, offset: u64) -> Batches {
        Batches::from_row(&self.0, self.0.new_run(), Consumer::Streams, offset)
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
        count_rows(Batches::new(&self.0, self.0.new_run(), Count::new(), Consumer::Collects))
    }

    /// The files that may hold a matching row, each with what is left of the filter for it.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("day = '2024-01-03'").build()?;
    /// assert!(scan.plan_files()?.iter().all(|task| task.residual().to_string() == "true"));
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn plan_files(&self) -> Result<Vec<FileTask>> {
        Ok(self.tasks(Purpose::Reading, &[])?.into_iter().map(FileTask).collect())
    }

    pub(crate) fn tasks(&self, purpose: Purpose, fact_columns: &[Column]) -> Result<Vec<icesift_table::FileTask>> {
        ScanPlanner::start(&self.0, &self.0.new_run(), purpose, fact_columns)?.tasks()
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = self.0.projection.schema.fields().iter().map(|field| field.name()).collect();
        f.debug_struct("Scan").field("filter", &self.0.filter).field("columns", &columns).finish_non_exhaustive()
    }
}
