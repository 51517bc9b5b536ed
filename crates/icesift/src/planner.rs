//! A scan's tasks, planned by as many threads as there are and handed on in plan order.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::{Column, Facts};
use icesift_table::{FileTask, PlanCounters, PlanOptions, shares};
use tracing::info_span;

use crate::bound_scan::BoundScan;
use crate::run::Run;
use crate::scheduler::{Job, Outlet, Resources};
use crate::source::{Planning, Step};

/// What happens to one step of planning, such as a manifest, which comes with its number.
pub(crate) type Continuation<T> = Arc<dyn Fn(Step, usize, &Outlet<'_, T>) -> Result<Vec<Job<T>>> + Send + Sync>;

/// Planning that has got as far as it can without the data files' own entries.
pub(crate) struct ScanPlanner {
    run: Arc<Run>,
    planning: Arc<dyn Planning>,
}

/// What the tasks are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Reading,
    /// Planning also counts what each term of the filter cuts.
    Explaining,
    /// Each task keeps the facts that gave its residual.
    Storing,
}

impl ScanPlanner {
    /// Each task will keep what is known of `fact_columns`, unless it was planned earlier. For a shard, this finishes
    /// planning.
    pub fn start(scan: &BoundScan, run: &Arc<Run>, purpose: Purpose, fact_columns: &[Column]) -> Result<Self> {
        let of_source = |purpose| Self::of_source(scan, run, purpose, fact_columns);
        let _span = info_span!(parent: &run.span, "plan", snapshot = scan.source.snapshot_id()).entered();
        let finished = |tasks, counters| Self { run: run.clone(), planning: Finished::of(tasks, counters) };
        let of_shard = |tasks: &[FileTask]| {
            let narrow = |tasks: &[_], &(index, count): &_| shares(tasks, index..index + 1, count).remove(0);
            scan.shards.iter().fold(Cow::from(tasks), |tasks, shard| narrow(&tasks, shard).into()).into_owned()
        };
        match (&scan.plan, purpose) {
            (Some(tasks), _) => Ok(finished(of_shard(tasks), PlanCounters::default())),
            (None, _) if scan.shards.is_empty() => of_source(purpose),
            (None, Purpose::Explaining) => {
                let whole = of_source(purpose)?;
                Ok(finished(of_shard(&whole.tasks()?), whole.counters()))
            }
            (None, _) => {
                let plan = || of_source(Purpose::Storing)?.tasks().map(Box::new);
                Ok(finished(of_shard(scan.plan_of_shards.get_or_try_init(plan)?), PlanCounters::default()))
            }
        }
    }

    fn of_source(scan: &BoundScan, run: &Arc<Run>, purpose: Purpose, fact_columns: &[Column]) -> Result<Self> {
        let options = PlanOptions {
            residual_cache_size: run.settings.residual_cache_size,
            explain: purpose == Purpose::Explaining,
            keeps_metrics: purpose == Purpose::Storing,
            fact_columns: fact_columns.to_vec(),
            warnings: run.warnings.clone(),
        };
        let start = || run.settings.interrupt.heard_in(|| scan.source.plan(run, &scan.filter, options));
        let planning = run.tally.planning.time(start).inspect_err(|error| run.note_failure(error))?;
        Ok(Self { run: run.clone(), planning: planning.into() })
    }

    /// In plan order.
    pub fn steps(&self) -> Range<usize> {
        0..self.planning.steps()
    }

    pub fn step_facts(&self, step: usize) -> Result<Box<dyn Facts + '_>> {
        self.planning.step_facts(step)
    }

    /// The jobs that take these steps, and pass the tasks on.
    pub fn jobs<T: Send + 'static>(&self, steps: impl Iterator<Item = usize>, then: Continuation<T>) -> Vec<Job<T>> {
        let job = |step| {
            let (planning, then) = (self.planning.clone(), then.clone());
            Job::new(move |outlet| then(planning.take_step(step, outlet)?, step, outlet))
        };
        steps.map(job).collect()
    }

    /// Takes these steps, and joins what `summarize` makes of each one's tasks.
    pub fn gather<T: Send + 'static>(
        &self,
        steps: impl Iterator<Item = usize>,
        summarize: fn(Step, usize) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let send =
            move |taken, step, outlet: &Outlet<'_, Vec<T>>| outlet.send(summarize(taken, step)).map(|()| Vec::new());
        self.run.gather(self.jobs(steps, Arc::new(send)))
    }

    pub fn tasks(&self) -> Result<Vec<FileTask>> {
        self.gather(self.steps(), |taken, _| taken.tasks)
    }

    pub fn has_shared_deletes(&self) -> bool {
        self.planning.has_shared_deletes()
    }

    pub fn counters(&self) -> PlanCounters {
        self.planning.counters()
    }
}

/// Tasks that are all known already.
struct Finished {
    tasks: Vec<FileTask>,
    counters: PlanCounters,
}

impl Finished {
    fn of(tasks: Vec<FileTask>, mut counters: PlanCounters) -> Arc<dyn Planning> {
        counters.files.kept = tasks.len() as u64;
        counters.files.total = counters.files.total.max(counters.files.kept);
        Arc::new(Self { tasks, counters })
    }
}

impl Planning for Finished {
    fn steps(&self) -> usize {
        1
    }

    fn take_step(&self, _: usize, _: &dyn Resources) -> Result<Step> {
        Ok(Step { tasks: self.tasks.clone(), footer: None })
    }

    fn counters(&self) -> PlanCounters {
        self.counters.clone()
    }
}
