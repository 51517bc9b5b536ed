//! The shape of a column of lists, from the levels of one leaf column below it.
//!
//! A page's header counts its levels and not its rows, and a row may go on in the next page. So the pages are counted
//! in order, as far as rows are asked for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use icesift_error::{Context, Result, ensure};
use icesift_expr::{Selection, bits};
use icesift_layout::{ListShape, Slots};

use super::PageCursor;

/// Keeps the bitmaps of one row within a few hundred mebibytes. Its elements could not be decoded either.
const MAX_SLOTS: usize = i32::MAX as usize;

pub(crate) struct RepetitionCursor {
    cursor: Rc<PageCursor>,
    lists: ListLevels,
    /// For each page that has been counted, the rows that begin in it or before it, and the slots up to its end.
    ends: RefCell<Vec<Counts>>,
    /// The slots of the current window's pages, by their index.
    held: RefCell<BTreeMap<usize, Rc<Slots>>>,
}

/// Which of the lists above a leaf are meant.
pub(crate) struct ListLevels {
    pub name: String,
    /// The repetition level of their elements.
    pub repetition: u32,
    /// The definition level from which a list is not null. From the next one on, it has elements.
    pub definition: u32,
    /// How many lists there are at most.
    pub rows: usize,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    rows: usize,
    slots: usize,
}

impl RepetitionCursor {
    /// The cursor's chunk has all of its pages.
    pub fn new(cursor: Rc<PageCursor>, lists: ListLevels) -> Self {
        Self { cursor, lists, ends: RefCell::default(), held: RefCell::default() }
    }

    /// Goes through the pages of these rows, giving the index of each, its slots, and which of those are the rows'.
    /// It stops early if `visit` returns false.
    fn for_each_page(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &Slots, Range<usize>) -> Result<bool>,
    ) -> Result<()> {
        let first_page = self.advance_to(rows.start)?;
        for index in first_page..self.cursor.chunk.pages.len() {
            let (page, before) = (self.page(index)?, self.counts_before(index));
            let start_of = |row: usize| nth_set_bit(&page.starts, row - before.rows);
            let start = if index == first_page { start_of(rows.start) } else { None };
            let end = (rows.end < self.counts_before(index + 1).rows).then(|| start_of(rows.end)).flatten();
            if !visit(index, &page, start.unwrap_or(0)..end.unwrap_or(page.starts.len()))? || end.is_some() {
                return Ok(());
            }
        }
        let found = self.counts_before(self.cursor.chunk.pages.len()).rows;
        ensure!(found == rows.end, Corrupt, "its pages have too few rows");
        Ok(())
    }

    /// Lets go of the pages before the one in which a row begins, and gives the index of that one.
    fn advance_to(&self, row: usize) -> Result<usize> {
        loop {
            let index = self.ends.borrow().partition_point(|end| end.rows <= row);
            ensure!(index < self.cursor.chunk.pages.len(), Corrupt, "its pages have too few rows");
            self.held.borrow_mut().retain(|held, _| *held >= index);
            self.cursor.release_before(self.cursor.chunk.pages[index].levels.start);
            if index < self.ends.borrow().len() {
                return Ok(index);
            }
            self.page(index)?;
        }
    }

    fn counts_before(&self, index: usize) -> Counts {
        self.ends.borrow()[..index].last().copied().unwrap_or_default()
    }

    /// The pages before it have been counted.
    fn page(&self, index: usize) -> Result<Rc<Slots>> {
        if let Some(slots) = self.held.borrow().get(&index) {
            return Ok(slots.clone());
        }
        let before = self.counts_before(index);
        let slots = Rc::new(self.decode(index, before.slots)?);
        if index == self.ends.borrow().len() {
            let begins_row = slots.starts.iter().next() == Some(true);
            ensure!(index > 0 || begins_row, Corrupt, "its first page begins in the middle of a row");
            let rows = before.rows + slots.starts.count_set_bits();
            ensure!(rows <= self.lists.rows, Corrupt, "its pages have too many rows");
            self.ends.borrow_mut().push(Counts { rows, slots: before.slots + slots.starts.len() });
        }
        self.held.borrow_mut().insert(index, slots.clone());
        Ok(slots)
    }

    fn decode(&self, index: usize, first: usize) -> Result<Slots> {
        let (chunk, ListLevels { repetition, definition, .. }) = (&self.cursor.chunk, &self.lists);
        let all = 0..chunk.pages[index].levels.len();
        let page = self.cursor.page(&chunk.pages[index], &Selection::all(all.clone()))?;
        let levels = page.repetition.decode()?.expect("a leaf below a list has repetition levels");
        // The further elements of deeper lists have levels too, but no slots here.
        let has_deeper_lists = chunk.column.max_rep_level() as u32 > *repetition;
        let is_slot = has_deeper_lists.then(|| !&levels.at_least(repetition + 1));
        let of_slots =
            |bits: BooleanBuffer| is_slot.as_ref().map_or(bits.clone(), |is_slot| bits::pack(&bits, is_slot));

        let continues = of_slots(levels.at_least(*repetition));
        let filled = of_slots(page.defined_to(definition + 1, all.clone()));
        ensure!(!(&continues & &!&filled).has_true(), Corrupt, "its levels continue a list without an element");
        Ok(Slots { first, starts: !&continues, filled, valid: of_slots(page.defined_to(*definition, all)) })
    }

    fn naming_column<T>(&self, result: Result<T>) -> Result<T> {
        result.context(|| format!("column {}", self.lists.name))
    }
}

impl ListShape for RepetitionCursor {
    fn slots(&self, rows: Range<usize>) -> Result<Slots> {
        let (mut first, mut bitmaps) = (None, [(); 3].map(|()| BooleanBufferBuilder::new(rows.len())));
        self.naming_column(self.for_each_page(rows, |_, page, part| {
            let fits = bitmaps[0].len() + part.len() <= MAX_SLOTS;
            ensure!(fits, LimitExceeded, "a single row decodes to more than the limit of 2 GiB");
            first.get_or_insert(page.first + part.start);
            for (bitmap, bits) in bitmaps.iter_mut().zip([&page.starts, &page.filled, &page.valid]) {
                bitmap.append_buffer(&bits.slice(part.start, part.len()));
            }
            Ok(true)
        }))?;
        let [starts, filled, valid] = bitmaps.map(|mut bitmap| bitmap.finish());
        Ok(Slots { first: first.unwrap_or(0), starts, filled, valid })
    }

    /// A byte for each slot, and the pages that are held. The pages at the ends don't count, as no smaller window could
    /// do without them.
    fn weigh(&self, rows: Range<usize>, max_bytes: usize) -> Result<usize> {
        let (mut weight, mut is_first) = (0, true);
        self.naming_column(self.for_each_page(rows, |index, page, part| {
            let is_inner = !std::mem::take(&mut is_first) && part.end == page.starts.len();
            weight += part.len() + if is_inner { self.cursor.chunk.pages[index].uncompressed_len } else { 0 };
            Ok(weight <= max_bytes)
        }))?;
        Ok(weight)
    }

    fn slots_per_row(&self) -> f64 {
        self.cursor.chunk.levels as f64 / self.lists.rows.max(1) as f64
    }
}

impl fmt::Display for RepetitionCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lists.name)
    }
}

/// The position of the set bit that has `skipped` others before it. Arrow's own search takes a step for each of those.
fn nth_set_bit(bits: &BooleanBuffer, mut skipped: usize) -> Option<usize> {
    for (index, word) in bits.bit_chunks().iter_padded().enumerate() {
        match skipped.checked_sub(word.count_ones() as usize) {
            Some(rest) => skipped = rest,
            None => return (0..64).filter(|bit| word >> bit & 1 == 1).nth(skipped).map(|bit| 64 * index + bit),
        }
    }
    None
}
