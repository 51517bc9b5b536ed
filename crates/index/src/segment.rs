//! Builds a segment. Its entry has the spans as its first section, and then a section for each bucket.

use std::iter::once;
use std::mem;
use std::sync::{Mutex, PoisonError};

use arrow::array::Array;
use foldhash::HashSet;
use icesift_cache::{EntryName, Folder, Key, Shelf};
use icesift_error::Result;
use icesift_expr::for_each_value;

use crate::hash::{BUCKET_BITS, bucket_of, hash, key};
use crate::{BucketKeys, RUN_ROWS, Span};

/// A bucket has up to this many keys. A smaller filter takes more room for each, and a larger one longer to read.
const BUCKET_KEYS: usize = 32 << 10;

/// Takes the values of some spans, from any number of threads and in any order.
pub struct SegmentBuilder {
    spans: Vec<Span>,
    first_runs: Vec<u64>,
    keys: Mutex<Vec<Vec<u64>>>,
}

impl SegmentBuilder {
    pub fn new(spans: Vec<Span>) -> Self {
        Self { first_runs: Span::first_runs(&spans).collect(), spans, keys: Mutex::default() }
    }

    /// Adds rows of the span with this number. `positions` are their positions in its file.
    pub fn add(&self, span: usize, positions: &[i64], values: &dyn Array) {
        let (first_row, first_run) = (self.spans[span].rows.start, self.first_runs[span]);
        let mut keys = HashSet::with_capacity_and_hasher(values.len(), Default::default());
        for_each_value(values, |row, value| {
            keys.insert(key(hash(value), first_run + (positions[row] as u64 - first_row) / RUN_ROWS));
        });
        let keys = Vec::from_iter(keys);
        self.keys.lock().unwrap_or_else(PoisonError::into_inner).push(keys);
    }

    /// Once every row has been added. Any threads may then encode the buckets.
    pub fn take_buckets(&self) -> Vec<BucketKeys> {
        let keys = mem::take(&mut *self.keys.lock().unwrap_or_else(PoisonError::into_inner));
        let total: usize = keys.iter().map(Vec::len).sum();
        let count = total.div_ceil(BUCKET_KEYS).next_power_of_two().min(1 << BUCKET_BITS);
        let mut buckets: Vec<_> = (0..count).map(|_| Vec::with_capacity(total / count + total / count / 16)).collect();
        keys.into_iter().flatten().for_each(|key| buckets[bucket_of(key, count)].push(key));
        buckets.into_iter().map(BucketKeys).collect()
    }

    /// Adds the segment to the index of this column. Two processes that index the same spans write the same entry.
    pub fn write(&self, folder: &Folder, column: Key, buckets: &[Vec<u8>]) -> Result<()> {
        let spans = Span::encode_all(&self.spans);
        let sections: Vec<_> = once(&spans).chain(buckets).map(Vec::as_slice).collect();
        folder.write(&[(
            EntryName { shelf: Shelf::Indexes, group: column, key: Key::of(&[&spans.as_slice()]) },
            &sections,
        )])
    }
}
