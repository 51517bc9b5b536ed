//! Counts the rows in the pages of a repeated column, whose headers count only values.

use bytes::Bytes;
use parquet::basic::Encoding;

use super::hybrid::Hybrid;
use super::{ColumnChunk, PageEntry, Version};

impl ColumnChunk {
    /// The rows of a data page, if it is known that none of them goes on in another page.
    pub fn whole_rows(&self, page: usize) -> Option<usize> {
        if self.column.max_rep_level() == 0 {
            return Some(self.pages[page].levels.len());
        }
        let rows_begun = |page: &PageEntry| *page.rows_begun.get()?;
        rows_begun(&self.pages[page]).filter(|_| self.pages.get(page + 1).is_none_or(|next| rows_begun(next).is_some()))
    }

    /// Remembers what a decompressed page says about its rows, so that later readers can skip it unread.
    pub fn note_rows(&self, page: &PageEntry, bytes: &Bytes) {
        let count = || {
            let levels = match page.version {
                Version::One { repetition: Encoding::RLE, .. } => {
                    bytes.get(4..)?.get(..u32::from_le_bytes(*bytes.first_chunk()?) as usize)?
                }
                Version::Two { repetition_len, .. } => bytes.get(..repetition_len as usize)?,
                _ => return None,
            };
            let width = self.column.max_rep_level().checked_ilog2()? + 1;
            let continues_row = Hybrid::new(bytes.slice_ref(levels), width, page.levels.len()).ok()?.at_least(1);
            (!continues_row.value(0)).then(|| continues_row.len() - continues_row.count_set_bits())
        };
        page.rows_begun.get_or_init(count);
    }
}
