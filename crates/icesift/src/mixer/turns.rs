//! The order in which a shuffled scan reads its rows, so that each window has some from several row groups.

use std::collections::VecDeque;

use icesift_table::{FileTask, Subset, ranked};

/// At least this many tasks take turns. A larger window has one for each so many rows.
const MIN_TASKS_AT_ONCE: u64 = 8;
const ROWS_FOR_A_TASK: u64 = 128 << 10;
/// Each run decompresses the pages at its ends again.
const MAX_RUNS_OF_A_TASK: u64 = 32;

/// The tasks, which must have their positions, cut into runs. One that ends makes way for the next.
pub(super) fn in_turns(tasks: Vec<FileTask>, window_rows: u64) -> Vec<FileTask> {
    let at_once = (window_rows / ROWS_FOR_A_TASK).max(MIN_TASKS_AT_ONCE).min(tasks.len() as u64);
    let share = window_rows.div_ceil(at_once.max(1));
    let mut waiting = (0..).zip(tasks).map(|(number, task)| runs(task, number, share).into_iter());
    let (mut active, mut in_order) = (VecDeque::from_iter(waiting.by_ref().take(at_once as usize)), Vec::new());
    while let Some(mut runs) = active.pop_front() {
        in_order.extend(runs.next());
        active.extend(if runs.len() > 0 { Some(runs) } else { waiting.next() });
    }
    in_order
}

/// Of about `share` rows each.
fn runs(task: FileTask, number: u32, share: u64) -> Vec<FileTask> {
    let (rows, count) = (task.rows(), task.rows().div_ceil(share).min(MAX_RUNS_OF_A_TASK));
    let Some(positions) = task.subset().positions.clone().filter(|_| count > 1) else { return vec![task] };
    let subset = Subset { run_of: Some(number), ..task.subset().clone() };
    let (task, len) = (task.with_subset(subset), rows.div_ceil(count));
    (0..count).filter_map(|run| task.with_positions(ranked(&positions, run * len..(run + 1) * len))).collect()
}
