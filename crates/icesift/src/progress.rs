//! How far a stream has got.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A view of a running scan, which any thread may look at.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Files>);

#[derive(Debug, Default)]
struct Files {
    planned: AtomicU64,
    done: AtomicU64,
}

/// A file that counts as done once this is dropped.
pub(crate) struct Unfinished(Progress);

impl Progress {
    /// The files that are to be read. This grows while planning goes on.
    pub fn files_planned(&self) -> u64 {
        self.0.planned.load(Relaxed)
    }

    /// The files that have been read, though their last batches may not have been taken yet.
    pub fn files_done(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    pub(crate) fn add_file(&self) -> Unfinished {
        self.0.planned.fetch_add(1, Relaxed);
        Unfinished(self.clone())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.0.done.fetch_add(1, Relaxed);
    }
}
