//! What a scan asks of its source.

use std::sync::Arc;

use icesift_cache::Key;
use icesift_error::{Error, Result};
use icesift_expr::{Column, Expr, Facts, Field};
use icesift_format::{Columns, Footer};
use icesift_storage::Storage;
use icesift_table::{FileTask, Partition, PlanCounters, PlanOptions, StoredTasks};

use super::changelog::Changelog;
use crate::run::Run;
use crate::scheduler::Resources;

/// A fixed set of data files, and the columns that they have together.
pub(crate) trait Source: Send + Sync {
    fn storage(&self) -> &Storage;

    /// Whether its files are in a store, going by the first that a scan would meet. Only speed depends on it.
    fn is_remote(&self) -> bool;

    /// The columns that `*` stands for.
    fn columns(&self) -> &[Field];

    /// Those that a scan returns only if it names them.
    fn metadata_columns(&self) -> Vec<Field>;

    /// Why [`columns`](Self::columns) lacks one, if it does.
    fn unreadable_column(&self) -> Option<Error> {
        None
    }

    /// Is called once, when the scan is built. `implied` gives what the scan's filter asks of some columns alone.
    fn note_filter(&mut self, _implied: &dyn Fn(&[Field]) -> Result<Expr>) -> Result<()> {
        Ok(())
    }

    /// The way down to a field that an earlier schema had. An equality delete may still have it as a key.
    fn path_to_dropped(&self, _id: i32) -> Option<Vec<&Field>> {
        None
    }

    /// The snapshot that is read, or `None` if the source has no manifests or no snapshot.
    fn snapshot_id(&self) -> Option<i64> {
        None
    }

    /// What it says of its own size, if it does.
    fn totals(&self) -> Option<Totals> {
        None
    }

    /// Equal for two sources with the same files and columns, in any process and any release.
    fn identity(&self) -> Vec<String>;

    /// Stands for all that decides which values a flat column has, apart from the contents of a file. Indexes are stored
    /// under it.
    fn column_key(&self, column: &Column) -> Key;

    /// Does the part of planning that all tasks depend on.
    fn plan(&self, run: &Arc<Run>, filter: &Expr, options: PlanOptions) -> Result<Plan>;

    /// The tasks that an equal source planned in another process.
    fn unpack(&self, stored: &StoredTasks, filter: &Expr) -> Result<Vec<FileTask>>;

    /// Finds `fields` in one of the files, and says what they hold where it lacks them.
    fn match_columns(
        &self,
        fields: &[Field],
        footer: &dyn Footer,
        path: &str,
        partition: &Partition,
    ) -> Result<Columns>;
}

/// What is left to do once a source has begun to plan.
pub(crate) enum Plan {
    Tasks(Box<dyn Planning>),
    /// Which of their files' rows have changed takes reading them.
    Commits(Box<Changelog>),
}

/// The rest of planning, in steps that any threads may take at once. In the order of the steps, the tasks are in plan
/// order.
pub(crate) trait Planning: Send + Sync {
    fn steps(&self) -> usize;

    fn take_step(&self, step: usize, resources: &dyn Resources) -> Result<Step>;

    /// What is known of a step's rows before it is taken, about the fact columns of the plan's options.
    fn step_facts(&self, _step: usize) -> Result<Box<dyn Facts + '_>> {
        Ok(Box::new(()))
    }

    /// For the steps that have been taken.
    fn counters(&self) -> PlanCounters;

    /// Whether some delete file may apply to more than one data file.
    fn has_shared_deletes(&self) -> bool {
        false
    }
}

/// What a snapshot's summary says. Some writers let it drift, so it is only good for estimates.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    /// Before deletes.
    pub rows: u64,
    /// Whether it has delete files, or does not say.
    pub may_have_deletes: bool,
}

/// What one step of planning gives.
#[derive(Default)]
pub(crate) struct Step {
    pub tasks: Vec<FileTask>,
    /// That of the first task's file, if the step had to read it.
    pub footer: Option<Arc<dyn Footer>>,
}

impl Step {
    /// `step` is this one's number.
    pub fn into_planned(mut self, step: usize) -> Vec<Planned> {
        let planned = |(place, task)| Planned { task, footer: self.footer.take(), order: (step, place) };
        self.tasks.into_iter().enumerate().map(planned).collect()
    }
}

/// A task, and its file's footer if planning had to read it.
pub(crate) struct Planned {
    pub task: FileTask,
    pub footer: Option<Arc<dyn Footer>>,
    pub order: PlanOrder,
}

/// A task's step, and its place among that step's tasks.
pub(crate) type PlanOrder = (usize, usize);

impl From<FileTask> for Planned {
    fn from(task: FileTask) -> Self {
        Self { task, footer: None, order: PlanOrder::default() }
    }
}
