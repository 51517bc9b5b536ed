//! A scan's rows as a stream.

use std::iter::FusedIterator;
use std::sync::Arc;
use std::{fmt, mem, process};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use icesift_error::{Result, bail};

use crate::pipeline::Pipeline;
use crate::run::Run;
use crate::{Progress, read};

/// The batches of one run of a scan, none of them empty. It ends after an error, and dropping it stops the work.
pub struct Batches {
    run: Arc<Run>,
    read_ahead_bytes: usize,
    /// With the id of the process that has its threads.
    pipeline: Option<(Pipeline<RecordBatch>, u32)>,
    rows_left: u64,
}

impl Batches {
    /// For a consumer that may be slow. The other half of the budget is for the windows being decoded.
    pub(crate) fn within_budget(run: Arc<Run>) -> Self {
        let read_ahead_bytes = run.scan.settings.memory_budget / 2;
        Self::new(run, read_ahead_bytes)
    }

    /// For a consumer that keeps every batch anyway.
    pub(crate) fn unbounded(run: Arc<Run>) -> Self {
        Self::new(run, usize::MAX)
    }

    fn new(run: Arc<Run>, read_ahead_bytes: usize) -> Self {
        let rows_left = run.scan.settings.limit.unwrap_or(u64::MAX);
        Self { run, read_ahead_bytes, pipeline: None, rows_left }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.run.projection.schema.clone()
    }

    /// How far the stream has got, now and later.
    pub fn progress(&self) -> Progress {
        self.run.progress.clone()
    }

    pub(crate) fn count_rows(self) -> Result<u64> {
        self.map(|batch| Ok(batch?.num_rows() as u64)).sum()
    }

    fn stop(&mut self) {
        // In a forked child, dropping it would take a lock that one of the parent's threads may have held.
        mem::forget(self.pipeline.take().filter(|(_, owner)| *owner != process::id()));
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>> {
        let (pipeline, owner) = match &mut self.pipeline {
            Some(started) => started,
            None => self.pipeline.insert((read::start(&self.run, self.read_ahead_bytes)?, process::id())),
        };
        if *owner != process::id() {
            bail!(InvalidArgument, "the stream began before this process was forked; start the scan again");
        }
        let Some(batch) = pipeline.next().transpose()? else { return Ok(None) };
        Ok(Some(if batch.num_rows() as u64 > self.rows_left { batch.slice(0, self.rows_left as usize) } else { batch }))
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = if self.rows_left > 0 { self.pull().transpose() } else { None };
        self.rows_left = match &item {
            Some(Ok(batch)) => self.rows_left - batch.num_rows() as u64,
            _ => 0,
        };
        if self.rows_left == 0 {
            self.stop();
        }
        item
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        self.stop();
    }
}

impl FusedIterator for Batches {}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}
