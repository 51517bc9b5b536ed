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

use std::sync::Arc;

use icesift_error::Warnings;
use icesift_expr::{Column, Expr, Facts, May};
use icesift_storage::FileId;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

pub use self::counters::{CacheCounters, Funnel, PlanCounters, TermCounters};
pub use self::listed::plan_listed_files;
pub use self::planner::Planner;
pub use self::recorded::RecordedFacts;
pub use self::share::{Slice, position_range, ranked, shares};
pub use self::stored::StoredTasks;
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
    /// If the task is for only part of the file.
    pub slice: Option<Box<Slice>>,
    /// If the task is for only these rows. There is at least one.
    pub positions: Option<Arc<RoaringTreemap>>,
    /// Tasks with the same number here are for runs of the same row groups, and share what they fetch and decode.
    pub run_of: Option<u32>,
    /// What became of the rows, in a scan of changes.
    pub change: Option<Change>,
}

/// What one commit did to some rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change {
    pub change_type: ChangeType,
    /// The commit's place among those that the scan reads.
    pub ordinal: i32,
    pub snapshot_id: i64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ChangeType {
    Insert,
    Delete,
}

impl FileTask {
    pub fn id(&self) -> FileId<'_> {
        FileId { path: &self.path, size: Some(self.size), added_by: self.added_by }
    }

    /// The number of matching rows, if the manifests settle it.
    pub fn known_rows(&self) -> Option<u64> {
        let is_known = self.deletes.is_empty() && self.slice.is_none() && !self.is_record_count_doubted;
        (is_known && self.residual.is_true()).then(|| self.rows())
    }

    /// Before deletes and the filter, and as if it had no slice.
    pub fn rows(&self) -> u64 {
        self.positions.as_ref().map_or(self.record_count, |positions| positions.len())
    }

    /// The task for those of its rows that have these positions, unless there are none.
    pub fn with_positions(&self, mut positions: RoaringTreemap) -> Option<Self> {
        self.positions.iter().for_each(|own| positions &= &**own);
        (!positions.is_empty()).then(|| Self { positions: Some(positions.into()), ..self.clone() })
    }
}

impl Facts for FileTask {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.facts.as_ref()?.may(column)
    }
}
