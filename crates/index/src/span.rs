//! How a file's rows are divided. It goes by their positions alone, so that no footer is needed to use an index.

use std::ops::Range;

use bytes::{Buf, Bytes};
use icesift_cache::Key;

/// The rows that an index rules in or out together. That is somewhat less than most writers' pages hold.
pub const RUN_ROWS: u64 = 8 << 10;
/// A span's keys are all in memory while it is indexed.
const SPAN_ROWS: u64 = 128 * RUN_ROWS;
const ENCODED_BYTES: usize = 28;

/// Rows that are indexed together: all of a small file, or a million or so of a larger one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Key,
    pub rows: Range<u64>,
}

impl Span {
    /// Those of a file with this many rows.
    pub fn all_of(file: Key, rows: u64) -> impl Iterator<Item = Self> {
        (0..rows).step_by(SPAN_ROWS as usize).map(move |start| Self { file, rows: start..rows.min(start + SPAN_ROWS) })
    }

    pub fn len(&self) -> u64 {
        self.rows.end - self.rows.start
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let Range { start, end } = self.rows;
        (start..end).step_by(RUN_ROWS as usize).map(move |start| start..end.min(start + RUN_ROWS))
    }

    /// The number of each span's first run, among those of all.
    pub(crate) fn first_runs(spans: &[Self]) -> impl Iterator<Item = u64> {
        spans.iter().scan(0, |next, span| Some(std::mem::replace(next, *next + span.len().div_ceil(RUN_ROWS))))
    }

    /// For each span its file's key, its first row (u64) and its length (u32), little-endian.
    pub(crate) fn encode_all(spans: &[Self]) -> Vec<u8> {
        let encode =
            |it: &Self| [&it.file.0[..], &it.rows.start.to_le_bytes(), &(it.len() as u32).to_le_bytes()].concat();
        spans.iter().flat_map(encode).collect()
    }

    pub(crate) fn decode_all(mut bytes: Bytes) -> Vec<Self> {
        let count = bytes.len() / ENCODED_BYTES;
        let decode = |_| {
            let (file, start, len) = (Key(bytes.get_u128().to_be_bytes()), bytes.get_u64_le(), bytes.get_u32_le());
            Self { file, rows: start..start.saturating_add(len.into()) }
        };
        (0..count).map(decode).collect()
    }
}
