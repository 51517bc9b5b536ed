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
use super::{ColumnChunk, Lookahead, PageEntry};

pub(crate) struct PageCursor {
    pub chunk: Arc<ColumnChunk>,
    /// For a chunk that the Arrow reader decodes. Pages that are read here for their levels wait there for that reader.
    pub lookahead: Option<Arc<Lookahead>>,
    /// By the row after their last.
    pages: RefCell<BTreeMap<usize, Arc<DataPage>>>,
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
        Self { chunk, lookahead, pages: RefCell::default() }
    }

    /// The dictionary, as `decode` makes it, which must be the same for every scan.
    pub fn dictionary(&self, decode: impl FnOnce(PageValues) -> Result<ArrayRef>) -> Result<ArrayRef> {
        let entry = self.chunk.dictionary.as_ref().ok_or_else(|| error!(Corrupt, "its dictionary page is missing"))?;
        let dictionary = self.chunk.read(entry, |bytes| {
            let page = DataPage::new(&self.chunk, entry, &bytes)?;
            let array = decode(PageValues { values: Selection::all(0..page.count), page: Arc::new(page) })?;
            Ok(Dictionary { bytes: array.get_array_memory_size().max(bytes.len()), array })
        });
        Ok(dictionary?.array.clone())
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
            let (page, rows) = loaded?;
            let values = match &page.validity {
                None => {
                    nulls.append_n_non_nulls(rows.count());
                    rows
                }
                Some(validity) => {
                    let window = rows.window();
                    let valid = Selection::new(window.start, validity.slice(window.start, window.len()));
                    nulls.append_buffer(&NullBuffer::new(rows.membership(&valid)));
                    Selection::new(validity.slice(0, window.start).count_set_bits(), valid.membership(&rows))
                }
            };
            if !values.is_empty() {
                visit(PageValues { page, values })?;
            }
        }
        check_found(nulls.len(), rows)?;
        Ok(nulls.finish())
    }

    /// Which of the selected rows have a definition level of at least `level`.
    pub fn defined_to(&self, level: u32, rows: &Selection) -> Result<BooleanBuffer> {
        let mut defined = BooleanBufferBuilder::new(rows.count());
        for loaded in self.load(rows) {
            let (page, rows) = loaded?;
            defined.append_buffer(&bits::pack(&page.defined_to(level, rows.window()), rows.mask()));
        }
        check_found(defined.len(), rows)?;
        Ok(defined.finish())
    }

    /// About the bytes of the selected values, or of the pages held for them if that is more. The pages at the
    /// window's ends don't count, as no smaller window could do without them.
    pub fn weigh(&self, rows: &Selection) -> usize {
        let touched: Vec<_> = self.touched(rows).collect();
        let share = |(page, rows): &(&PageEntry, Selection)| page.uncompressed_len * rows.count() / page.levels.len();
        let inner = touched.get(1..touched.len().saturating_sub(1)).unwrap_or_default();
        touched.iter().map(share).sum::<usize>().max(inner.iter().map(|(page, _)| page.uncompressed_len).sum())
    }

    /// The pages that have a selected row, each with its part of the selection.
    fn touched<'a>(&'a self, rows: &'a Selection) -> impl Iterator<Item = (&'a PageEntry, Selection)> {
        let (pages, window) = (&self.chunk.pages, rows.window());
        let first = pages.partition_point(|page| page.levels.end <= window.start);
        let met = pages[first..].iter().take_while(move |page| page.levels.start < window.end);
        met.map(|page| (page, rows.within(page.levels.clone()))).filter(|(_, rows)| !rows.is_empty())
    }

    fn load<'a>(&'a self, rows: &'a Selection) -> impl Iterator<Item = Result<(Arc<DataPage>, Selection)>> {
        self.release_before(rows.window().start);
        self.touched(rows).map(|(entry, rows)| Ok((self.page(entry)?, rows)))
    }

    /// One of the chunk's pages, which is held until a window starts after it.
    pub(super) fn page(&self, entry: &PageEntry) -> Result<Arc<DataPage>> {
        Ok(match self.pages.borrow_mut().entry(entry.levels.end) {
            Entry::Occupied(held) => held.get().clone(),
            Entry::Vacant(slot) => slot.insert(self.read(entry)?).clone(),
        })
    }

    fn read(&self, entry: &PageEntry) -> Result<Arc<DataPage>> {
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

fn check_found(found: usize, rows: &Selection) -> Result<()> {
    ensure!(found == rows.count(), Internal, "rows were read that its chunk was not opened for");
    Ok(())
}
