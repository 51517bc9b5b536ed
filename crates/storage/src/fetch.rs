//! What a store is asked for, and what it answers.

use std::ops::Range;

use bytes::Bytes;

/// A file up to this size is fetched whole: that takes less time than a second request would.
pub(crate) const SMALL_FILE_BYTES: u64 = 1 << 20;
/// Of a larger file this much is fetched, and a thousandth of its size, which footers rarely exceed.
const MIN_TAIL_BYTES: u64 = 128 << 10;
const MAX_TAIL_BYTES: u64 = 4 << 20;

/// What tells an object from another that has replaced it.
#[derive(Clone, PartialEq)]
pub(crate) struct Version {
    pub len: u64,
    pub tag: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Fetched {
    pub version: Version,
    pub start: u64,
    pub bytes: Bytes,
}

/// Bytes, after their offset in a file.
pub(crate) type Piece = (u64, Bytes);

pub(crate) enum Wanted {
    All,
    Range(Range<u64>),
    /// At most this many, from the start or up to the end.
    First(u64),
    Last(u64),
}

/// About what opening a remote file of this recorded size brings into memory.
pub fn bytes_to_open(size: Option<u64>) -> u64 {
    tail_len(size).min(size.unwrap_or(u64::MAX))
}

pub(crate) fn tail_len(size: Option<u64>) -> u64 {
    if size > Some(SMALL_FILE_BYTES) { footer_len(size) } else { SMALL_FILE_BYTES }
}

pub(crate) fn footer_len(size: Option<u64>) -> u64 {
    (MIN_TAIL_BYTES + size.unwrap_or(0) / 1000).min(MAX_TAIL_BYTES)
}
