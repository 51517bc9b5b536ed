//! Small parts that lie side by side in a remote file. They are fetched together, by whichever job needs one first.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use icesift_error::Result;
use icesift_storage::Source;

use super::data_file::{Candidate, DataFile};

/// A part of which a scan needs more than this is worth a request of its own.
const SMALL_PART_BYTES: u64 = 512 << 10;
/// From the first byte of a group to its last.
const MAX_GROUP_BYTES: u64 = 2 << 20;

pub(super) struct Neighbours {
    ranges: Vec<Range<u64>>,
    parts: u64,
    /// More bytes than this wait in a temporary file.
    room: u64,
    fetched: OnceLock<Result<Source>>,
}

impl Neighbours {
    /// For each candidate its group, unless it is fetched alone. A sink that orders them may read only the first.
    pub fn of(file: &DataFile, candidates: &[Candidate]) -> Result<Vec<Option<Arc<Self>>>> {
        let mut groups = vec![None; candidates.len()];
        if candidates.len() < 2 || !file.reader.guidance.sort_keys.is_empty() || !file.part(0).source().is_remote() {
            return Ok(groups);
        }
        let wants = file.naming_file(|| Ok(Vec::from_iter(candidates.iter().map(|it| Wants::of(file, it)))))?;
        let (max_bytes, mut first) = (MAX_GROUP_BYTES.min(file.run().memory_budget() as u64 / 8), 0);
        while let Some(start) = wants.get(first).map(|it| it.extent.start) {
            let fits = |it: &&Wants| it.is_small && start <= it.extent.start && it.extent.end - start <= max_bytes;
            let group = &wants[first..][..wants[first..].iter().take_while(fits).count()];
            if group.len() > 1 {
                let ranges = group.iter().flat_map(|it| &it.ranges).cloned().collect();
                let shared =
                    Arc::new(Self { ranges, parts: group.len() as u64, room: u64::MAX, fetched: OnceLock::new() });
                groups[first..][..group.len()].fill(Some(shared));
            }
            first += group.len().max(1);
        }
        Ok(groups)
    }

    /// The same for the runs of one part's rows. Several such parts are kept at once, so each has little room.
    pub fn of_runs(file: &DataFile, candidate: &Candidate) -> Arc<Self> {
        let (ranges, room) = (Wants::of(file, candidate).ranges, file.run().memory_budget() as u64 / 32);
        Arc::new(Self { ranges, parts: 1, room, fetched: OnceLock::new() })
    }

    /// One part's share of the memory.
    pub fn share(&self, file: &Source) -> u64 {
        file.bytes_to_prefetch(&self.ranges).min(self.room) / self.parts
    }

    /// The file, with all the group's parts at hand. The caller holds no core, as it may wait for another job.
    pub fn fetch(&self, file: &Source) -> Result<Source> {
        self.fetched.get_or_init(|| file.prefetch(&self.ranges, self.room)).clone()
    }
}

/// What one part may have to fetch.
struct Wants {
    ranges: Vec<Range<u64>>,
    /// Of its data. Its indexes lie elsewhere.
    extent: Range<u64>,
    is_small: bool,
}

impl Wants {
    fn of(file: &DataFile, Candidate { index, filter, .. }: &Candidate) -> Self {
        let part = file.part(*index);
        let data = part.data_ranges(&Vec::from_iter(file.keys.iter().chain([&file.projection, filter])));
        let (start, end) = (data.iter().map(|it| it.start).min(), data.iter().map(|it| it.end).max());
        let ranges = [data, part.index_ranges(filter), part.zone_ranges(&file.reader.fact_columns)].concat();
        let is_small = part.source().bytes_to_prefetch(&ranges) <= SMALL_PART_BYTES;
        Self { ranges, extent: start.unwrap_or(0)..end.unwrap_or(0), is_small }
    }
}
