//! Pages: finding them, decompressing them, and decoding just the selected rows.

mod chunk;
mod codes;
mod cursor;
mod data_page;
mod decompress;
mod delta;
mod extent;
mod gather;
mod header;
mod hybrid;
mod levels;
pub(crate) mod plain;
mod repeated;
mod simd;
mod split;

pub(crate) use chunk::{ColumnChunk, PageEntry};
pub(crate) use codes::CodeTest;
pub(crate) use cursor::{PageCursor, Piece};
pub(crate) use delta::check_delta_lengths;
pub(crate) use extent::{Extent, stated_pages};
pub(crate) use gather::spread_over;
pub(crate) use header::{Version, bloom_filter_len};
pub(crate) use split::check_split_streams;
