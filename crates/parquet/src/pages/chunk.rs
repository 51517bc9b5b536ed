//! Where a column chunk's pages are, found by walking their headers. No page is fetched until it is wanted.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use bytes::Bytes;
use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure};
use icesift_format::PageCounts;
use icesift_storage::Source;
use parquet::basic::{CompressionCodec, Encoding, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::decompress::decompress;
use super::header::{Contents, PageHeader, Version};
use crate::ranges::chunk_range;

/// A chunk up to this size is fetched whole. A larger one is fetched by the page, or from a store by the
/// block, so that memory doesn't follow it.
const WHOLE_CHUNK_BYTES: u64 = 128 << 10;
/// Enough for a header, unless it has long statistics.
const HEADER_BYTES: u64 = 256;
const MAX_HEADER_BYTES: u64 = 64 << 20;

pub(crate) struct ColumnChunk {
    pub column: ColumnDescPtr,
    pub dictionary: Option<PageEntry>,
    pub(super) decoded_dictionary: OnceLock<Result<ArrayRef>>,
    /// The data pages that aren't empty.
    pub pages: Vec<PageEntry>,
    codec: CompressionCodec,
    bytes: Source,
    counts: Arc<PageCounts>,
}

pub(crate) struct PageEntry {
    /// Its levels, counted through the chunk. In a flat column these are its rows.
    pub levels: Range<usize>,
    pub encoding: Encoding,
    pub version: Version,
    pub uncompressed_len: usize,
    /// In a repeated column, once the page has been read: the rows that begin in it, if it begins with one.
    pub(super) rows_begun: OnceLock<Option<usize>>,
    body: Range<u64>,
    checksum: Option<u32>,
    was_read: AtomicBool,
}

impl PageEntry {
    pub fn uses_dictionary(&self) -> bool {
        matches!(self.encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
    }
}

impl ColumnChunk {
    pub fn open(
        bytes: &Source,
        block_len: u64,
        metadata: &ColumnChunkMetaData,
        rows: usize,
        counts: Arc<PageCounts>,
    ) -> Result<Arc<Self>> {
        ensure!(metadata.file_path().is_none(), Unsupported, "column chunks in other files are not supported");
        let (column, levels) = (metadata.column_descr_ptr(), metadata.num_values());
        let fits_rows = if column.max_rep_level() == 0 { levels == rows as i64 } else { levels >= rows as i64 };
        ensure!(fits_rows, Corrupt, "its chunk has {levels} values for {rows} rows");

        let Range { start, end } = chunk_range(metadata);
        let bytes = match end - start {
            ..=WHOLE_CHUNK_BYTES => bytes.holding(start..end)?,
            _ if bytes.is_remote() => bytes.streaming(end, block_len),
            _ => bytes.clone(),
        };
        let codec = metadata.compression_codec();
        let mut chunk = Self {
            column,
            dictionary: None,
            decoded_dictionary: OnceLock::new(),
            pages: Vec::new(),
            codec,
            bytes,
            counts,
        };
        let width = chunk.least_value_bits() / 8;
        ensure!(width <= MAX_DECODED_BYTES, LimitExceeded, "a value of {width} bytes is past the limit of 1 GiB");
        chunk.find_pages(start, levels as usize)?;
        chunk.counts.total.fetch_add(chunk.pages.len() as u64, Ordering::Relaxed);
        Ok(Arc::new(chunk))
    }

    /// Goes by the count of values rather than of bytes, which old writers got wrong.
    fn find_pages(&mut self, mut offset: u64, levels: usize) -> Result<()> {
        while self.levels() < levels {
            let header = self.header_at(offset)?;
            let body = offset + header.len as u64..offset + (header.len + header.compressed_len) as u64;
            offset = body.end;
            let Some(Contents { count, encoding, version }) = header.contents else { continue };
            let is_uncompressed = self.codec == CompressionCodec::UNCOMPRESSED;
            let uncompressed_len = if is_uncompressed { header.compressed_len } else { header.uncompressed_len };
            let checksum = header.checksum;
            let levels = self.levels()..self.levels() + count as usize;
            let page = PageEntry {
                levels,
                encoding,
                version,
                uncompressed_len,
                body,
                checksum,
                was_read: false.into(),
                rows_begun: OnceLock::new(),
            };
            if version == Version::Dictionary {
                ensure!(
                    self.dictionary.is_none() && self.pages.is_empty(),
                    Corrupt,
                    "a dictionary page is out of place"
                );
                ensure!(
                    count as usize <= 8 * uncompressed_len / self.least_value_bits(),
                    Corrupt,
                    "a dictionary claims more values than it has room for"
                );
                self.dictionary = Some(page);
            } else if count > 0 {
                ensure!(
                    self.dictionary.is_some() || !page.uses_dictionary(),
                    Corrupt,
                    "its dictionary page is missing"
                );
                self.pages.push(page);
            }
        }
        ensure!(
            self.levels() == levels,
            Corrupt,
            "its pages have {} values, but the footer says {levels}",
            self.levels()
        );
        Ok(())
    }

    fn header_at(&self, offset: u64) -> Result<PageHeader> {
        let mut header = PageHeader::parse(self.bytes.held_from(offset))?;
        let (mut len, available) = (0, self.bytes.len().saturating_sub(offset).min(MAX_HEADER_BYTES));
        loop {
            match header {
                Some(header) => return Ok(header),
                None if len == available => bail!(Corrupt, "the page header at byte {offset} has no end"),
                None => len = (16 * len).max(HEADER_BYTES).min(available),
            }
            header = PageHeader::parse(&self.bytes.read(offset..offset + len)?)?;
        }
    }

    /// Fetches a page, verifies its checksum and decompresses it.
    pub fn read(&self, page: &PageEntry) -> Result<Bytes> {
        let body = self.bytes.read(page.body.clone())?;
        let is_intact = page.checksum.is_none_or(|expected| crc32fast::hash(&body) == expected);
        ensure!(is_intact, Corrupt, "the page at byte {} fails its checksum", page.body.start);
        if page.version != Version::Dictionary && !page.was_read.swap(true, Ordering::Relaxed) {
            self.counts.decoded.fetch_add(1, Ordering::Relaxed);
        }
        let levels_len = match page.version {
            _ if self.codec == CompressionCodec::UNCOMPRESSED => return Ok(body),
            Version::Two { is_compressed: false, .. } => return Ok(body),
            Version::Two { definition_len, repetition_len, .. } => definition_len as usize + repetition_len as usize,
            _ => 0,
        };
        ensure!(
            levels_len <= body.len().min(page.uncompressed_len),
            Corrupt,
            "a page's levels are longer than the page"
        );
        let mut output = body[..levels_len].to_vec();
        decompress(self.codec, &body[levels_len..], page.uncompressed_len - levels_len, &mut output)?;
        Ok(output.into())
    }

    pub fn levels(&self) -> usize {
        self.pages.last().map_or(0, |page| page.levels.end)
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
