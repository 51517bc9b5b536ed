//! The caches that a caller asks for, which many tables may share.

use std::fmt;
use std::sync::Arc;

use icesift_cache::{Counts, FileCache, Folder, Key, Memory};

use crate::per_process::PerProcess;

/// Clones share them. The default keeps nothing.
#[derive(Clone, Default)]
pub struct Caches {
    memory_limit: usize,
    /// A forked child starts with an empty one.
    memory: Arc<PerProcess<Arc<Memory>>>,
    pub folder: Option<Arc<Folder>>,
}

impl Caches {
    pub fn new(memory_limit: usize, folder: Option<Arc<Folder>>) -> Self {
        Self { memory_limit, memory: Arc::default(), folder }
    }

    pub fn are_on(&self) -> bool {
        self.has_memory() || self.folder.is_some()
    }

    pub fn has_memory(&self) -> bool {
        self.memory_limit > 0
    }

    pub fn counts(&self) -> Counts {
        self.memory().counts()
    }

    /// What is in memory of the file with this key. `key` is called only if anything can be.
    pub fn of_file(&self, key: impl FnOnce() -> Option<Key>) -> FileCache {
        let key = self.has_memory().then(key).flatten();
        key.map(|key| FileCache::new(self.memory(), key)).unwrap_or_default()
    }

    pub(crate) fn memory(&self) -> &Arc<Memory> {
        self.memory.get(|| Arc::new(Memory::new(self.memory_limit)))
    }
}

impl fmt::Debug for Caches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caches").field("memory_limit", &self.memory_limit).finish_non_exhaustive()
    }
}
