//! A bounded cache of residuals, keyed by the spec and by only those partition values that the filter depends on.

use std::num::NonZeroUsize;

use foldhash::fast::RandomState;
use icesift_expr::{Expr, Value};
use lru::LruCache;

use super::CacheCounters;
use super::evaluator::Evaluator;
use crate::sync::Lock;

pub(super) struct ResidualCache {
    size: usize,
    /// Unbounded until it is full, so that a generous size allocates nothing up front.
    entries: Lock<LruCache<Vec<u8>, Expr, RandomState>>,
}

/// One thread's way into the cache.
pub(super) struct Lookup<'a> {
    cache: &'a ResidualCache,
    key: Vec<u8>,
    /// Files come in runs of one partition. A run is answered from here, without the lock.
    latest: Option<Expr>,
    latest_key: Vec<u8>,
    pub counters: CacheCounters,
}

impl ResidualCache {
    pub fn new(size: usize) -> Self {
        Self { size, entries: Lock::new(LruCache::unbounded_with_hasher(RandomState::default())) }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup {
            cache: self,
            key: Vec::new(),
            latest: None,
            latest_key: Vec::new(),
            counters: CacheCounters::default(),
        }
    }
}

impl Lookup<'_> {
    pub fn residual<'a>(&mut self, evaluator: &'a Evaluator, value_at: impl Fn(usize) -> Option<Value<'a>>) -> Expr {
        if evaluator.relevant.is_empty() {
            return evaluator.filter.clone();
        }
        if self.cache.size == 0 {
            self.counters.misses += 1;
            return evaluator.residual(value_at);
        }
        self.key.clear();
        self.key.extend(evaluator.partition_type.spec_id.to_le_bytes());
        evaluator.relevant.iter().for_each(|&position| append(&mut self.key, value_at(position)));
        if let Some(latest) = self.latest.as_ref().filter(|_| self.key == self.latest_key) {
            self.counters.hits += 1;
            return latest.clone();
        }
        self.latest_key.clone_from(&self.key);

        let cached = self.cache.entries.lock().get(&self.key).cloned();
        self.counters.hits += u64::from(cached.is_some());
        let residual = cached.unwrap_or_else(|| self.insert(evaluator.residual(value_at)));
        self.latest.insert(residual).clone()
    }

    fn insert(&mut self, residual: Expr) -> Expr {
        self.counters.misses += 1;
        let mut entries = self.cache.entries.lock();
        // Once it is bounded, `push` recycles the oldest entry's memory.
        if let Some(size) = NonZeroUsize::new(entries.len()).filter(|len| len.get() == self.cache.size) {
            entries.resize(size);
        }
        let replaced = entries.push(std::mem::take(&mut self.key), residual.clone());
        self.counters.peak_size = self.counters.peak_size.max(entries.len() as u64);
        drop(entries);
        if let Some((key, _)) = replaced {
            // Another thread may have put the same key in meanwhile.
            self.counters.evictions += u64::from(key != self.latest_key);
            self.key = key;
        }
        residual
    }
}

/// Tags and lengths keep any two lists of values apart.
fn append(key: &mut Vec<u8>, value: Option<Value<'_>>) {
    match value {
        None => key.push(0),
        Some(Value::Int(int)) => {
            key.push(1);
            key.extend(int.to_le_bytes());
        }
        Some(Value::Float(float)) => {
            key.push(2);
            key.extend(float.to_le_bytes());
        }
        Some(Value::Bytes(bytes)) => {
            key.push(3);
            key.extend(bytes.len().to_le_bytes());
            key.extend_from_slice(bytes);
        }
    }
}
