//! Which rows of some tasks match, for plans that depend on that. It reads only the columns of filters and of keys.

use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{FileTask, position_range};
use roaring::RoaringTreemap;

use crate::bound_scan::BoundScan;
use crate::run::Run;
use crate::sink::Positions;
use crate::stream::{Consumer, Stream, count_rows};

/// Counting holds a bit for each row of this many tasks.
pub(crate) const TASKS_COUNTED_AT_ONCE: usize = 64;

/// For each task, the positions of its live rows that pass its residual. No file is opened if the manifests tell.
pub(crate) fn matching_positions(scan: &BoundScan, run: &Arc<Run>, tasks: &[FileTask]) -> Result<Vec<RoaringTreemap>> {
    let unknown: Vec<_> = tasks.iter().filter(|task| task.known_rows().is_none()).cloned().collect();
    let sink = Arc::new(Positions::new(unknown.len()));
    if !unknown.is_empty() {
        run.tally.revisiting(|| count_rows(Stream::of_tasks(scan, unknown, run, sink.clone(), Consumer::Collects)))?;
    }
    let mut read = sink.take().into_iter();
    let positions = |task: &FileTask| match task.known_rows() {
        Some(rows) => task.subset().positions.as_deref().cloned().unwrap_or_else(|| position_range(0..rows)),
        None => read.next().expect("each was read"),
    };
    Ok(tasks.iter().map(positions).collect())
}

/// For each task, the number of those rows.
pub(crate) fn matching_rows(scan: &BoundScan, run: &Arc<Run>, tasks: &[FileTask]) -> Result<Vec<u64>> {
    let mut counts = Vec::with_capacity(tasks.len());
    for tasks in tasks.chunks(TASKS_COUNTED_AT_ONCE) {
        run.check_not_interrupted()?;
        counts.extend(matching_positions(scan, run, tasks)?.iter().map(RoaringTreemap::len));
    }
    Ok(counts)
}
