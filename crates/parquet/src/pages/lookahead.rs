//! Goes through a chunk's pages ahead of the Arrow reader, to learn what their rows decode to.
//!
//! The pages are held until the reader comes for them, so that none is decompressed twice.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;
use icesift_cache::Cached;
use icesift_error::Result;
use parquet::basic::Type as Physical;

use super::delta::check_delta_lengths;
use super::spans::{DictionaryLengths, Span, measure};
use super::split::check_split_streams;
use super::{ColumnChunk, PageEntry};

/// Only a single row can be heavier than this and still be weighed to its end. Its further pages are not held.
const MAX_HELD_BYTES: usize = 32 << 20;

pub(crate) struct Lookahead {
    pub chunk: Arc<ColumnChunk>,
    dictionary: OnceLock<Result<Bytes>>,
    dictionary_lengths: OnceLock<Result<DictionaryLengths>>,
    /// Decompressed data pages, by the row after their last.
    held: Mutex<BTreeMap<usize, Bytes>>,
}

struct Decompressed(Bytes);

impl Cached for Decompressed {
    fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Lookahead {
    /// The chunk has all of its pages.
    pub fn new(chunk: Arc<ColumnChunk>) -> Self {
        Self { chunk, dictionary: OnceLock::new(), dictionary_lengths: OnceLock::new(), held: Mutex::default() }
    }

    /// The decompressed dictionary page.
    pub fn dictionary(&self, page: &PageEntry) -> Result<Bytes> {
        self.dictionary.get_or_init(|| self.read(page)).clone()
    }

    /// A decompressed data page.
    pub fn page(&self, page: &PageEntry) -> Result<Bytes> {
        if let Some(bytes) = locked(&self.held).get(&page.levels.end) {
            return Ok(bytes.clone());
        }
        let bytes = self.read(page)?;
        check_delta_lengths(&self.chunk.column, page, &bytes)?;
        check_split_streams(&self.chunk, page, &bytes)?;
        Ok(bytes)
    }

    /// The same, which is then held until the reader has passed it.
    pub fn hold(&self, page: &PageEntry) -> Result<Bytes> {
        self.page(page).inspect(|bytes| _ = locked(&self.held).insert(page.levels.end, bytes.clone()))
    }

    /// Lets go of the pages that lie wholly before this row.
    pub fn release_before(&self, row: usize) {
        locked(&self.held).retain(|end, _| *end > row);
    }

    /// About the bytes that these rows decode to. It stops counting once it is past `max_bytes`.
    pub fn weigh(&self, rows: Range<usize>, max_bytes: usize) -> Result<usize> {
        self.release_before(rows.start);
        let pages = &self.chunk.pages[self.chunk.pages.partition_point(|page| page.levels.end <= rows.start)..];
        let mut weight = 0;
        for page in pages.iter().take_while(|page| page.levels.start < rows.end) {
            let (spans, first_row) = (self.spans(page)?, page.levels.start);
            if weight > MAX_HELD_BYTES {
                locked(&self.held).remove(&page.levels.end);
            }
            let skipped = spans.partition_point(|span| first_row + span.rows.end <= rows.start);
            for span in spans[skipped..].iter().take_while(|span| first_row + span.rows.start < rows.end) {
                let (start, end) = (first_row + span.rows.start, first_row + span.rows.end);
                weight += span.bytes.saturating_mul(end.min(rows.end) - start.max(rows.start)) / (end - start);
                if weight > max_bytes {
                    return Ok(weight);
                }
            }
        }
        Ok(weight)
    }

    fn read(&self, page: &PageEntry) -> Result<Bytes> {
        Ok(self.chunk.read(page, |bytes| Ok(Decompressed(bytes)))?.0.clone())
    }

    /// A page is measured once, for all the threads that read its chunk.
    fn spans<'a>(&self, page: &'a PageEntry) -> Result<&'a [Span]> {
        let read = || self.hold(page);
        let spans = page.spans.get_or_init(|| measure(&self.chunk, page, self.dictionary_lengths()?, read));
        spans.as_deref().map_err(Clone::clone)
    }

    fn dictionary_lengths(&self) -> Result<Option<&DictionaryLengths>> {
        let page = self.chunk.dictionary.as_ref().filter(|_| self.chunk.column.physical_type() == Physical::BYTE_ARRAY);
        let Some(page) = page else { return Ok(None) };
        let lengths = self.dictionary_lengths.get_or_init(|| DictionaryLengths::new(page, &self.dictionary(page)?));
        lengths.as_ref().map(Some).map_err(Clone::clone)
    }
}

/// The Arrow reader wants pages that it could send to another thread, though it never does.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
