//! An open file, with some stretches of it at hand.

use std::collections::VecDeque;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use icesift_cache::{FileCache, Key};
use icesift_error::{ErrorKind, Result, ensure};

use crate::caches::Caches;
use crate::counters::Counters;
use crate::fetch::{Fetched, Piece, SMALL_FILE_BYTES, Version};
use crate::held::{Held, Span};
use crate::local::LocalFile;
use crate::metadata_cache::{MetadataCache, Part};
use crate::ranges::{MAX_REQUEST_BYTES, coalesced, split};
use crate::remote::{CachedObject, spawn};
use crate::spill::spill;

/// A prefetch may take this much memory, however little room it is given.
pub const MIN_ROOM_BYTES: u64 = 4 << 20;
/// The requests that share the room, on their way to the disk.
const SPILLING_REQUESTS: usize = 8;

/// An open file, whose ranges any number of threads may read at once. Clones are cheap.
#[derive(Clone)]
pub struct Source {
    file: Arc<File>,
    held: Held,
    key: Option<Key>,
    cache: FileCache,
}

pub(crate) enum File {
    Local(LocalFile, Arc<Counters>),
    Remote(CachedObject, Version, Arc<MetadataCache>),
}

impl Source {
    pub(crate) fn new(file: File, key: Option<Key>, caches: &Caches) -> Self {
        Self { file: Arc::new(file), held: Held::default(), key, cache: caches.of_file(|| key) }
    }

    pub(crate) fn with_span(&self, start: u64, bytes: Bytes) -> Self {
        self.with_spans(vec![Span::in_memory(start, bytes)])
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

    /// Stands for the contents that the file had when it was opened. `None` if there are no caches, or nothing tells.
    pub fn key(&self) -> Option<Key> {
        self.key
    }

    /// What has been decoded from these contents.
    pub fn cache(&self) -> &FileCache {
        &self.cache
    }

    /// Whether a read costs a round trip.
    pub fn is_remote(&self) -> bool {
        matches!(*self.file, File::Remote(..))
    }

    /// Reads exactly these bytes.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        check_within(&range, self.len())?;
        if self.holds(&range) {
            return self.held.read(&range);
        }
        match &*self.file {
            File::Local(file, counters) => {
                counters.add(1, range.end - range.start);
                Ok(counters.time_disk(|| file.read(range.start, range.end - range.start))?.into())
            }
            File::Remote(..) => Held::default().with(in_memory(self.request(vec![range.clone()], 1))?).read(&range),
        }
    }

    /// What is in memory in one piece from `start` on.
    pub fn held_from(&self, start: u64) -> &[u8] {
        self.held.in_memory_from(start)
    }

    /// How far `range` is at hand, from its start on.
    pub fn held_until(&self, range: Range<u64>) -> u64 {
        self.held.until(&range)
    }

    /// Whether these bytes can be read without asking the file.
    pub fn holds(&self, range: &Range<u64>) -> bool {
        self.held.until(range) == range.end
    }

    /// The same file, with `range` at hand too.
    pub fn holding(&self, range: Range<u64>) -> Result<Self> {
        check_within(&range, self.len())?;
        let read = |gap: Range<u64>| Ok(Span::in_memory(gap.start, self.read(gap)?));
        Ok(self.with_spans(self.held.gaps(range).into_iter().map(read).collect::<Result<_>>()?))
    }

    /// The bytes that [`prefetch`](Self::prefetch) would ask for.
    pub fn bytes_to_prefetch(&self, ranges: &[Range<u64>]) -> u64 {
        total_len(&self.missing(ranges))
    }

    /// A remote file with these ranges at hand too, fetched at the same time and in few requests. They are kept in
    /// memory if they fit in `room`, and otherwise on disk. A local file stays as it is.
    pub fn prefetch(&self, ranges: &[Range<u64>], room: u64) -> Result<Self> {
        let (missing, room) = (self.missing(ranges), room.max(MIN_ROOM_BYTES));
        let in_parts = |max_len| missing.iter().flat_map(|range| split(range.clone(), max_len)).collect();
        Ok(self.with_spans(if total_len(&missing) <= room {
            in_memory(self.request(in_parts(MAX_REQUEST_BYTES), usize::MAX))?
        } else {
            spill(self.request(in_parts(MAX_REQUEST_BYTES.min(room / SPILLING_REQUESTS as u64)), SPILLING_REQUESTS))?
        }))
    }

    /// The same file, with what it has at hand moved from memory to disk.
    pub fn on_disk(&self) -> Result<Self> {
        let (on_disk, in_memory) = self.held.split_by_place();
        if !self.is_remote() || in_memory.is_empty() {
            return Ok(self.clone());
        }
        Ok(Self { held: on_disk.with(spill(in_memory.into_iter().map(Ok))?), ..self.clone() })
    }

    /// Has a later opening of a remote file start out with the bytes from `start` on, at no request.
    /// A small file is better fetched whole again, in one request, than by its row groups. The caller's own caches
    /// keep the whole end of a file, and so have no need of this.
    pub fn remember_footer(&self, start: u64) -> Result<()> {
        if let File::Remote(object, version, cache) = &*self.file
            && self.len() > SMALL_FILE_BYTES
            && self.key.is_none()
        {
            // A copy, as a slice would keep all that was fetched with it alive.
            let bytes = Bytes::copy_from_slice(&self.read(start..self.len())?);
            cache.put(object, Part::Footer, Fetched { version: version.clone(), start, bytes });
        }
        Ok(())
    }

    /// A range outside the file is left for the read of it to refuse.
    fn missing(&self, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let wanted = ranges.iter().filter(|_| self.is_remote()).map(|range| range.start..range.end.min(self.len()));
        let joined = coalesced(wanted.flat_map(|range| self.held.gaps(range)));
        joined.into_iter().flat_map(|range| self.held.gaps(range)).collect()
    }

    /// A store's answers, with so many requests under way at a time.
    fn request(&self, ranges: Vec<Range<u64>>, at_once: usize) -> impl Iterator<Item = Result<Piece>> {
        let (mut ranges, mut pending) = (ranges.into_iter(), VecDeque::new());
        let answers = iter::from_fn(move || {
            let File::Remote(object, version, cache) = &*self.file else { return None };
            let more = ranges.by_ref().take(at_once - pending.len());
            pending.extend(more.map(|range| spawn(object.clone().get_from(version.clone(), range))));
            // The object may have been replaced, which the next scan can only get past by opening it anew.
            Some(pending.pop_front()?.wait().inspect_err(|error| {
                if error.kind() != ErrorKind::Cancelled {
                    cache.remove(object, Part::Footer);
                    object.forget_tail();
                }
            }))
        });
        answers.flat_map(|pieces| pieces.map_or_else(|error| vec![Err(error)], |it| it.into_iter().map(Ok).collect()))
    }

    fn with_spans(&self, spans: Vec<Span>) -> Self {
        Self { held: self.held.with(spans), ..self.clone() }
    }
}

fn in_memory(pieces: impl Iterator<Item = Result<Piece>>) -> Result<Vec<Span>> {
    pieces.map(|piece| piece.map(|(start, bytes)| Span::in_memory(start, bytes))).collect()
}

fn total_len(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

pub(crate) fn check_within(&Range { start, end }: &Range<u64>, len: u64) -> Result<()> {
    ensure!(start <= end && end <= len, Corrupt, "bytes {start}..{end} lie outside the file, which has {len}");
    Ok(())
}
