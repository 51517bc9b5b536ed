//! What the threads of one run of a scan share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use icesift_error::{Result, Warnings};
use icesift_expr::Column;
use icesift_format::PageCounts;
use icesift_storage::Storage;
use icesift_table::{LAST_UPDATED_SEQUENCE_NUMBER_ID, MappedField, ROW_ID_ID};

use crate::Progress;
use crate::columns::Projection;
use crate::pipeline::{Job, Pipeline, Width};
use crate::scan::Bound;
use crate::table::Origin;

/// How many jobs may be waiting for a store, beside those that decode.
const WAITING_JOBS: usize = 62;

pub(crate) struct Run {
    pub scan: Arc<Bound>,
    pub projection: Projection,
    /// Counts this run's requests alone.
    pub storage: Storage,
    /// Whether the filter or the projection has a column of row lineage.
    pub uses_lineage: bool,
    pub progress: Progress,
    pub warnings: Warnings,
    /// Of the delete files that are being fetched before their turn.
    pub bytes_opened_ahead: AtomicU64,
    pub tally: Tally,
    name_mapping: OnceLock<Result<Option<Vec<MappedField>>>>,
}

/// What reading has done so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub files_opened: Counter,
    pub delete_files_read: Counter,
    pub row_groups: Counter,
    pub row_groups_read: Counter,
    pub rows_in_row_groups: Counter,
    /// Those that no statistic or index ruled out.
    pub rows_examined: Counter,
    pub rows_deleted: Counter,
    pub pages: Arc<PageCounts>,
    pub planning: Stopwatch,
    pub footers: Stopwatch,
    pub indexes: Stopwatch,
    pub deletes: Stopwatch,
    pub filtering: Stopwatch,
    pub projecting: Stopwatch,
}

impl Run {
    pub fn new(scan: &Arc<Bound>, projection: Projection) -> Arc<Self> {
        Self::with_warnings(scan, projection, Warnings::new(scan.settings.on_warning.clone()))
    }

    /// A run that counts from zero, and repeats none of this one's warnings.
    pub fn again(&self) -> Arc<Self> {
        Self::with_warnings(&self.scan, self.projection.clone(), self.warnings.clone())
    }

    fn with_warnings(scan: &Arc<Bound>, projection: Projection, warnings: Warnings) -> Arc<Self> {
        let is_lineage = |column: &Column| matches!(column.id, ROW_ID_ID | LAST_UPDATED_SEQUENCE_NUMBER_ID);
        Arc::new(Self {
            uses_lineage: [&scan.filter, &projection.expr].iter().any(|expr| expr.columns().iter().any(is_lineage)),
            scan: scan.clone(),
            projection,
            storage: scan.origin.storage().with_fresh_counters(),
            progress: Progress::default(),
            warnings,
            bytes_opened_ahead: 0.into(),
            tally: Tally::default(),
            name_mapping: OnceLock::new(),
        })
    }

    /// Parsed when a file first needs it.
    pub fn name_mapping(&self) -> Result<Option<&[MappedField]>> {
        let Origin::Iceberg(table) = &self.scan.origin else { return Ok(None) };
        self.name_mapping.get_or_init(|| table.name_mapping()).as_ref().map(Option::as_deref).map_err(Clone::clone)
    }

    /// What one window of one thread may decode to. A thread holds a few times that, in pages and in copies.
    pub fn window_bytes(&self) -> usize {
        let settings = &self.scan.settings;
        (settings.memory_budget / 8 / settings.threads).clamp(64 << 10, 8 << 20)
    }

    pub fn width(&self) -> Width {
        let (cores, budget) = (self.scan.settings.threads, self.scan.settings.memory_budget);
        if !self.scan.origin.is_remote() {
            return Width::of_cores(cores);
        }
        Width { cores, threads: cores + WAITING_JOBS, first_threads: cores + WAITING_JOBS, fetched_bytes: budget / 2 }
    }

    /// Runs jobs on all threads, and returns all that they send.
    pub fn gather<T: Send + 'static>(&self, jobs: Vec<Job<T>>) -> Result<Vec<T>> {
        Pipeline::start(jobs, self.width(), self.scan.settings.interrupt.clone(), Box::new(|_| 0.0)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Time in one stage, summed over threads.
#[derive(Default)]
pub(crate) struct Stopwatch(Counter);

impl Stopwatch {
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0.add(start.elapsed().as_nanos() as usize);
        result
    }

    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.0.get())
    }
}
