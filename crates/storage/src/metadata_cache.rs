//! The remote metadata that a table's scans have already fetched.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use icesift_cache::Key;
use lru::LruCache;

use crate::fetch::Fetched;
use crate::per_process::PerProcess;
use crate::remote::CachedObject;

/// Of the key and the bookkeeping, so that tiny entries are bounded too.
const ENTRY_BYTES: usize = 512;

/// Bounded in bytes. The default keeps nothing, and a forked child starts with nothing.
#[derive(Default)]
pub(crate) struct MetadataCache {
    capacity: usize,
    entries: PerProcess<Mutex<Entries>>,
}

struct Entries {
    by_use: LruCache<(Key, Part), Fetched>,
    bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Whole,
    Footer,
}

impl MetadataCache {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: PerProcess::new() }
    }

    pub fn get(&self, object: &CachedObject, part: Part) -> Option<Fetched> {
        self.lock().by_use.get(&(object.name_key(), part)).cloned()
    }

    pub fn put(&self, object: &CachedObject, part: Part, fetched: Fetched) {
        if weight(&fetched) > self.capacity {
            return;
        }
        let entries = &mut *self.lock();
        entries.bytes += weight(&fetched);
        entries.bytes -= entries.by_use.put((object.name_key(), part), fetched).as_ref().map_or(0, weight);
        while entries.bytes > self.capacity
            && let Some((_, evicted)) = entries.by_use.pop_lru()
        {
            entries.bytes -= weight(&evicted);
        }
    }

    pub fn remove(&self, object: &CachedObject, part: Part) {
        let entries = &mut *self.lock();
        entries.bytes -= entries.by_use.pop(&(object.name_key(), part)).as_ref().map_or(0, weight);
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.entries.get(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn weight(fetched: &Fetched) -> usize {
    ENTRY_BYTES + fetched.bytes.len()
}

impl Default for Entries {
    fn default() -> Self {
        Self { by_use: LruCache::unbounded(), bytes: 0 }
    }
}

impl fmt::Debug for MetadataCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MetadataCache").field("capacity", &self.capacity).finish_non_exhaustive()
    }
}
