//! Where a column chunk's pages are, found by walking their headers. No page is fetched until it is wanted.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use bytes::Bytes;
use icesift_cache::{Cached, FileCache};
use icesift_error::{MAX_DECODED_BYTES, Result, ensure, error};
use icesift_format::PageCounts;
use icesift_storage::Source;
use parquet::basic::{CompressionCodec, Encoding, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::decompress::decompress;
use super::header::{Contents, PageHeader, PageKind};
use super::spans::Span;
use super::wanted::PageLocation;
use crate::ranges::chunk_range;

/// A chunk up to this size is read whole. A larger one is read by the page, so that memory doesn't follow it.
pub(super) const WHOLE_CHUNK_BYTES: u64 = 128 << 10;

pub(crate) struct ColumnChunk {
    pub column: ColumnDescPtr,
    pub dictionary: Option<PageEntry>,
    /// In the table's type.
    pub(crate) decoded_dictionary: OnceLock<Result<ArrayRef>>,
    /// The data pages that aren't empty: all of them, or those that it was opened for.
    pub pages: Vec<PageEntry>,
    pub is_whole: bool,
    /// Of the whole chunk.
    pub levels: usize,
    pub(super) codec: CompressionCodec,
    bytes: Source,
    /// This chunk's alone, since in a damaged file two columns may claim the same page.
    cache: FileCache,
    pub(super) counts: Arc<PageCounts>,
}

pub(crate) struct PageEntry {
    /// Its levels, counted through the chunk. In a flat column these are its rows.
    pub levels: Range<usize>,
    pub encoding: Encoding,
    pub version: PageKind,
    pub uncompressed_len: usize,
    /// Where its bytes lie among its rows, once that has been measured for the Arrow reader.
    pub(super) spans: OnceLock<Result<Vec<Span>>>,
    body: Range<u64>,
    checksum: Option<u32>,
    was_read: AtomicBool,
}

/// Those of all the pages of a chunk.
struct Headers(Vec<PageHeader>);

impl Cached for Headers {
    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<PageHeader>()
    }
}

impl PageEntry {
    pub fn uses_dictionary(&self) -> bool {
        matches!(self.encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
    }
}

impl ColumnChunk {
    /// With all of its pages, or `only` these.
    pub fn open(
        bytes: Source,
        cache: FileCache,
        metadata: &ColumnChunkMetaData,
        rows: usize,
        only: Option<&[PageLocation]>,
        counts: Arc<PageCounts>,
    ) -> Result<Arc<Self>> {
        let (column, levels) = (metadata.column_descr_ptr(), metadata.num_values());
        let fits_rows = if column.max_rep_level() == 0 { levels == rows as i64 } else { levels >= rows as i64 };
        ensure!(fits_rows, Corrupt, "its chunk has {levels} values for {rows} rows");

        let codec = metadata.compression_codec();
        let mut chunk = Self {
            column,
            dictionary: None,
            decoded_dictionary: OnceLock::new(),
            pages: Vec::new(),
            is_whole: only.is_none(),
            levels: levels as usize,
            codec,
            bytes,
            cache,
            counts,
        };
        let width = chunk.least_value_bits() / 8;
        ensure!(width <= MAX_DECODED_BYTES, LimitExceeded, "a value of {width} bytes is past the limit of 1 GiB");
        match only {
            Some(pages) => pages.iter().try_for_each(|page| chunk.add_located(page))?,
            None => chunk.add_all(chunk_range(metadata))?,
        }
        Ok(Arc::new(chunk))
    }

    fn add_all(&mut self, bytes: Range<u64>) -> Result<()> {
        let (mut offset, mut found, levels) = (bytes.start, 0, self.levels);
        for header in &self.cache.clone().get_or_load(bytes.start, || self.read_headers(bytes))?.0 {
            (offset, found) = self.add(header, offset, found)?;
        }
        ensure!(found == levels, Corrupt, "its pages have {found} values, but the footer says {levels}");
        Ok(())
    }

    /// Goes by the count of values rather than of bytes, which old writers got wrong.
    fn read_headers(&mut self, Range { start: mut offset, end }: Range<u64>) -> Result<Headers> {
        if end - offset <= WHOLE_CHUNK_BYTES {
            self.bytes = self.bytes.holding(offset..end)?;
        }
        let (mut headers, mut found) = (Vec::new(), 0);
        while found < self.levels {
            let header = self.read_header(offset)?;
            let levels = header.contents.filter(|contents| contents.version != PageKind::Dictionary);
            (offset, found) =
                (offset + header.page_len(), found + levels.map_or(0, |contents| contents.count as usize));
            headers.push(header);
        }
        Ok(Headers(headers))
    }

    fn read_header(&self, offset: u64) -> Result<PageHeader> {
        let header = PageHeader::read(&self.bytes, offset..self.bytes.len())?;
        header.ok_or_else(|| error!(Corrupt, "the page header at byte {offset} has no end"))
    }

    fn add_located(&mut self, PageLocation { bytes, rows }: &PageLocation) -> Result<()> {
        let is_as_located =
            self.add(&self.read_header(bytes.start)?, bytes.start, rows.start)? == (bytes.end, rows.end);
        ensure!(is_as_located, Corrupt, "the page at byte {} disagrees with its offset index", bytes.start);
        Ok(())
    }

    /// Notes the page at `offset`, and gives the offset and the first level of the next.
    fn add(&mut self, header: &PageHeader, offset: u64, first_level: usize) -> Result<(u64, usize)> {
        let end = offset + header.page_len();
        let Some(Contents { count, encoding, version }) = header.contents else { return Ok((end, first_level)) };
        let is_uncompressed = self.codec == CompressionCodec::UNCOMPRESSED;
        let page = PageEntry {
            levels: first_level..first_level + count as usize,
            encoding,
            version,
            uncompressed_len: if is_uncompressed { header.compressed_len } else { header.uncompressed_len },
            body: offset + header.len as u64..end,
            checksum: header.checksum,
            was_read: false.into(),
            spans: OnceLock::new(),
        };
        if version == PageKind::Dictionary {
            ensure!(self.dictionary.is_none() && self.pages.is_empty(), Corrupt, "a dictionary page is out of place");
            let fits_page = page.levels.len() <= 8 * page.uncompressed_len / self.least_value_bits();
            ensure!(fits_page, Corrupt, "a dictionary claims more values than it has room for");
            self.dictionary = Some(page);
            return Ok((end, first_level));
        }
        if count > 0 {
            ensure!(self.dictionary.is_some() || !page.uses_dictionary(), Corrupt, "its dictionary page is missing");
            self.pages.push(page);
        }
        Ok((end, first_level + count as usize))
    }

    /// What `decode` makes of a page, once that has been fetched, verified and decompressed. It may be in the cache.
    pub fn read<T: Cached>(&self, page: &PageEntry, decode: impl FnOnce(Bytes) -> Result<T>) -> Result<Arc<T>> {
        self.count_as_read(page);
        self.cache.get_or_load(page.body.start, || decode(self.decompressed(page)?))
    }

    pub fn has_cache(&self) -> bool {
        self.cache.is_on()
    }

    /// Fetches a page and verifies its checksum. Gives the part that is not compressed, and the part that is.
    pub(super) fn fetch(&self, page: &PageEntry) -> Result<(Bytes, Bytes)> {
        self.count_as_read(page);
        let mut body = self.bytes.read(page.body.clone())?;
        let is_intact = page.checksum.is_none_or(|expected| crc32fast::hash(&body) == expected);
        ensure!(is_intact, Corrupt, "the page at byte {} fails its checksum", page.body.start);
        let levels_len = match page.version {
            _ if !self.is_compressed(page) => return Ok((body, Bytes::new())),
            PageKind::DataV2 { definition_len, repetition_len, .. } => {
                definition_len as usize + repetition_len as usize
            }
            _ => 0,
        };
        ensure!(
            levels_len <= body.len().min(page.uncompressed_len),
            Corrupt,
            "a page's levels are longer than the page"
        );
        Ok((body.split_to(levels_len), body))
    }

    pub(super) fn is_compressed(&self, page: &PageEntry) -> bool {
        self.codec != CompressionCodec::UNCOMPRESSED
            && !matches!(page.version, PageKind::DataV2 { is_compressed: false, .. })
    }

    fn decompressed(&self, page: &PageEntry) -> Result<Bytes> {
        let (start, compressed) = self.fetch(page)?;
        if !self.is_compressed(page) {
            // In the cache, a slice would keep all that was fetched with it alive.
            return Ok(if self.has_cache() { Bytes::copy_from_slice(&start) } else { start });
        }
        let mut output = start.to_vec();
        let len = page.uncompressed_len - start.len();
        self.counts.time_decompression(|| decompress(self.codec, &compressed, len, &mut output))?;
        // Some codecs grow their buffer as they go, and the cache counts only what is used.
        output.shrink_to_fit();
        Ok(output.into())
    }

    fn count_as_read(&self, page: &PageEntry) {
        if page.version != PageKind::Dictionary && !page.was_read.swap(true, Ordering::Relaxed) {
            self.counts.decoded.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// The least that a value takes in a plain page. A null of fixed width takes as much once it is decoded.
    pub fn least_value_bits(&self) -> usize {
        match self.column.physical_type() {
            Physical::BOOLEAN => 1,
            Physical::INT32 | Physical::FLOAT | Physical::BYTE_ARRAY => 32,
            Physical::INT64 | Physical::DOUBLE => 64,
            Physical::INT96 => 96,
            Physical::FIXED_LEN_BYTE_ARRAY => (8 * self.column.type_length().unsigned_abs() as usize).max(1),
        }
    }

    pub fn dictionary_len(&self) -> usize {
        self.dictionary.as_ref().map_or(0, |page| page.levels.len())
    }

    pub fn bytes_per_dictionary_value(&self) -> f64 {
        self.dictionary.as_ref().map_or(0.0, |page| page.uncompressed_len as f64 / page.levels.len().max(1) as f64)
    }

    /// The mean over the data pages that are `counted`.
    pub fn bytes_per_level(&self, counted: impl Fn(&PageEntry) -> bool) -> f64 {
        let pages = self.pages.iter().filter(|page| counted(page));
        let (bytes, levels) =
            pages.fold((0, 0), |(bytes, levels), page| (bytes + page.uncompressed_len, levels + page.levels.len()));
        bytes as f64 / levels.max(1) as f64
    }
}
