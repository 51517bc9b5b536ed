//! The sizes in delta-encoded byte arrays. The stock reader allocates for whatever they come to.

use icesift_error::{MAX_DECODED_BYTES, Result, error};
use parquet::basic::Encoding;
use parquet::schema::types::ColumnDescriptor;

use super::levels::sections;
use super::{ColumnChunk, PageEntry};
use crate::thrift::varint;

/// `bytes` are those of the decompressed page.
pub(crate) fn check_delta_lengths(column: &ColumnDescriptor, page: &PageEntry, bytes: &[u8]) -> Result<()> {
    let streams = match page.encoding {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return Ok(()),
    };
    let most = page.levels.len().min(MAX_DECODED_BYTES / size_of::<i32>()) as u64;
    let checked = sections(column, page, bytes)
        .and_then(|(_, values)| (0..streams).try_fold(values, |rest, _| after_integers(rest, most)));
    checked.map(drop).ok_or_else(|| error!(Corrupt, "a page has more lengths than it has values or bytes for"))
}

impl ColumnChunk {
    /// Values that share prefixes can be far longer than their page suggests. Its first shares none, so is a sample.
    pub fn prefixed_value_len(&self) -> Result<usize> {
        let Some(page) = self.pages.iter().find(|page| page.encoding == Encoding::DELTA_BYTE_ARRAY) else {
            return Ok(0);
        };
        let bytes = self.read(page)?;
        let suffixes = sections(&self.column, page, &bytes).and_then(|(_, values)| after_integers(values, u64::MAX));
        let [_, _, _, zigzag_len] =
            suffixes.map(|mut header| [(); 4].map(|()| varint(&mut header))).unwrap_or_default();
        Ok((zigzag_len.unwrap_or(0) as usize / 2).min(bytes.len()))
    }
}

/// Passes over a stream of at most `most` delta-packed integers.
fn after_integers(mut bytes: &[u8], most: u64) -> Option<&[u8]> {
    // Some writers leave out the values of a page of nulls.
    if bytes.is_empty() {
        return Some(bytes);
    }
    let [block_len, miniblocks, count, _first] = [(); 4].map(|()| varint(&mut bytes));
    let (miniblock_len, mut deltas) =
        (block_len?.checked_div(miniblocks?)?, count.filter(|count| *count <= most)?.saturating_sub(1));
    while deltas > 0 {
        let _least_delta = varint(&mut bytes)?;
        for width in bytes.split_off(..miniblocks? as usize)? {
            if deltas > 0 {
                // The last miniblock may lack its padding.
                bytes = bytes.get((miniblock_len.checked_mul((*width).into())? / 8) as usize..).unwrap_or_default();
                deltas = deltas.saturating_sub(miniblock_len);
            }
        }
    }
    Some(bytes)
}
