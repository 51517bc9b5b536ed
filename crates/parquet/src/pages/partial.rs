//! A page that is decompressed only as far as its rows are wanted.
//!
//! That pays when a few rows are picked from a large page or dictionary: on average half of it is never needed. Only
//! zstd can stop and go on, and only plain values can be read before the page has ended.

use std::cell::RefCell;
use std::sync::Arc;

use bytes::Bytes;
use icesift_error::Result;
use icesift_expr::Selection;
use parquet::basic::{CompressionCodec, Encoding};
use zstd::zstd_safe::{DCtx, InBuffer, OutBuffer, ResetDirective};

use super::data_page::DataPage;
use super::{ColumnChunk, PageEntry, PageKind};

/// zstd decodes this much at a time.
const BLOCK_BYTES: usize = 128 << 10;
/// The decoder keeps a copy of its own of what it has decompressed.
const MAX_PAGE_BYTES: usize = 8 << 20;
/// With more than one row in this many selected, later windows would want the rest.
const SPARSE: usize = 256;
const MAX_SPARE_DECODERS: usize = 2;

thread_local! {
    /// Their buffers take longer to allocate than to fill.
    static SPARE_DECODERS: RefCell<Vec<DCtx<'static>>> = RefCell::default();
}

pub(super) struct PartialPage {
    /// `None` once it has been given back.
    decoder: Option<DCtx<'static>>,
    compressed: Bytes,
    decompressed: Bytes,
    page: Option<Arc<DataPage>>,
}

impl PartialPage {
    /// `None` if the page is better decompressed at once. `rows` are those that are wanted first.
    pub fn open(chunk: &ColumnChunk, entry: &PageEntry, rows: &Selection) -> Result<Option<Self>> {
        let is_plain = entry.encoding == Encoding::PLAIN || entry.version == PageKind::Dictionary;
        // The cache holds whole pages.
        let can_stop =
            chunk.codec == CompressionCodec::ZSTD && chunk.is_compressed(entry) && is_plain && !chunk.has_cache();
        let last_block = entry.uncompressed_len.saturating_sub(1) / BLOCK_BYTES * BLOCK_BYTES;
        if !can_stop
            || entry.uncompressed_len > MAX_PAGE_BYTES
            || rows.count() * SPARSE > entry.levels.len()
            || expected_len(entry, rows.extent().end) > last_block
        {
            return Ok(None);
        }
        let (levels, compressed) = chunk.fetch(entry)?;
        let mut decoder = SPARE_DECODERS.with_borrow_mut(Vec::pop).unwrap_or_default();
        let is_ready = decoder.reset(ResetDirective::SessionOnly).is_ok();
        Ok(is_ready.then(|| Self { decoder: Some(decoder), compressed, decompressed: levels, page: None }))
    }

    /// The page, with the values of at least its first `rows` rows. `None` if something is amiss, which reading the page
    /// as a whole will put into words.
    pub fn reach(&mut self, chunk: &ColumnChunk, entry: &PageEntry, rows: usize) -> Option<Arc<DataPage>> {
        while !self.page.as_ref().is_some_and(|page| page.has_rows(rows)) {
            // Each step copies all that came before it, so there must be few.
            let len = expected_len(entry, rows).max(self.decompressed.len() * 5 / 4 + 1);
            chunk.counts.time_decompression(|| self.decompress_to(len.min(entry.uncompressed_len)))?;
            self.page = match len < entry.uncompressed_len {
                true => DataPage::start_of(chunk, entry, &self.decompressed).ok().map(Arc::new),
                false => Some(Arc::new(DataPage::new(chunk, entry, &self.decompressed).ok()?)),
            };
        }
        self.page.clone()
    }

    fn decompress_to(&mut self, len: usize) -> Option<()> {
        let mut bytes = Vec::with_capacity(len);
        bytes.extend_from_slice(&self.decompressed);
        let (decoder, start) = (self.decoder.as_mut().expect("it is not dropped"), bytes.len());
        let (mut input, mut output) = (InBuffer::around(&self.compressed), OutBuffer::around_pos(&mut bytes, start));
        while output.pos() < len {
            let before = (input.pos(), output.pos());
            decoder
                .decompress_stream(&mut output, &mut input)
                .ok()
                .filter(|_| (input.pos(), output.pos()) != before)?;
        }
        (self.compressed, self.decompressed) = (self.compressed.slice(input.pos()..), bytes.into());
        Some(())
    }
}

/// Where the first `rows` rows will have ended, if the values are of about one size. The levels come before them.
fn expected_len(entry: &PageEntry, rows: usize) -> usize {
    let share = (entry.uncompressed_len as u64 * rows as u64 / entry.levels.len().max(1) as u64) as usize;
    share + entry.uncompressed_len / 64
}

impl Drop for PartialPage {
    fn drop(&mut self) {
        let keep = |spare: &RefCell<Vec<_>>| {
            let spare = &mut *spare.borrow_mut();
            spare.extend(self.decoder.take().filter(|_| spare.len() < MAX_SPARE_DECODERS));
        };
        let _ = SPARE_DECODERS.try_with(keep);
    }
}
