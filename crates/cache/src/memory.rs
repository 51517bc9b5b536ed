//! Decoded values of any type, under one byte limit.
//!
//! `quick_cache` evicts what has been used only once before anything that has been used again. A large scan thus
//! passes through without flushing what many small ones need.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use icesift_error::Result;
use quick_cache::sync::{Cache, DefaultLifecycle, GuardResult, PlaceholderGuard};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use crate::{Key, KeyPart};

/// For an entry's key and bookkeeping, so that tiny entries are bounded too.
const ENTRY_BYTES: usize = 256;
/// Each shard has a lock and an equal part of the limit. A value must fit into one.
const SHARD_BYTES: usize = 512 << 20;
const MAX_SHARDS: usize = 16;
/// The share of the limit for values that have proved useful. The rest gives new ones time to do so.
const PROTECTED_SHARE: f64 = 0.9;

/// What may be kept in memory.
pub trait Cached: Send + Sync + 'static {
    /// All the memory that it keeps alive.
    fn bytes(&self) -> usize;
}

pub struct Memory {
    entries: Cache<Address, Entry, ByBytes>,
    hits: AtomicU64,
    misses: AtomicU64,
}

/// A file, a type of value, and a place in the file.
type Address = (Key, TypeId, u64);
type Guard<'a> = PlaceholderGuard<'a, Address, Entry, ByBytes, DefaultHashBuilder, DefaultLifecycle<Address, Entry>>;

#[derive(Clone)]
struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
}

#[derive(Clone)]
struct ByBytes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub hits: u64,
    pub misses: u64,
    pub bytes: u64,
}

pub enum Lookup<'a, T> {
    Hit(Arc<T>),
    Miss(Claim<'a, T>),
}

/// The duty to load a value. Whoever else wants it waits, and one of them takes over if this is dropped.
pub struct Claim<'a, T> {
    memory: &'a Memory,
    guard: Guard<'a>,
    value: PhantomData<fn(T)>,
}

/// What is kept of one version of one file. The default keeps nothing.
#[derive(Clone, Default)]
pub struct FileCache(Option<(Arc<Memory>, Key)>);

impl Memory {
    /// With a limit of zero it keeps nothing, but those who want a value at the same time still share one load.
    pub fn new(limit: usize) -> Self {
        let shards = 1 << (limit / SHARD_BYTES).clamp(1, MAX_SHARDS).ilog2();
        let mut options = OptionsBuilder::new();
        options.weight_capacity((limit / shards * shards) as u64).shards(shards).hot_allocation(PROTECTED_SHARE);
        let options = options.build().expect("the options are valid");
        let entries = Cache::with_options(options, ByBytes, Default::default(), Default::default());
        Self { entries, hits: 0.into(), misses: 0.into() }
    }

    pub fn limit(&self) -> usize {
        self.entries.capacity() as usize
    }

    pub fn counts(&self) -> Counts {
        Counts { hits: self.hits.load(Relaxed), misses: self.misses.load(Relaxed), bytes: self.entries.weight() }
    }

    /// `None` while somebody else is loading the value.
    pub fn try_look_up<T: Cached>(&self, file: Key, place: u64) -> Option<Lookup<'_, T>> {
        self.look_up_within(file, place, Some(Duration::ZERO))
    }

    pub async fn look_up<T: Cached>(&self, file: Key, place: u64) -> Lookup<'_, T> {
        match self.entries.get_value_or_guard_async(&address::<T>(file, place)).await {
            Ok(entry) => Lookup::Hit(self.hit(entry)),
            Err(guard) => Lookup::Miss(Claim { memory: self, guard, value: PhantomData }),
        }
    }

    pub fn remove<T: Cached>(&self, file: Key, place: u64) {
        self.entries.remove(&address::<T>(file, place));
    }

    fn look_up_within<T: Cached>(&self, file: Key, place: u64, time: Option<Duration>) -> Option<Lookup<'_, T>> {
        match self.entries.get_value_or_guard(&address::<T>(file, place), time) {
            GuardResult::Value(entry) => Some(Lookup::Hit(self.hit(entry))),
            GuardResult::Guard(guard) => Some(Lookup::Miss(Claim { memory: self, guard, value: PhantomData })),
            GuardResult::Timeout => None,
        }
    }

    fn hit<T: Cached>(&self, entry: Entry) -> Arc<T> {
        self.hits.fetch_add(1, Relaxed);
        entry.value.downcast().expect("the type is part of the address")
    }
}

fn address<T: Cached>(file: Key, place: u64) -> Address {
    (file, TypeId::of::<T>(), place)
}

impl Weighter<Address, Entry> for ByBytes {
    /// Allocators round a size up by as much as an eighth.
    fn weight(&self, _: &Address, entry: &Entry) -> u64 {
        (ENTRY_BYTES + entry.bytes + entry.bytes / 8) as u64
    }
}

impl<T: Cached> Claim<'_, T> {
    /// For a value that had to be read from its file, which counts as a miss.
    pub fn fill(self, value: T) -> Arc<T> {
        self.memory.misses.fetch_add(1, Relaxed);
        self.insert(value)
    }

    /// For a value that was found in the cache folder, which counts as a hit.
    pub fn fill_from_folder(self, value: T) -> Arc<T> {
        self.memory.hits.fetch_add(1, Relaxed);
        self.insert(value)
    }

    fn insert(self, value: T) -> Arc<T> {
        let (bytes, value) = (size_of::<T>() + value.bytes(), Arc::new(value));
        // This fails only if the entry was removed meanwhile.
        let _ = self.guard.insert(Entry { value: value.clone(), bytes });
        value
    }
}

impl FileCache {
    pub fn new(memory: &Arc<Memory>, file: Key) -> Self {
        Self((memory.limit() > 0).then(|| (memory.clone(), file)))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// The most that could be kept.
    pub fn limit(&self) -> usize {
        self.0.as_ref().map_or(0, |(memory, _)| memory.limit())
    }

    /// For values that depend on something else besides the file.
    pub fn and(&self, other: &dyn KeyPart) -> Self {
        Self(self.0.as_ref().map(|(memory, file)| (memory.clone(), Key::of(&[file, other]))))
    }

    /// The value of this type that belongs to a place in the file, such as an offset.
    pub fn get<T: Cached>(&self, place: u64) -> Option<Arc<T>> {
        let (memory, file) = self.0.as_ref()?;
        memory.entries.get(&address::<T>(*file, place)).map(|entry| memory.hit(entry))
    }

    /// The same, loaded if need be. Others who want it meanwhile wait, so `load` must need nothing that they may hold.
    /// An error is not kept.
    pub fn get_or_load<T: Cached>(&self, place: u64, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        match self.0.as_ref().and_then(|(memory, file)| memory.look_up_within(*file, place, None)) {
            Some(Lookup::Hit(value)) => Ok(value),
            Some(Lookup::Miss(claim)) => Ok(claim.fill(load()?)),
            None => load().map(Arc::new),
        }
    }
}
