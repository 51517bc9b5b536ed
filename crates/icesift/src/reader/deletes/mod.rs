//! Reads delete files: each once, when a task first needs it, and keeps it until the last such task is done.

mod ahead;
mod equality;
mod file;
mod key_table;
mod positions;

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use icesift_error::Result;
use icesift_table::{DeleteFile, EqualityGroup, FileTask};
use roaring::RoaringTreemap;

pub(super) use self::equality::{DeletedKeys, KeyColumns};
pub(super) use self::file::Loaded;
use self::positions::DeletedPositions;
use super::context::Reader;
use crate::run::Run;
use crate::scheduler::Resources;

/// Delete files that tasks have in common, and what they hold.
struct Shared<Files: ?Sized, Contents> {
    files: Arc<Files>,
    /// Of the data files among the tasks. Delete files older than that are not read.
    oldest_sequence_number: AtomicI64,
    contents: OnceLock<Result<Arc<Loaded<Contents>>>>,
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

    fn load(
        &self,
        resources: &dyn Resources,
        read: impl FnOnce(&Files, i64) -> Result<Loaded<Contents>>,
    ) -> Result<Arc<Loaded<Contents>>> {
        if self.contents.get().is_none() {
            // The job that is reading them, if another is, may need this core.
            resources.leave_core();
        }
        self.contents
            .get_or_init(|| read(&self.files, self.oldest_sequence_number.load(Ordering::Relaxed)).map(Arc::new))
            .clone()
    }
}

impl TaskDeletes {
    pub fn positions(&self, run: &Run, task: &FileTask, resources: &dyn Resources) -> Result<RoaringTreemap> {
        let vector = task.deletes.vector().map(|vector| positions::read_vector(run, vector, resources));
        let mut deleted = vector.transpose()?.unwrap_or_default();
        for shared in &self.positions {
            shared
                .load(resources, |files, oldest| DeletedPositions::load(run, files, oldest, resources))?
                .contents
                .add_those_of(task, &mut deleted);
        }
        Ok(deleted)
    }

    /// In the order of the task's equality groups.
    pub fn keys(&self, reader: &Reader, resources: &dyn Resources) -> Result<Vec<Arc<Loaded<DeletedKeys>>>> {
        self.keys
            .iter()
            .map(|shared| shared.load(resources, |group, oldest| DeletedKeys::load(reader, group, oldest, resources)))
            .collect()
    }
}
