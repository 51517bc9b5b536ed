//! Which rows a task's positions and the filter's terms on `_pos` leave, which no index tells.

use std::ops::Range;

use icesift_expr::{Expr, Op, ROW_INDEX_ID, residual};
use icesift_format::{Summaries, Summary};
use roaring::RoaringTreemap;

use super::backlog::joined;

/// Testing this many positions one by one costs little.
const MIN_STRETCH_ROWS: usize = 1024;

/// Cuts sorted stretches down by halving them, as long as a set of positions rules some of their rows out.
pub(super) fn narrowed_by_positions(
    mut stretches: Vec<Range<usize>>,
    filter: &Expr,
    first_position: u64,
) -> Vec<Range<usize>> {
    let is_on_positions =
        |term: &&Expr| matches!((term.op(), term.args()), (Op::In(_), [it]) if *it.op() == Op::RowIndex);
    let terms = filter.conjuncts().iter().filter(is_on_positions).cloned();
    let Some(terms) = terms.reduce(Expr::and) else { return stretches };
    let mut kept = Vec::new();
    while let Some(rows) = stretches.pop() {
        let positions = Summary::of_positions(first_position + rows.start as u64..first_position + rows.end as u64);
        match residual(&terms, &Summaries([(ROW_INDEX_ID, positions)].into_iter().collect())).as_truth() {
            Some(false) => {}
            None if rows.len() > MIN_STRETCH_ROWS => {
                let middle = rows.start.midpoint(rows.end);
                stretches.extend([rows.start..middle, middle..rows.end]);
            }
            _ => kept.push(rows),
        }
    }
    joined(kept.into_iter())
}

/// Sorted runs of rows that hold all of these positions, and few others.
pub(super) fn covering_runs(positions: &RoaringTreemap) -> Vec<Range<u64>> {
    let (mut runs, mut rest) = (Vec::<Range<u64>>::new(), positions.iter());
    let past_last = positions.max().map_or(0, |last| last + 1);
    while let Some(start) = rest.next() {
        let end = past_last.min(start + MIN_STRETCH_ROWS as u64);
        match runs.last_mut() {
            Some(last) if start - last.end < MIN_STRETCH_ROWS as u64 => last.end = end,
            _ => runs.push(start..end),
        }
        rest.advance_to(end);
    }
    runs
}
