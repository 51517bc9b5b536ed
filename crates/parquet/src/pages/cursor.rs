//! Keeps a reader's place in a leaf column: the decompressed pages of the current window.
//!
//! Here a row is whatever has a level. Inside a list, that is a slot and not one of the table's rows.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBufferBuilder, NullBufferBuilder};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use bytes::Bytes;
use icesift_cache::Cached;
use icesift_error::{Result, ensure, error};
use icesift_expr::{Selection, bits};

use super::data_page::DataPage;
use super::partial::PartialPage;
use super::{ColumnChunk, Lookahead, PageEntry};

pub(crate) struct PageCursor {
    pub chunk: Arc<ColumnChunk>,
    /// For a chunk that the Arrow reader decodes. Pages that are read here for their levels wait there for that reader.
    pub lookahead: Option<Arc<Lookahead>>,
    /// By the row after their last.
    pages: RefCell<BTreeMap<usize, HeldPage>>,
    dictionary_page: RefCell<Option<HeldPage>>,
}

enum HeldPage {
    Whole(Arc<DataPage>),
    Partial(PartialPage),
}

/// Some of a page's values.
pub(crate) struct PageValues {
    pub page: Arc<DataPage>,
    pub values: Selection,
}

struct Dictionary {
    array: ArrayRef,
    /// It may be a view of its page.
    bytes: usize,
}

impl Cached for Dictionary {
    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl PageCursor {
    pub fn new(chunk: Arc<ColumnChunk>) -> Self {
        let lookahead = (chunk.is_whole && !chunk.takes_page_path()).then(|| Arc::new(Lookahead::new(chunk.clone())));
        Self { chunk, lookahead, pages: RefCell::default(), dictionary_page: RefCell::default() }
    }

    /// The dictionary, as `decode` makes it, which must be the same for every scan.
    pub fn dictionary(&self, decode: impl FnOnce(PageValues) -> Result<ArrayRef>) -> Result<ArrayRef> {
        let entry = self.dictionary_entry()?;
        self.dictionary_page.take();
        let dictionary = self.chunk.read(entry, |bytes| {
            let page = DataPage::new(&self.chunk, entry, &bytes)?;
            let array = decode(PageValues { values: Selection::all(0..page.count), page: Arc::new(page) })?;
            Ok(Dictionary { bytes: array.get_array_memory_size().max(bytes.len()), array })
        });
        Ok(dictionary?.array.clone())
    }

    /// Some of the dictionary's values, for a reader that has no use for all.
    pub fn dictionary_values(&self, values: &Selection) -> Result<PageValues> {
        let (entry, slot) = (self.dictionary_entry()?, &mut *self.dictionary_page.borrow_mut());
        let held = match slot {
            Some(held) => held,
            None => slot.insert(self.start_reading(entry, values)?),
        };
        Ok(PageValues { page: self.reach(held, entry, values)?, values: values.slice(values.extent()) })
    }

    fn dictionary_entry(&self) -> Result<&PageEntry> {
        self.chunk.dictionary.as_ref().ok_or_else(|| error!(Corrupt, "its dictionary page is missing"))
    }

    /// Visits the values of the selected rows, page by page, and returns which of those rows are null. Each page is
    /// visited before the next is decompressed, so while it is still in the processor's cache.
    pub fn for_each_piece(
        &self,
        rows: &Selection,
        mut visit: impl FnMut(PageValues) -> Result<()>,
    ) -> Result<Option<NullBuffer>> {
        let mut nulls = NullBufferBuilder::new(rows.count());
        for loaded in self.load(rows) {
            let (_, page, rows) = loaded?;
            let (values, is_valid) = values_of(&page, rows.clone());
            match is_valid {
                Some(is_valid) => nulls.append_buffer(&NullBuffer::new(is_valid)),
                None => nulls.append_n_non_nulls(rows.count()),
            }
            if !values.is_empty() {
                visit(PageValues { page, values })?;
            }
        }
        check_found(nulls.len(), rows)?;
        Ok(nulls.finish())
    }

    /// The selected rows that are not null, and for whose values `test` gives a set bit.
    ///
    /// Where at least one row in `dense` is selected, the rows between them are tested too. That is quicker than
    /// picking the values out, and then putting their bits back.
    pub fn select(
        &self,
        rows: &Selection,
        dense: usize,
        test: impl Fn(&PageValues) -> Result<BooleanBuffer>,
    ) -> Result<BooleanBuffer> {
        let (window, mut found) = (rows.window(), 0);
        let mut passed = BooleanBufferBuilder::new(window.len());
        for loaded in self.load(rows) {
            let (first_row, page, rows) = loaded?;
            let is_dense = rows.count() * dense >= rows.window().len();
            let tested = if is_dense { Selection::all(rows.window()) } else { rows.clone() };
            let (values, is_valid) = values_of(&page, tested.clone());
            found += rows.count();
            if !values.is_empty() {
                let bits = test(&PageValues { page, values })?;
                let bits = is_valid.map_or_else(|| bits.clone(), |is_valid| bits::spread(&bits, &is_valid));
                passed.append_n(first_row + rows.window().start - window.start - passed.len(), false);
                passed.append_buffer(&if tested.is_all() { bits } else { bits::spread(&bits, tested.mask()) });
            }
        }
        check_found(found, rows)?;
        passed.append_n(window.len() - passed.len(), false);
        Ok(&passed.finish() & rows.mask())
    }

    /// Which of the selected rows have a definition level of at least `level`.
    pub fn defined_to(&self, level: u32, rows: &Selection) -> Result<BooleanBuffer> {
        let mut defined = BooleanBufferBuilder::new(rows.count());
        for loaded in self.load(rows) {
            let (_, page, rows) = loaded?;
            defined.append_buffer(&rows.pick(page.defined_to(level, rows.window())));
        }
        check_found(defined.len(), rows)?;
        Ok(defined.finish())
    }

    /// About the bytes of the selected values, or of the pages held for them if that is more. The pages at the
    /// window's ends don't count, as no smaller window could do without them.
    pub fn weigh(&self, rows: &Selection) -> usize {
        let touched: Vec<_> = self.touched(rows).collect();
        let inner = touched.get(1..touched.len().saturating_sub(1)).unwrap_or_default();
        touched.iter().map(share).sum::<usize>().max(inner.iter().map(|(page, _)| page.uncompressed_len).sum())
    }

    /// The bytes of the selected values, if each page's are of one size.
    pub fn share_of_pages(&self, rows: &Selection) -> usize {
        self.touched(rows).map(|touched| share(&touched)).sum()
    }

    /// The pages that have a selected row, each with its part of the selection.
    fn touched<'a>(&'a self, rows: &'a Selection) -> impl Iterator<Item = (&'a PageEntry, Selection)> {
        let (pages, window) = (&self.chunk.pages, rows.window());
        let first = pages.partition_point(|page| page.levels.end <= window.start);
        let met = pages[first..].iter().take_while(move |page| page.levels.start < window.end);
        met.map(|page| (page, rows.within(page.levels.clone()))).filter(|(_, rows)| !rows.is_empty())
    }

    /// The same pages decompressed. Each comes with the number of its first row, and the rows that are selected in it.
    fn load<'a>(&'a self, rows: &'a Selection) -> impl Iterator<Item = Result<(usize, Arc<DataPage>, Selection)>> {
        self.release_before(rows.window().start);
        self.touched(rows).map(|(entry, rows)| {
            let page = self.page(entry, &rows)?;
            // No window may reach beyond the values that have been decompressed.
            let rows = if page.has_rows(rows.window().end) { rows } else { rows.slice(rows.extent()) };
            Ok((entry.levels.start, page, rows))
        })
    }

    /// One of the chunk's pages, with the values of these of its rows. It is held until a window starts after it.
    pub(super) fn page(&self, entry: &PageEntry, rows: &Selection) -> Result<Arc<DataPage>> {
        match self.pages.borrow_mut().entry(entry.levels.end) {
            Entry::Occupied(held) => self.reach(held.into_mut(), entry, rows),
            Entry::Vacant(slot) => self.reach(slot.insert(self.start_reading(entry, rows)?), entry, rows),
        }
    }

    fn start_reading(&self, entry: &PageEntry, rows: &Selection) -> Result<HeldPage> {
        let partial = if self.lookahead.is_none() { PartialPage::open(&self.chunk, entry, rows)? } else { None };
        partial.map_or_else(|| self.read_whole(entry).map(HeldPage::Whole), |partial| Ok(HeldPage::Partial(partial)))
    }

    fn reach(&self, held: &mut HeldPage, entry: &PageEntry, rows: &Selection) -> Result<Arc<DataPage>> {
        let page = match held {
            HeldPage::Whole(page) => Some(page.clone()),
            HeldPage::Partial(partial) => partial.reach(&self.chunk, entry, rows.extent().end),
        };
        page.map_or_else(|| self.read_whole(entry).inspect(|page| *held = HeldPage::Whole(page.clone())), Ok)
    }

    fn read_whole(&self, entry: &PageEntry) -> Result<Arc<DataPage>> {
        let decode = |bytes: Bytes| DataPage::new(&self.chunk, entry, &bytes);
        match &self.lookahead {
            Some(lookahead) => decode(lookahead.hold(entry)?).map(Arc::new),
            None => self.chunk.read(entry, decode),
        }
    }

    /// Lets go of the pages that lie wholly before this row.
    pub(super) fn release_before(&self, row: usize) {
        self.pages.borrow_mut().retain(|end, _| *end > row);
        self.lookahead.iter().for_each(|lookahead| lookahead.release_before(row));
    }
}

fn share((page, rows): &(&PageEntry, Selection)) -> usize {
    page.uncompressed_len * rows.count() / page.levels.len()
}

/// The values of some of a page's rows, and for each of those rows whether it has one, unless all do.
fn values_of(page: &DataPage, rows: Selection) -> (Selection, Option<BooleanBuffer>) {
    let Some(validity) = &page.validity else { return (rows, None) };
    let window = rows.window();
    let valid = Selection::new(window.start, validity.slice(window.start, window.len()));
    let first = page.values_before(window.start);
    let values = match rows.is_all() {
        true => Selection::all(first..first + valid.count()),
        false => Selection::new(first, valid.membership(&rows)),
    };
    (values, Some(rows.membership(&valid)))
}

fn check_found(found: usize, rows: &Selection) -> Result<()> {
    ensure!(found == rows.count(), Internal, "rows were read that its chunk was not opened for");
    Ok(())
}
