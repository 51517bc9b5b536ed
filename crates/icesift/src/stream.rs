//! One run of a scan into a sink, as a stream of the sink's batches.

use std::iter::once;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, process};

use arrow::array::RecordBatch;
use icesift_error::{Result, ensure};
use icesift_table::{FileTask, PlanCounters};

use crate::bound_scan::BoundScan;
use crate::planner::ScanPlanner;
use crate::reader::{Reader, Round, Rounds};
use crate::run::Run;
use crate::scheduler::{Pipeline, Weight};
use crate::sink::Sink;

/// Plans whose rows come one after another. Each is made only once the one before has been read.
pub(crate) type Plans = Box<dyn Iterator<Item = Result<ScanPlanner>> + Send + Sync>;

/// Work starts with the first `next`. It ends after an error, and dropping it stops the work.
pub(crate) struct Stream {
    reader: Arc<Reader>,
    consumer: Consumer,
    /// `None` once it has ended.
    work: Option<Work>,
    /// The id of the process that has its threads, once it has any.
    owner: Option<u32>,
}

struct Work {
    plans: Plans,
    /// The lock only makes the stream `Sync`.
    rounds: Mutex<Rounds>,
    pipeline: Option<Pipeline<RecordBatch>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Consumer {
    /// It may be slow, so the scan reads ahead only within its budget.
    Streams,
    /// It streams too, but needs half of that room for the dictionaries of the row groups that take turns.
    Mixes,
    /// It keeps every batch anyway, so no thread need wait for it.
    Collects,
}

impl Stream {
    pub fn of_plans(reader: Arc<Reader>, plans: Plans, consumer: Consumer) -> Self {
        let work = Work { plans, rounds: Rounds::InPlanOrder(None).into(), pipeline: None };
        Self { work: (!reader.sink.is_full()).then_some(work), reader, consumer, owner: None }
    }

    /// Of some of the scan's tasks, whose places in plan order are their indices.
    pub fn of_tasks(
        scan: &BoundScan,
        tasks: Vec<FileTask>,
        run: &Arc<Run>,
        sink: Arc<dyn Sink>,
        consumer: Consumer,
    ) -> Self {
        let plan = ScanPlanner::finished(run, tasks, PlanCounters::default());
        Self::of_plans(Reader::new(scan, run.clone(), sink), Box::new(once(Ok(plan))), consumer)
    }

    pub fn check_not_forked(&self) -> Result<()> {
        let is_forked = self.owner.is_some_and(|owner| owner != process::id());
        ensure!(!is_forked, InvalidArgument, "the stream began before this process was forked; start the scan again");
        Ok(())
    }

    fn stop(&mut self) {
        // In a forked child, dropping it would take a lock that one of the parent's threads may have held.
        mem::forget(self.work.take().filter(|_| self.check_not_forked().is_err()));
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>> {
        self.owner.get_or_insert_with(process::id);
        let is_own = self.check_not_forked();
        let (reader, Some(Work { plans, rounds, pipeline })) = (&self.reader, &mut self.work) else { return Ok(None) };
        is_own?;
        let rounds = rounds.get_mut().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(batch) = pipeline.as_mut().and_then(Iterator::next) {
                return Ok(Some(reader.sink.deliver(batch?)));
            }
            if let Some(round) = rounds.next()? {
                let mut next = start(round, reader, self.consumer);
                pipeline.iter().for_each(|earlier| next.follow(earlier));
                *pipeline = Some(next);
            } else if let Some(plan) = plans.next() {
                *rounds = Rounds::new(reader.clone(), plan?)?;
            } else {
                return Ok(None);
            }
        }
    }
}

fn start(round: Round, reader: &Reader, consumer: Consumer) -> Pipeline<RecordBatch> {
    let (run, sink) = (&reader.run, reader.sink.clone());
    // Half of a stream's budget is for reading ahead, and half for what is being fetched.
    let (read_ahead_bytes, fetched_bytes) = match consumer {
        Consumer::Streams => (Some(run.memory_budget() / 2), run.memory_budget() / 2),
        Consumer::Mixes => (Some(run.memory_budget() / 4), run.memory_budget() / 2),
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
        let item = self.pull().transpose();
        if !matches!(item, Some(Ok(_))) || self.reader.sink.is_full() {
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
