//! Rows that have passed the filter, and wait until it is known which pages to fetch for them.

use std::ops::Range;

use icesift_expr::Selection;

use super::WINDOW_ROWS;

/// Rows in more places than this are in about every page, so there is no use in waiting for more.
const MAX_RUNS: usize = 256;

pub(super) struct Survivors {
    selections: Vec<Selection>,
    rows: usize,
    /// Of consecutive rows. Each selection has one at least, which bounds their number too.
    runs: usize,
    limit: Option<usize>,
}

impl Survivors {
    pub fn up_to(limit: Option<u64>) -> Self {
        Self { selections: Vec::new(), rows: 0, runs: 0, limit: limit.map(|rows| rows as usize) }
    }

    /// `rows` come after those added before.
    pub fn add(&mut self, rows: &Selection) {
        let rows = rows.first(self.limit.map_or(usize::MAX, |limit| limit - self.rows));
        if !rows.is_empty() {
            self.rows += rows.count();
            self.runs += rows.runs().count();
            self.selections.push(rows);
        }
    }

    /// While rows wait, the filter lets go of pages that they may need again, so many rows had better not.
    pub fn has_room(&self) -> bool {
        self.runs <= MAX_RUNS && self.rows < self.limit.unwrap_or(WINDOW_ROWS)
    }

    pub fn make_up_limit(&self) -> bool {
        self.limit == Some(self.rows)
    }

    /// Sorted stretches that cover these rows and the `later` ones.
    pub fn stretches_with(&self, later: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
        let mut stretches: Vec<_> = match self.runs {
            ..=MAX_RUNS => self.selections.iter().flat_map(Selection::runs).chain(later).collect(),
            _ => self.selections.iter().map(Selection::window).chain(later).collect(),
        };
        stretches.dedup_by(|next, kept| {
            let adjoins = kept.end == next.start;
            if adjoins {
                kept.end = next.end;
            }
            adjoins
        });
        stretches
    }

    pub fn selections(&self) -> &[Selection] {
        &self.selections
    }
}
