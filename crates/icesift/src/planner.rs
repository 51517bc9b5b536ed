//! A scan's tasks, planned by as many threads as there are and handed on in plan order.

use std::ops::Range;
use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::Facts;
use icesift_table::{FileTask, PlanCounters};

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
    pub fn new(run: &Arc<Run>, planning: Box<dyn Planning>) -> Self {
        Self { run: run.clone(), planning: planning.into() }
    }

    /// For tasks that are all known already.
    pub fn finished(run: &Arc<Run>, tasks: Vec<FileTask>, mut counters: PlanCounters) -> Self {
        counters.files.kept = tasks.len() as u64;
        counters.files.total = counters.files.total.max(counters.files.kept);
        Self::new(run, Box::new(Finished { tasks, counters }))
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

struct Finished {
    tasks: Vec<FileTask>,
    counters: PlanCounters,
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
