//! Pages: finding them, decompressing them, and decoding just the selected rows.

mod chunk;
mod codes;
mod cursor;
mod data_page;
mod decompress;
mod delta;
mod eligibility;
mod gather;
mod header;
mod hybrid;
mod levels;
mod lookahead;
mod partial;
pub(crate) mod plain;
mod repetition;
mod simd;
mod spans;
mod split;
mod wanted;

pub(crate) use chunk::{ColumnChunk, PageEntry};
pub(crate) use codes::{CodeTest, DENSE_CODES};
pub(crate) use cursor::{PageCursor, PageValues};
pub(crate) use gather::spread_over;
pub(crate) use header::{PageKind, bloom_filter_len};
pub(crate) use levels::Sections;
pub(crate) use lookahead::Lookahead;
pub(crate) use repetition::{ListLevels, RepetitionCursor};
pub(crate) use spans::LEVEL_BYTES;
pub(crate) use wanted::{WantedPages, stated_pages};
