//! From a snapshot and a filter to the files to read, each with what is left of the filter.

mod audit;
mod bounds;
mod cache;
mod constant;
mod counters;
mod doubts;
mod evaluator;
mod listed;
mod manifests;
mod memo;
mod planner;
mod pruner;
mod recorded;
mod share;
mod stored;
mod subset;

use std::sync::Arc;

use icesift_error::Warnings;
use icesift_expr::{Column, Expr, Facts, May};
use icesift_storage::FileId;

pub use self::counters::{CacheCounters, Funnel, PlanCounters, TermCounters};
pub use self::listed::plan_listed_files;
pub use self::planner::Planner;
pub use self::recorded::RecordedFacts;
pub use self::share::shares;
pub use self::stored::StoredTasks;
pub use self::subset::{Change, ChangeType, Slice, Subset, position_range, ranked};
use crate::{Deletes, FileFormat, Partition};

#[derive(Clone)]
pub struct PlanOptions {
    /// How many partitions' residuals to remember. 0 turns the cache off.
    pub residual_cache_size: usize,
    /// Also count what each term of the filter cuts.
    pub explain: bool,
    /// Keep the metrics that cut a task's residual, in [`FileTask::facts`].
    pub keeps_metrics: bool,
    /// Keep all that is known of these columns there too.
    pub fact_columns: Vec<Column>,
    pub warnings: Warnings,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            residual_cache_size: 128,
            explain: false,
            keeps_metrics: false,
            fact_columns: Vec::new(),
            warnings: Warnings::default(),
        }
    }
}

/// A data file that may hold matching rows.
#[derive(Clone, Debug)]
pub struct FileTask {
    /// As the table records it.
    pub path: Arc<str>,
    pub format: FileFormat,
    /// Before deletes.
    pub record_count: u64,
    /// Other metadata contradicts the record count, so that only the file itself can tell.
    pub is_record_count_doubted: bool,
    /// As recorded, which some writers get wrong.
    pub size: u64,
    pub partition: Partition,
    /// The writer may have got the partition wrong, so that it had no part in the residual.
    pub is_partition_doubted: bool,
    /// What is left of the filter for this file's rows. Never false.
    pub residual: Expr,
    /// What the partition alone left of the filter, if the metrics cut that further.
    pub before_metrics: Option<Expr>,
    /// Those that [`PlanOptions`] asked for.
    pub facts: Option<Arc<RecordedFacts>>,
    /// The data sequence number.
    pub sequence_number: i64,
    /// The snapshot that added the file.
    pub added_by: Option<i64>,
    /// The `_row_id` of the first row, if the file's rows have ids.
    pub first_row_id: Option<i64>,
    pub encrypted: bool,
    pub deletes: Deletes,
    /// `None` for the whole file. See [`subset`](Self::subset).
    pub subset: Option<Box<Subset>>,
}

impl FileTask {
    pub fn id(&self) -> FileId<'_> {
        FileId { path: &self.path, size: Some(self.size), added_by: self.added_by }
    }
}

impl Facts for FileTask {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.facts.as_ref()?.may(column)
    }
}
