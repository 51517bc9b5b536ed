//! Looks values up.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use icesift_cache::{EntryName, EntryReader, FileCache, Folder, Key, Memory, Shelf};
use icesift_expr::{Sieve, Value};

use crate::bucket::Bucket;
use crate::hash::{bucket_of, hash, key};
use crate::{RUN_ROWS, Span};

/// For the buckets that have been read. All those of a segment fit, and lookups go through the segments in turn.
const BUCKET_MEMORY: usize = 24 << 20;
/// Asking about more values than this takes about as long as reading the run.
const MAX_PROBES: usize = RUN_ROWS as usize / 8;

/// The segments that one column had when this was opened.
pub struct Index {
    folder: Arc<Folder>,
    segments: Vec<Segment>,
    /// The place of each span's segment, and the number there of its first run.
    spans: HashMap<Span, (u32, u32)>,
}

struct Segment {
    name: EntryName,
    buckets: usize,
    bytes: u64,
    cache: FileCache,
}

/// The values that one run may hold.
pub struct RunSieve<'a> {
    folder: &'a Folder,
    segment: &'a Segment,
    run: u64,
}

impl Index {
    /// Reads which rows the segments cover, but none of their buckets. A segment that can't be read covers none.
    pub fn open(folder: &Arc<Folder>, column: Key) -> Self {
        let mut index = Self { folder: folder.clone(), segments: Vec::new(), spans: HashMap::default() };
        let memory = Arc::new(Memory::new(BUCKET_MEMORY));
        for name in segment_names(folder, column) {
            let Some((spans, entry)) = folder.read(name).and_then(|mut it| Some((it.section(0)?, it))) else {
                continue;
            };
            let (spans, place) = (Span::decode_all(spans), index.segments.len() as u32);
            index.spans.extend(spans.iter().cloned().zip(Span::first_runs(&spans).map(|run| (place, run as u32))));
            let (buckets, bytes) = (entry.sections() as usize - 1, entry.file_len());
            index.segments.push(Segment { name, buckets, bytes, cache: FileCache::new(&memory, name.key) });
        }
        index
    }

    /// Reads all of the column's segments, and removes those that are damaged or of another version.
    pub fn repair(folder: &Folder, column: Key) {
        let is_sound =
            |mut entry: EntryReader| (0..entry.sections().max(1)).all(|number| entry.section(number).is_some());
        segment_names(folder, column)
            .filter(|name| !folder.read(*name).is_some_and(is_sound))
            .for_each(|name| folder.remove(name));
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The size of all its segments.
    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes).sum()
    }

    pub fn covers(&self, span: &Span) -> bool {
        self.spans.contains_key(span)
    }

    /// Puts the segments of these spans last in line to be evicted.
    pub fn mark_as_used(&self, spans: impl Iterator<Item = Span>) {
        let places: foldhash::HashSet<_> = spans.filter_map(|span| Some(self.spans.get(&span)?.0)).collect();
        let entries = places.into_iter().filter_map(|place| self.folder.read(self.segments[place as usize].name));
        entries.for_each(|entry| entry.mark_as_used());
    }

    /// For one of the [runs](Span::runs) of a span. `None` if the span is not covered.
    pub fn sieve(&self, span: &Span, run: &Range<u64>) -> Option<RunSieve<'_>> {
        let &(place, first_run) = self.spans.get(span)?;
        let run = u64::from(first_run) + (run.start - span.rows.start) / RUN_ROWS;
        Some(RunSieve { folder: &self.folder, segment: &self.segments[place as usize], run })
    }
}

fn segment_names(folder: &Folder, column: Key) -> impl Iterator<Item = EntryName> {
    folder.list(Shelf::Indexes, column).into_iter().map(move |key| EntryName {
        shelf: Shelf::Indexes,
        group: column,
        key,
    })
}

impl Segment {
    fn read_bucket(&self, folder: &Folder, number: usize) -> Bucket {
        let entry = folder.read(self.name).filter(|entry| entry.sections() as usize == self.buckets + 1);
        Bucket(
            entry.inspect(EntryReader::mark_as_used).and_then(|mut it| Bucket::decode(it.section(1 + number as u32)?)),
        )
    }
}

impl Sieve for RunSieve<'_> {
    fn may_hold(&self, value: Value<'_>) -> bool {
        let hash = hash(value);
        let number = bucket_of(hash, self.segment.buckets);
        let bucket =
            self.segment.cache.get_or_load(number as u64, || Ok(self.segment.read_bucket(self.folder, number)));
        bucket.ok().is_none_or(|bucket| bucket.may_hold(key(hash, self.run)))
    }

    fn max_probes(&self) -> usize {
        MAX_PROBES
    }
}
