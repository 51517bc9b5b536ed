//! Reads delete files: each once, when a task first needs it, and keeps it until the last such task is done.

mod ahead;
mod equality;
mod positions;

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ahead::opened_ahead;
use arrow::array::{AsArray, StructArray};
pub(crate) use equality::{DeletedKeys, KeyColumns};
use foldhash::HashMap;
use icesift_error::{Context, Result};
use icesift_expr::{Expr, Selection};
use icesift_format::{File, Footer};
use icesift_layout::optimize;
use icesift_storage::Opening;
use icesift_table::{DeleteFile, EqualityGroup, FileTask};
use positions::DeletedPositions;
use roaring::RoaringTreemap;

use crate::pipeline::without_panic;
use crate::read::{WINDOW_ROWS, check_not_encrypted, finish_footer};
use crate::run::Run;

/// Fails once the scan is dropped.
pub(crate) type CheckWanted<'a> = &'a dyn Fn() -> Result<()>;

/// Delete files that tasks have in common, and what they hold.
struct Shared<Files: ?Sized, Contents> {
    files: Arc<Files>,
    /// Of the data files among the tasks. Delete files older than that are not read.
    oldest_sequence_number: AtomicI64,
    contents: OnceLock<Result<Arc<Contents>>>,
}

/// By the address of the files.
type Registered<Files, Contents> = Mutex<HashMap<usize, Arc<Shared<Files, Contents>>>>;

/// Gives tasks with the same delete files the same handle on them. Once it is dropped, only the tasks keep them alive.
pub(crate) struct DeleteRegistry {
    positions: Registered<[Arc<DeleteFile>], DeletedPositions>,
    keys: Registered<EqualityGroup, DeletedKeys>,
    /// The oldest data file that may yet claim files that have been read.
    oldest_to_come: i64,
}

pub(crate) struct TaskDeletes {
    positions: Vec<Arc<Shared<[Arc<DeleteFile>], DeletedPositions>>>,
    keys: Vec<Arc<Shared<EqualityGroup, DeletedKeys>>>,
}

impl DeleteRegistry {
    /// For tasks that are all claimed before any is read.
    pub fn closed() -> Self {
        Self { positions: Mutex::default(), keys: Mutex::default(), oldest_to_come: i64::MAX }
    }

    /// For tasks that are claimed as they are planned.
    pub fn open() -> Self {
        Self { oldest_to_come: i64::MIN, ..Self::closed() }
    }

    pub fn claim(&self, task: &FileTask) -> TaskDeletes {
        let (deletes, oldest) = (&task.deletes, task.sequence_number.min(self.oldest_to_come));
        TaskDeletes {
            positions: deletes.position_groups().map(|files| Shared::claim(&self.positions, files, oldest)).collect(),
            keys: deletes.equality_groups().iter().map(|files| Shared::claim(&self.keys, files, oldest)).collect(),
        }
    }
}

impl<Files: ?Sized, Contents> Shared<Files, Contents> {
    fn claim(registered: &Registered<Files, Contents>, files: &Arc<Files>, sequence_number: i64) -> Arc<Self> {
        let new = || {
            Arc::new(Self { files: files.clone(), oldest_sequence_number: i64::MAX.into(), contents: OnceLock::new() })
        };
        let mut registered = registered.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = registered.entry(Arc::as_ptr(files).addr()).or_insert_with(new);
        shared.oldest_sequence_number.fetch_min(sequence_number, Ordering::Relaxed);
        shared.clone()
    }

    fn load(&self, read: impl FnOnce(&Files, i64) -> Result<Contents>) -> Result<Arc<Contents>> {
        self.contents
            .get_or_init(|| read(&self.files, self.oldest_sequence_number.load(Ordering::Relaxed)).map(Arc::new))
            .clone()
    }
}

impl TaskDeletes {
    pub fn positions(&self, run: &Run, task: &FileTask, check_wanted: CheckWanted<'_>) -> Result<RoaringTreemap> {
        let vector = task.deletes.vector().map(|vector| positions::read_vector(run, vector));
        let mut deleted = vector.transpose()?.unwrap_or_default();
        for shared in &self.positions {
            shared
                .load(|files, oldest| DeletedPositions::read(run, files, oldest, check_wanted))?
                .add_those_of(task, &mut deleted);
        }
        Ok(deleted)
    }

    /// In the order of the task's equality groups.
    pub fn keys(&self, run: &Run, check_wanted: CheckWanted<'_>) -> Result<Vec<Arc<DeletedKeys>>> {
        self.keys
            .iter()
            .map(|shared| shared.load(|group, oldest| DeletedKeys::read(run, group, oldest, check_wanted)))
            .collect()
    }
}

/// Reads the struct `columns` from all of a delete file, a window at a time.
fn for_each_window(
    run: &Run,
    file: &DeleteFile,
    opening: Opening,
    bind: impl FnOnce(Arc<dyn Footer>) -> Result<Arc<dyn File>>,
    columns: &Expr,
    mut visit: impl FnMut(&StructArray) -> Result<()>,
) -> Result<()> {
    check_not_encrypted(&file.path, file.encrypted)?;
    let contents = bind(finish_footer(run, &file.path, file.format, opening)?)?;
    run.tally.delete_files_read.add(1);
    let read = || {
        for index in 0..contents.parts().len() {
            let part = contents.clone().part(index);
            part.prefetch(&part.data_ranges(&[columns]), run.scan.settings.memory_budget as u64 / 8)?;
            let layout = part.layout(&Expr::constant(true))?;
            let plan = optimize(&layout.project(columns.clone()))?;
            for start in (0..plan.rows()).step_by(WINDOW_ROWS) {
                let rows = Selection::all(start..plan.rows().min(start + WINDOW_ROWS));
                plan.windows(&rows, run.window_bytes()).try_for_each(|rows| visit(plan.read(&rows?)?.as_struct()))?;
            }
        }
        Ok(())
    };
    without_panic(read).context(|| format!("delete file {}", run.storage.describe(&file.path)))
}
