//! A sample in runs of rows, so that most pages need not be read.
//!
//! The tasks' rows are laid end to end and cut into equal stretches. Each stretch gives one run, from a random place,
//! that wraps around at its end. So every row has the same chance, and the runs are spread over the whole plan.

use std::iter::from_fn;
use std::ops::Range;

use icesift_table::{FileTask, position_range, ranked};
use roaring::RoaringTreemap;

use crate::random::Random;

/// Runs are as long as they can be with this many in the sample, up to a few pages' worth.
const MIN_RUNS: f64 = 32.0;
const MAX_RUN_ROWS: f64 = 65_536.0;

pub(super) fn sample(tasks: &[FileTask], fraction: f64, random: Random) -> Vec<FileTask> {
    let total = tasks.iter().map(FileTask::rows).fold(0, u64::saturating_add);
    let (mut runs, mut first) = (runs(total, fraction, random).peekable(), 0_u64);
    let sampled = tasks.iter().filter_map(|task| {
        let (start, end, mut positions) = (first, first.saturating_add(task.rows()), RoaringTreemap::new());
        first = end;
        while let Some(run) = runs.peek().filter(|run| run.start < end) {
            let ranks = run.start.max(start) - start..run.end.clamp(start, end) - start;
            positions |= match &task.subset().positions {
                Some(own) => ranked(own, ranks),
                None => position_range(ranks),
            };
            if runs.next_if(|run| run.end <= end).is_none() {
                break;
            }
        }
        task.with_positions(positions)
    });
    sampled.collect()
}

/// In order. Some are empty, and the last may lie past the end.
fn runs(total: u64, fraction: f64, mut random: Random) -> impl Iterator<Item = Range<u64>> {
    let len = (total as f64 * fraction / MIN_RUNS).clamp(1.0, MAX_RUN_ROWS) as u64;
    let (stretch, mut taken, mut end) = (len as f64 / fraction, 0.0, 0);
    let runs = from_fn(move || {
        let start = Some(end).filter(|start| *start < total && fraction > 0.0)?;
        taken += 1.0;
        end = (taken * stretch) as u64;
        let from = start + random.below(end - start);
        let to = end.min(from.saturating_add(len));
        Some([start..from.min(start + len - (to - from)), from..to])
    });
    runs.flatten()
}
