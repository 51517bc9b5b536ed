//! The stretches of a file that can be read without asking for them again.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use icesift_error::Result;

use crate::fetch::Piece;
use crate::local::LocalFile;

/// Sorted and disjoint. Clones are cheap.
#[derive(Clone, Default)]
pub(crate) struct Held(Arc<[Span]>);

#[derive(Clone)]
pub(crate) struct Span {
    pub range: Range<u64>,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) enum Place {
    Memory(Bytes),
    /// From this offset on.
    Disk(Arc<LocalFile>, u64),
}

impl Held {
    /// None of `spans` is held yet.
    pub fn with(&self, mut spans: Vec<Span>) -> Self {
        if spans.is_empty() {
            return self.clone();
        }
        spans.extend_from_slice(&self.0);
        spans.sort_by_key(|span| span.range.start);
        Self(spans.into())
    }

    /// What is on disk, and the rest as pieces with their offsets.
    pub fn split_by_place(&self) -> (Self, Vec<Piece>) {
        let (mut on_disk, mut in_memory) = (Vec::new(), Vec::new());
        for span in &*self.0 {
            match &span.place {
                Place::Memory(bytes) => in_memory.push((span.range.start, bytes.clone())),
                Place::Disk(..) => on_disk.push(span.clone()),
            }
        }
        (Self(on_disk.into()), in_memory)
    }

    /// Where the first gap in `range` starts, or else its end.
    pub fn until(&self, range: &Range<u64>) -> u64 {
        let mut end = range.start;
        for span in self.meeting(range) {
            if span.range.start > end {
                break;
            }
            end = span.range.end;
        }
        end.min(range.end)
    }

    /// What is in memory in one piece from `start` on.
    pub fn in_memory_from(&self, start: u64) -> &[u8] {
        match self.ending_after(start).first() {
            Some(Span { range, place: Place::Memory(bytes) }) if range.start <= start => {
                &bytes[(start - range.start) as usize..]
            }
            _ => &[],
        }
    }

    /// The parts of `range` that are not held.
    pub fn gaps(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut gaps, mut start) = (Vec::new(), range.start);
        for span in self.meeting(&range) {
            gaps.push(start..span.range.start);
            start = span.range.end;
        }
        gaps.push(start..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// `range` has no gaps. It is copied only if it crosses a seam.
    pub fn read(&self, range: &Range<u64>) -> Result<Bytes> {
        match self.meeting(range) {
            [span] => span.read(range),
            spans => Ok(spans.iter().map(|span| span.read(range)).collect::<Result<Vec<_>>>()?.concat().into()),
        }
    }

    fn ending_after(&self, start: u64) -> &[Span] {
        &self.0[self.0.partition_point(|span| span.range.end <= start)..]
    }

    fn meeting(&self, range: &Range<u64>) -> &[Span] {
        let spans = self.ending_after(range.start);
        &spans[..spans.partition_point(|span| span.range.start < range.end)]
    }
}

impl Span {
    pub fn in_memory(start: u64, bytes: Bytes) -> Self {
        Self { range: start..start + bytes.len() as u64, place: Place::Memory(bytes) }
    }

    /// Its part of `range`.
    fn read(&self, range: &Range<u64>) -> Result<Bytes> {
        let [start, end] =
            [range.start, range.end].map(|at| at.clamp(self.range.start, self.range.end) - self.range.start);
        Ok(match &self.place {
            Place::Memory(bytes) => bytes.slice(start as usize..end as usize),
            Place::Disk(file, offset) => file.read(offset + start, end - start)?.into(),
        })
    }
}
