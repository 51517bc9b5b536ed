//! Counts of what was read.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What a [`Storage`](crate::Storage) and the files that it opened have read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub requests: u64,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Counters {
    requests: AtomicU64,
    bytes: AtomicU64,
    disk_nanos: AtomicU64,
}

impl Counters {
    pub fn add(&self, requests: u64, bytes: u64) {
        self.requests.fetch_add(requests, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
    }

    pub fn time_disk<T>(&self, read: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), read());
        self.disk_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    pub fn disk_time(&self) -> Duration {
        Duration::from_nanos(self.disk_nanos.load(Relaxed))
    }

    pub fn counts(&self) -> Counts {
        Counts { requests: self.requests.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }
}
