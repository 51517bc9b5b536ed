//! Divides a plan into shares of about equal bytes.
//!
//! The files are laid end to end, and the line is cut evenly. A file under a cut goes to both sides, and each of
//! its row groups to the side that has its middle row. No footer is read, and every process cuts alike.
//! A task that lists its rows is cut between two of them.

use std::ops::Range;

use super::{FileTask, Slice, Subset, ranked};

impl FileTask {
    /// Whether a row group with these rows is this task's to read.
    pub fn includes(&self, rows: &Range<u64>) -> bool {
        self.subset().slice.is_none_or(|Slice { start, end, length }| {
            let middle = u128::from(rows.start.midpoint(rows.end)) * u128::from(length);
            (start..end).contains(&((middle / u128::from(self.record_count.max(1))) as u64))
        })
    }

    /// About the bytes that the task reads at most.
    pub fn weight(&self) -> u64 {
        let Slice { start, end, .. } = self.extent();
        match &self.subset().positions {
            Some(positions) => scaled(end - start, positions.len(), self.record_count.max(positions.len())).max(1),
            None => end - start,
        }
    }

    fn extent(&self) -> Slice {
        // A writer may have recorded no size, and the file must still fall on the line.
        let length = if self.size > 0 { self.size } else { self.record_count.max(1) };
        self.subset().slice.unwrap_or(Slice { start: 0, end: length, length })
    }
}

/// The tasks of the shares with these indices, out of `count`. Each row group is in exactly one share.
pub fn shares(tasks: &[FileTask], indices: Range<usize>, count: usize) -> Vec<Vec<FileTask>> {
    let mut total = 0;
    let starts = tasks.iter().map(|task| {
        total += u128::from(task.weight());
        total - u128::from(task.weight())
    });
    let starts: Vec<_> = starts.collect();
    let cut = |index: usize| {
        let (index, count) = (index as u128, count as u128);
        total / count * index + total % count * index / count
    };
    let share = |index| {
        let (from, to) = (cut(index), cut(index + 1));
        let first = starts.partition_point(|start| *start <= from).saturating_sub(1);
        let met = tasks.iter().zip(&starts).skip(first).take_while(|(_, start)| **start < to && from < to);
        let narrowed = |(task, start): (&FileTask, &u128)| {
            let [from, to] = [from, to].map(|at| at.saturating_sub(*start).min(task.weight().into()) as u64);
            if let Some(positions) = &task.subset().positions {
                let rank = |at| scaled(positions.len(), at, task.weight());
                return task.with_positions(ranked(positions, rank(from)..rank(to)));
            }
            let whole = task.extent();
            let slice = Slice { start: whole.start + from, end: whole.start + to, ..whole };
            let slice = (slice.end - slice.start < slice.length).then_some(slice);
            Some(task.clone().with_subset(Subset { slice, ..task.subset().clone() }))
        };
        met.filter_map(narrowed).collect()
    };
    indices.map(share).collect()
}

/// `amount * part / whole`, where `part` is at most `whole`.
fn scaled(amount: u64, part: u64, whole: u64) -> u64 {
    (u128::from(amount) * u128::from(part) / u128::from(whole)) as u64
}
