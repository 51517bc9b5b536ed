//! Which rows of a window are wanted.

use std::ops::Range;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use icesift_error::Result;

use crate::bits;

/// Some of the rows in a window. Whatever is read under a selection has one value for each selected row.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    start: usize,
    mask: BooleanBuffer,
    count: usize,
}

impl Selection {
    /// The rows `start + i` for which bit `i` is set.
    pub fn new(start: usize, mask: BooleanBuffer) -> Self {
        Self { start, count: bits::count(&mask), mask }
    }

    pub fn all(window: Range<usize>) -> Self {
        Self { start: window.start, mask: BooleanBuffer::new_set(window.len()), count: window.len() }
    }

    pub fn none(window: Range<usize>) -> Self {
        Self { start: window.start, mask: BooleanBuffer::new_unset(window.len()), count: 0 }
    }

    pub fn window(&self) -> Range<usize> {
        self.start..self.start + self.mask.len()
    }

    /// One bit for each row of the window.
    pub fn mask(&self) -> &BooleanBuffer {
        &self.mask
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_all(&self) -> bool {
        self.count == self.mask.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        self.mask.set_indices().map(|index| self.start + index)
    }

    /// The first selected row from `row` on, which is in the window or at its end.
    pub fn first_from(&self, row: usize) -> Option<usize> {
        let rest = self.mask.slice(row - self.start, self.window().end - row);
        rest.set_indices().next().map(|index| row + index)
    }

    /// From the first selected row to the last.
    pub fn extent(&self) -> Range<usize> {
        let Some(first) = self.rows().next() else { return 0..0 };
        let words = self.mask.bit_chunks().iter_padded().enumerate().filter(|(_, word)| *word != 0);
        first..words.last().map_or(first, |(index, word)| self.start + 64 * index + word.ilog2() as usize + 1)
    }

    /// The stretches of consecutive selected rows.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.mask.set_slices().map(|(from, until)| self.start + from..self.start + until)
    }

    /// A bit for each selected row.
    #[inline]
    pub fn test_each(&self, test: impl Fn(usize) -> bool) -> BooleanBuffer {
        if self.is_all() {
            return BooleanBuffer::collect_bool(self.count, |index| test(self.start + index));
        }
        let mut rows = self.rows();
        BooleanBuffer::collect_bool(self.count, |_| rows.next().is_some_and(&test))
    }

    /// The part that lies in `rows`, which overlap the window, numbered from `rows.start`.
    pub fn within(&self, rows: Range<usize>) -> Self {
        let window = self.window();
        let part = self.slice(window.start.max(rows.start)..window.end.min(rows.end));
        Self { start: part.start - rows.start, ..part }
    }

    /// A smaller window of the same rows.
    pub fn slice(&self, window: Range<usize>) -> Self {
        let mask = self.mask.slice(window.start - self.start, window.len());
        match self.count {
            _ if self.is_all() => Self { start: window.start, count: mask.len(), mask },
            0 => Self { start: window.start, count: 0, mask },
            _ => Self::new(window.start, mask),
        }
    }

    /// The same rows under numbers that are higher by `offset`.
    pub fn shifted(&self, offset: usize) -> Self {
        Self { start: self.start + offset, ..self.clone() }
    }

    /// The first `count` of the selected rows.
    pub fn first(&self, count: usize) -> Self {
        if count >= self.count {
            return self.clone();
        }
        self.slice(self.start..self.start + self.mask.find_nth_set_bit_position(0, count))
    }

    /// Consecutive windows that each hold at most `limit` of the selected rows, and at least one.
    pub fn pieces(&self, limit: usize) -> Vec<Self> {
        if self.count <= limit {
            return if self.is_empty() { Vec::new() } else { vec![self.clone()] };
        }
        let mut starts: Vec<_> = match self.is_all() {
            true => self.window().step_by(limit).collect(),
            false => self.rows().step_by(limit).collect(),
        };
        starts.push(self.window().end);
        starts.windows(2).map(|pair| self.slice(pair[0]..pair[1])).collect()
    }

    /// The selected rows whose bit is set in `keep`, which has one bit for each of them.
    pub fn narrowed(&self, keep: &BooleanBuffer) -> Self {
        debug_assert_eq!(keep.len(), self.count);
        Self::new(self.start, if self.is_all() { keep.clone() } else { bits::spread(keep, &self.mask) })
    }

    /// These rows less those of `other`, in the same window.
    pub fn without(&self, other: &Self) -> Self {
        if other.is_empty() { self.clone() } else { Self::new(self.start, &self.mask & &!&other.mask) }
    }

    /// For each selected row, whether `other`, in the same window, has it too.
    pub fn membership(&self, other: &Self) -> BooleanBuffer {
        self.pick(other.mask.clone())
    }

    /// The selected rows' bits, of those for the whole window.
    pub fn pick(&self, window: BooleanBuffer) -> BooleanBuffer {
        if self.is_all() { window } else { bits::pack(&window, &self.mask) }
    }

    /// The selected rows of an array that covers the window.
    pub fn apply(&self, window: ArrayRef) -> Result<ArrayRef> {
        if self.is_all() {
            return Ok(window);
        }
        Ok(arrow::compute::filter(&window, &BooleanArray::new(self.mask.clone(), None))?)
    }
}
