//! Mixes the rows of a shuffled scan, whose tasks have been permuted already.
//!
//! The tasks are cut into runs of rows, and those of a few tasks are read in turn. That stream is cut into *windows*,
//! each of which is handed on in a random order. Only counts of rows decide any of this, so the order is the same for
//! any number of threads and any budget.

mod turns;
mod window;

use std::sync::Arc;

use arrow::array::RecordBatch;
use icesift_error::Result;
use icesift_table::FileTask;

use self::turns::in_turns;
use self::window::Window;
use crate::arrange::rows_in;
use crate::bound_scan::{BoundScan, Mixing};
use crate::planner::{Purpose, ScanPlanner};
use crate::random::Random;
use crate::rebatch::RowCursor;
use crate::run::Run;
use crate::scheduler::{Pipeline, TreeLimits, Weight};
use crate::sink::Rows;
use crate::stream::{Consumer, Stream};

/// By default a window has as many rows as this many bytes of the files do, within the limits below.
const WINDOW_FILE_BYTES: f64 = (16 << 20) as f64;
const MIN_WINDOW_ROWS: f64 = 1024.0;
const MAX_WINDOW_ROWS: f64 = (1 << 20) as f64;

pub(crate) struct Mixer {
    run: Arc<Run>,
    rows: RowCursor<Stream>,
    seed: u64,
    window_rows: usize,
    /// The number of the next window, and how many of its rows come before the offset.
    window: u64,
    rows_to_skip: usize,
    /// The rest of the last window.
    mixed: Option<Pipeline<RecordBatch>>,
}

impl Mixer {
    /// It begins at the row `offset`, and decodes no window before that row's.
    pub fn start(scan: &BoundScan, run: &Arc<Run>, Mixing { seed, window }: Mixing, offset: u64) -> Result<Self> {
        let tasks = ScanPlanner::start(scan, run, Purpose::Reading, &[])?.tasks()?;
        let window_rows = window.unwrap_or_else(|| default_window(&tasks));
        let (window, rows_to_skip) = (offset / window_rows, offset % window_rows);
        let tasks = rows_in(scan, run, &in_turns(tasks, window_rows), offset - rows_to_skip..u64::MAX)?;
        let stream = Stream::of_tasks(scan, tasks, run, Arc::new(Rows(scan.projection.clone())), Consumer::Mixes);
        let [window_rows, rows_to_skip] = [window_rows, rows_to_skip].map(|rows| rows.try_into().unwrap_or(usize::MAX));
        Ok(Self {
            run: run.clone(),
            rows: RowCursor::new(stream),
            seed,
            window_rows,
            window,
            rows_to_skip,
            mixed: None,
        })
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>> {
        self.rows.source().check_not_forked()?;
        loop {
            if let Some(batch) = self.mixed.as_mut().and_then(Iterator::next) {
                return batch.map(Some);
            }
            let pieces = self.rows.next_pieces(self.window_rows)?;
            if pieces.is_empty() {
                return Ok(None);
            }
            let jobs = Window::new(pieces, Random::new(self.seed, self.window)).into_jobs(self.rows_to_skip);
            (self.window, self.rows_to_skip) = (self.window + 1, 0);

            let (scheduler, limits) = self.run.scheduler(0);
            let weigh = move |_: &RecordBatch| Weight { share: 0.5 / limits.cores as f64, bytes: 0 };
            let limits = TreeLimits::new(limits.cores, limits.cores);
            let mut next = Pipeline::start(scheduler, jobs, limits, self.run.settings.interrupt.clone(), weigh);
            self.mixed.iter().for_each(|earlier| next.follow(earlier));
            self.mixed = Some(next);
        }
    }
}

impl Iterator for Mixer {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.pull().transpose()
    }
}

impl Drop for Mixer {
    /// In a forked child, dropping a pipeline would take a lock that one of the parent's threads may have held.
    fn drop(&mut self) {
        std::mem::forget(self.mixed.take().filter(|_| self.rows.source().check_not_forked().is_err()));
    }
}

fn default_window(tasks: &[FileTask]) -> u64 {
    let sum = |amount: fn(&FileTask) -> u64| tasks.iter().map(|task| amount(task) as f64).sum::<f64>();
    let rows_in_a_byte = sum(FileTask::rows) / sum(FileTask::weight).max(1.0);
    (WINDOW_FILE_BYTES * rows_in_a_byte).clamp(MIN_WINDOW_ROWS, MAX_WINDOW_ROWS) as u64
}
