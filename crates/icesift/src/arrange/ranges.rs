//! The tasks of the matching rows from one place in plan order to another.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{FileTask, ranked};

use crate::bound_scan::BoundScan;
use crate::matching::{TASKS_COUNTED_AT_ONCE, matching_positions, matching_rows};
use crate::run::Run;

/// The first shards have one row more than the last, if any do.
pub(super) fn even_shard(
    scan: &BoundScan,
    run: &Arc<Run>,
    tasks: &[FileTask],
    index: usize,
    count: usize,
) -> Result<Vec<FileTask>> {
    let counts = matching_rows(scan, run, tasks)?;
    let (total, count) = (counts.iter().copied().fold(0, u64::saturating_add), count as u64);
    let start = |index: u64| total / count * index + index.min(total % count);
    cut(scan, run, tasks, &counts, start(index as u64)..start(index as u64 + 1))
}

/// It counts only as far as it must. A range that ends at `u64::MAX` has no end.
pub(crate) fn rows_in(scan: &BoundScan, run: &Arc<Run>, tasks: &[FileTask], rows: Range<u64>) -> Result<Vec<FileTask>> {
    let has_end = rows.end < u64::MAX;
    let (mut counts, mut counted) = (Vec::new(), 0_u64);
    while counts.len() < tasks.len() && counted < if has_end { rows.end } else { rows.start } {
        let (rest, step) = (&tasks[counts.len()..], counts.len().clamp(1, TASKS_COUNTED_AT_ONCE));
        let more = matching_rows(scan, run, &rest[..step.min(rest.len())])?;
        counted = more.iter().copied().fold(counted, u64::saturating_add);
        counts.extend(more);
    }
    let uncounted = if has_end { &[] } else { &tasks[counts.len()..] };
    Ok([&cut(scan, run, tasks, &counts, rows)?, uncounted].concat())
}

/// `counts` are the matching rows of the first tasks, and the others are left out. So is a task without any.
fn cut(
    scan: &BoundScan,
    run: &Arc<Run>,
    tasks: &[FileTask],
    counts: &[u64],
    rows: Range<u64>,
) -> Result<Vec<FileTask>> {
    let (mut kept, mut first) = (Vec::new(), 0_u64);
    for (task, &count) in tasks.iter().zip(counts) {
        let [start, end] = [rows.start, rows.end].map(|place| place.saturating_sub(first).min(count));
        first = first.saturating_add(count);
        if start >= end {
            continue;
        }
        kept.extend(match end - start == count {
            true => Some(task.clone()),
            false => task.with_positions(ranked(&matching_positions(scan, run, slice::from_ref(task))?[0], start..end)),
        });
    }
    Ok(kept)
}
