//! An open file, with some stretches of it in memory.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use icesift_error::{ErrorKind, Result, ensure};

use crate::cache::{Cache, Part};
use crate::counters::Counters;
use crate::local::LocalFile;
use crate::ranges::{coalesced, split};
use crate::remote::{Fetched, Object, SMALL_FILE_BYTES, Version, spawn};

/// An open file, whose ranges any number of threads may read at once. Clones are cheap.
#[derive(Clone)]
pub struct Source {
    file: Arc<File>,
    /// Sorted and disjoint.
    held: Arc<[Span]>,
    stream: Option<Arc<Stream>>,
}

pub(crate) enum File {
    Local(LocalFile, Arc<Counters>),
    Remote(Object, Version, Arc<Cache>),
}

#[derive(Clone, Default)]
struct Span {
    start: u64,
    bytes: Bytes,
}

/// A range that is too long to hold, and the block of it that was read last.
struct Stream {
    end: u64,
    block_len: u64,
    block: Mutex<Span>,
}

impl Source {
    pub(crate) fn new(file: File) -> Self {
        Self { file: Arc::new(file), held: Arc::default(), stream: None }
    }

    pub(crate) fn with_span(&self, start: u64, bytes: Bytes) -> Self {
        self.with_spans(vec![Span { start, bytes }])
    }

    /// The size that the file had when it was opened, whatever a manifest says.
    pub fn len(&self) -> u64 {
        match &*self.file {
            File::Local(file, _) => file.len,
            File::Remote(_, version, _) => version.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a read costs a round trip.
    pub fn is_remote(&self) -> bool {
        matches!(*self.file, File::Remote(..))
    }

    /// Reads exactly these bytes.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        check_within(&range, self.len())?;
        if let Some(held) = self.spans_from(range.start).first().and_then(|span| span.slice(&range)) {
            return Ok(held);
        }
        match &self.stream {
            _ if self.holds(&range) => Ok(self.stitch(range)),
            Some(stream) => self.read_through(stream, range),
            None => Ok(self.fetch(vec![range])?.remove(0).bytes),
        }
    }

    /// What is in memory in one piece from `start` on.
    pub fn held_from(&self, start: u64) -> &[u8] {
        let span = self.spans_from(start).first().filter(|span| span.start <= start);
        span.map_or(&[], |span| &span.bytes[(start - span.start) as usize..])
    }

    /// Where the bytes that are in memory from `start` on end.
    pub fn held_until(&self, start: u64) -> u64 {
        let mut end = start;
        for span in self.spans_from(start) {
            if span.start > end {
                break;
            }
            end = span.end();
        }
        end
    }

    /// Whether these bytes can be read without asking the file.
    pub fn holds(&self, range: &Range<u64>) -> bool {
        self.held_until(range.start) >= range.end
    }

    /// The same file, with `range` in memory too.
    pub fn holding(&self, range: Range<u64>) -> Result<Self> {
        check_within(&range, self.len())?;
        Ok(self.with_spans(self.fetch(self.gaps(range))?))
    }

    /// The bytes that [`prefetch`](Self::prefetch) would ask for.
    pub fn bytes_to_prefetch(&self, ranges: &[Range<u64>]) -> u64 {
        self.requests_for(ranges).iter().map(|range| range.end - range.start).sum()
    }

    /// A remote file with these ranges in memory too, fetched at the same time and in few requests.
    /// A local file stays as it is.
    pub fn prefetch(&self, ranges: &[Range<u64>]) -> Result<Self> {
        Ok(self.with_spans(self.fetch(self.requests_for(ranges))?))
    }

    /// The same file, for a reader that goes through it up to `end`: what is not held is fetched a block at a time.
    pub fn streaming(&self, end: u64, block_len: u64) -> Self {
        let stream = Stream { end: end.min(self.len()), block_len, block: Mutex::default() };
        Self { stream: Some(Arc::new(stream)), ..self.clone() }
    }

    /// Has a later opening of a remote file start out with the bytes from `start` on, at no request.
    /// A small file is better fetched whole again, in one request, than by its row groups.
    pub fn remember_footer(&self, start: u64) -> Result<()> {
        if let File::Remote(object, version, cache) = &*self.file
            && self.len() > SMALL_FILE_BYTES
        {
            // A copy, as a slice would keep all that was fetched with it alive.
            let bytes = Bytes::copy_from_slice(&self.read(start..self.len())?);
            cache.put(object, Part::Footer, Fetched { version: version.clone(), start, bytes });
        }
        Ok(())
    }

    /// A range outside the file is left for the read of it to refuse.
    fn requests_for(&self, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let wanted = ranges.iter().filter(|_| self.is_remote()).map(|range| range.start..range.end.min(self.len()));
        let missing = coalesced(wanted.flat_map(|range| self.gaps(range)));
        missing.into_iter().flat_map(|range| self.gaps(range)).flat_map(split).collect()
    }

    fn fetch(&self, ranges: Vec<Range<u64>>) -> Result<Vec<Span>> {
        match &*self.file {
            File::Local(file, counters) => {
                let read = |Range { start, end }| {
                    counters.add(1, end - start);
                    Ok(Span { start, bytes: file.read(start, end - start)?.into() })
                };
                ranges.into_iter().map(read).collect()
            }
            File::Remote(object, version, cache) => {
                let request = |range| spawn(object.clone().get_from(version.clone(), range));
                let requests: Vec<_> = ranges.into_iter().map(request).collect();
                let span = |Fetched { start, bytes, .. }| Span { start, bytes };
                let spans: Result<_> = requests.into_iter().map(|request| request.wait().map(span)).collect();
                // The object may have been replaced, which the next scan can only get past by opening it anew.
                spans.inspect_err(|error| {
                    if error.kind() != ErrorKind::Cancelled {
                        cache.remove(object, Part::Footer);
                    }
                })
            }
        }
    }

    fn read_through(&self, stream: &Stream, range: Range<u64>) -> Result<Bytes> {
        let mut block = stream.block.lock().unwrap_or_else(PoisonError::into_inner);
        if block.slice(&range).is_none() {
            let end = (range.start + stream.block_len).min(stream.end).max(range.end);
            *block = self.fetch(vec![Range { end, ..range }])?.remove(0);
        }
        Ok(block.slice(&range).expect("the block was fetched for it"))
    }

    fn with_spans(&self, mut spans: Vec<Span>) -> Self {
        spans.extend_from_slice(&self.held);
        spans.sort_by_key(|span| span.start);
        Self { held: spans.into(), ..self.clone() }
    }

    /// Those that end after `start`.
    fn spans_from(&self, start: u64) -> &[Span] {
        &self.held[self.held.partition_point(|span| span.end() <= start)..]
    }

    /// The parts of `range` that are not held.
    fn gaps(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut gaps, mut start) = (Vec::new(), range.start);
        for span in self.spans_from(start).iter().take_while(|span| span.start < range.end) {
            gaps.push(start..span.start);
            start = span.end();
        }
        gaps.push(start..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// Copies a range out of the spans that together hold it.
    fn stitch(&self, range: Range<u64>) -> Bytes {
        let spans = self.spans_from(range.start).iter().take_while(|span| span.start < range.end);
        let part = |span: &Span| span.slice(&(range.start.max(span.start)..range.end.min(span.end())));
        spans.filter_map(part).collect::<Vec<_>>().concat().into()
    }
}

impl Span {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn slice(&self, range: &Range<u64>) -> Option<Bytes> {
        let is_inside = self.start <= range.start && range.end <= self.end();
        is_inside.then(|| self.bytes.slice((range.start - self.start) as usize..(range.end - self.start) as usize))
    }
}

pub(crate) fn check_within(&Range { start, end }: &Range<u64>, len: u64) -> Result<()> {
    ensure!(start <= end && end <= len, Corrupt, "bytes {start}..{end} lie outside the file, which has {len}");
    Ok(())
}
