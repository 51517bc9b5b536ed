//! A file, with a stretch of it already in memory.

use std::ops::Range;

use bytes::Bytes;
use icesift_error::Result;
use icesift_storage::Source;

#[derive(Clone)]
pub(crate) struct Prefetched {
    source: Source,
    start: u64,
    held: Bytes,
}

impl Prefetched {
    pub fn new(source: Source) -> Self {
        Self { source, start: 0, held: Bytes::new() }
    }

    /// The same file, with `range` in memory.
    pub fn holding(&self, range: Range<u64>) -> Result<Self> {
        Ok(Self { source: self.source.clone(), start: range.start, held: self.read(range)? })
    }

    pub fn len(&self) -> u64 {
        self.source.len()
    }

    /// What is in memory from `start` on.
    pub fn held_from(&self, start: u64) -> &[u8] {
        start.checked_sub(self.start).and_then(|skipped| self.held.get(skipped as usize..)).unwrap_or_default()
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        match range.end.checked_sub(range.start).and_then(|len| self.held_from(range.start).get(..len as usize)) {
            Some(held) => Ok(self.held.slice_ref(held)),
            None => self.source.read(range),
        }
    }
}
