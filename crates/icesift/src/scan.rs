//! A scan that is ready to run.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use icesift_error::{Result, WarningListener};
use icesift_expr::{Expr, Field};
use icesift_table::{Snapshot, Version};

use crate::columns::Projection;
use crate::files::FolderFilter;
use crate::pipeline::Interrupt;
use crate::run::Run;
use crate::shard::Portion;
use crate::table::Origin;
use crate::{Batches, Explanation, FileTask, planning};

/// A filter and columns, bound to one snapshot. Each method runs it anew, and clones are cheap.
///
/// Rows come in plan order, which is the same on every run and for any number of threads.
#[derive(Clone)]
pub struct Scan(pub(crate) Arc<Bound>);

#[derive(Clone)]
pub(crate) struct Bound {
    pub origin: Origin,
    pub version: Version,
    /// For an incremental scan, the snapshots whose new files it reads.
    pub appends: Option<Arc<[Snapshot]>>,
    pub portion: Portion,
    /// The table's columns and the metadata columns.
    pub fields: Arc<[Field]>,
    pub filter: Expr,
    /// For plain files, which may not have the types that the filter was bound to.
    pub folder_filter: Option<FolderFilter>,
    /// For `explain`.
    pub filter_notes: Vec<String>,
    pub projection: Projection,
    pub settings: Settings,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub limit: Option<u64>,
    pub residual_cache_size: usize,
    pub threads: usize,
    pub memory_budget: usize,
    pub interrupt: Interrupt,
    pub on_warning: Option<WarningListener>,
}

impl Scan {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.0.projection.schema.clone()
    }

    /// Streams the rows, reading ahead within the memory budget. Work starts with the first `next`.
    pub fn batches(&self) -> Batches {
        Batches::within_budget(Run::new(&self.0, self.0.projection.clone()))
    }

    /// All the rows at once. This is quicker than collecting [`batches`](Self::batches), as no thread waits its turn.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().select(["fare"]).limit(3).build()?;
    /// assert_eq!(scan.collect()?.iter().map(|batch| batch.num_rows()).sum::<usize>(), 3);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn collect(&self) -> Result<Vec<RecordBatch>> {
        Batches::unbounded(Run::new(&self.0, self.0.projection.clone())).collect()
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
        Batches::unbounded(Run::new(&self.0, Projection::nothing())).count_rows()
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
        planning::Plan::start(&Run::new(&self.0, Projection::nothing()), false)?.tasks()
    }

    /// Plans the scan, and reports what each level of the table ruled out.
    pub fn explain(&self) -> Result<Explanation> {
        Explanation::of(&self.0, false)
    }

    /// Like [`explain`](Self::explain), but also runs the scan, to count row groups, pages, rows and time.
    pub fn analyze(&self) -> Result<Explanation> {
        Explanation::of(&self.0, true)
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = self.0.projection.schema.fields().iter().map(|field| field.name()).collect();
        f.debug_struct("Scan").field("filter", &self.0.filter).field("columns", &columns).finish_non_exhaustive()
    }
}
