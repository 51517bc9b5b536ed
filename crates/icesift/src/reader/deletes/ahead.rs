//! Opens delete files before their turn. They are many and small, so from a store it is their round trips that count.

use std::collections::VecDeque;
use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use icesift_storage::{Opening, bytes_to_open};
use icesift_table::DeleteFile;

use crate::run::Run;

const MAX_FILES_AHEAD: usize = 32;

/// A part of the eighth of the budget that a run has for this.
struct MemoryReservation<'a>(&'a Run, u64);

/// Each file with its opening. It never waits for room, as other jobs may be waiting for these very files.
pub(super) fn opened_ahead<'a>(
    run: &'a Run,
    files: impl Iterator<Item = &'a Arc<DeleteFile>>,
) -> impl Iterator<Item = (&'a Arc<DeleteFile>, Opening)> {
    let (mut files, mut started) = (files.peekable(), VecDeque::new());
    iter::from_fn(move || {
        while started.len() < MAX_FILES_AHEAD
            && let Some(file) = files.peek()
        {
            let room = MemoryReservation(run, bytes_to_open(Some(file.size)));
            let taken = run.bytes_opened_ahead.fetch_add(room.1, Relaxed) + room.1;
            if taken > run.memory_budget() as u64 / 8 && !started.is_empty() {
                break;
            }
            let opening = run.storage.start_opening(file.id());
            started.push_back((files.next()?, opening, room));
        }
        started.pop_front().map(|(file, opening, _)| (file, opening))
    })
}

impl Drop for MemoryReservation<'_> {
    fn drop(&mut self) {
        self.0.bytes_opened_ahead.fetch_sub(self.1, Relaxed);
    }
}
