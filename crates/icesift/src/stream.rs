//! One run of a scan into a sink, as a stream of the sink's batches.

use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, process};

use arrow::array::RecordBatch;
use icesift_error::{Result, bail};

use crate::bound_scan::BoundScan;
use crate::planner::{Purpose, ScanPlanner};
use crate::reader::{Reader, Round, Rounds};
use crate::run::Run;
use crate::scheduler::{Pipeline, Weight};
use crate::sink::Sink;

/// Work starts with the first `next`. It ends after an error, and dropping it stops the work.
pub(crate) struct Stream {
    scan: Arc<BoundScan>,
    reader: Arc<Reader>,
    consumer: Consumer,
    /// With the id of the process that has its threads.
    work: Option<(Work, u32)>,
    has_ended: bool,
}

struct Work {
    /// The lock only makes the stream `Sync`.
    rounds: Mutex<Rounds>,
    pipeline: Option<Pipeline<RecordBatch>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Consumer {
    /// It may be slow, so the scan reads ahead only within its budget.
    Streams,
    /// It keeps every batch anyway, so no thread need wait for it.
    Collects,
}

impl Stream {
    pub fn new(scan: &Arc<BoundScan>, run: Arc<Run>, sink: Arc<dyn Sink>, consumer: Consumer) -> Self {
        let has_ended = sink.is_full();
        Self { scan: scan.clone(), reader: Reader::new(scan, run, sink), consumer, work: None, has_ended }
    }

    /// Runs a sink that folds its rows, and gives how many it was given.
    pub fn fold(scan: &Arc<BoundScan>, run: Arc<Run>, sink: Arc<dyn Sink>) -> Result<u64> {
        count_rows(Self::new(scan, run, sink, Consumer::Collects))
    }

    fn stop(&mut self) {
        // In a forked child, dropping it would take a lock that one of the parent's threads may have held.
        mem::forget(self.work.take().filter(|(_, owner)| *owner != process::id()));
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>> {
        let reader = &self.reader;
        let (Work { rounds, pipeline }, owner) = match &mut self.work {
            Some(started) => started,
            none => {
                let plan =
                    ScanPlanner::start(&self.scan, &reader.run, Purpose::Reading, &reader.guidance.fact_columns)?;
                none.insert((Work { rounds: Rounds::new(reader.clone(), plan)?.into(), pipeline: None }, process::id()))
            }
        };
        if *owner != process::id() {
            bail!(InvalidArgument, "the stream began before this process was forked; start the scan again");
        }
        loop {
            if let Some(batch) = pipeline.as_mut().and_then(Iterator::next) {
                return Ok(Some(reader.sink.deliver(batch?)));
            }
            let Some(round) = rounds.get_mut().unwrap_or_else(PoisonError::into_inner).next()? else { return Ok(None) };
            let mut next = start(round, reader, self.consumer);
            pipeline.iter().for_each(|earlier| next.follow(earlier));
            *pipeline = Some(next);
        }
    }
}

fn start(round: Round, reader: &Reader, consumer: Consumer) -> Pipeline<RecordBatch> {
    let (run, sink) = (&reader.run, reader.sink.clone());
    // Half of a stream's budget is for reading ahead, and half for what is being fetched.
    let (read_ahead_bytes, fetched_bytes) = match consumer {
        Consumer::Streams => (Some(run.memory_budget() / 2), run.memory_budget() / 2),
        Consumer::Collects => (None, run.memory_budget()),
    };
    let (scheduler, mut limits) = run.scheduler(fetched_bytes);
    // The first files may well be enough, and then all requests for later ones would be wasted.
    let first_jobs = round.first_jobs.or(sink.row_limit().map(|_| limits.cores));
    let waits_for_a_store = limits.jobs > limits.cores;
    limits.first_jobs = first_jobs.filter(|_| waits_for_a_store).unwrap_or(usize::MAX).min(limits.jobs);
    let weigh = move |batch: &RecordBatch| {
        let (bytes, most) = read_ahead_bytes.map_or((0, 1), |most| (batch.get_array_memory_size(), most));
        Weight { share: (bytes as f64 / most as f64).max(sink.weigh(batch)), bytes }
    };
    Pipeline::start(scheduler, round.jobs, limits, run.settings.interrupt.clone(), weigh)
}

pub(crate) fn count_rows(mut batches: impl Iterator<Item = Result<RecordBatch>>) -> Result<u64> {
    batches.try_fold(0_u64, |rows, batch| Ok(rows.saturating_add(batch?.num_rows() as u64)))
}

impl Iterator for Stream {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = if self.has_ended { None } else { self.pull().transpose() };
        self.has_ended = !matches!(item, Some(Ok(_))) || self.reader.sink.is_full();
        if self.has_ended {
            self.stop();
        }
        if let Some(Err(error)) = &item {
            self.reader.run.note_failure(error);
        }
        item
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.stop();
    }
}
