//! Gets what a part needs before it is decoded: memory, its bytes from a store, and a core.
//!
//! A job holds a core only while it decodes, so the other cores' worth of jobs can be waiting for the store.

use std::cell::Cell;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::Expr;
use icesift_format::FilePart;
use icesift_storage::MIN_ROOM_BYTES;
use tracing::debug_span;

use super::data_file::DataFile;
use super::neighbours::Neighbours;
use crate::scheduler::Resources;

/// Up to this much is fetched before it is known to be needed: it takes less time than another round trip.
const SPECULATIVE_BYTES: u64 = 2 << 20;

/// Each step may show that those after it are not needed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Need {
    Indexes,
    FilterColumns,
    /// Those of the equality deletes.
    KeyColumns,
    AllColumns,
}

pub(super) struct Fetcher<'a> {
    file: &'a DataFile,
    pub part: &'a dyn FilePart,
    /// Until the part first needs a request.
    neighbours: Cell<Option<Arc<Neighbours>>>,
    resources: &'a dyn Resources,
    met: Cell<Option<Need>>,
    /// How much more of what it fetches the part may keep in memory.
    allowed: Cell<u64>,
    reserved_for_decoding: Cell<u64>,
}

impl<'a> Fetcher<'a> {
    pub fn new(
        file: &'a DataFile,
        part: &'a dyn FilePart,
        neighbours: Option<Arc<Neighbours>>,
        resources: &'a dyn Resources,
    ) -> Self {
        let allowed = MIN_ROOM_BYTES.max(file.run().memory_budget() as u64).into();
        Self {
            file,
            part,
            neighbours: neighbours.into(),
            resources,
            met: None.into(),
            allowed,
            reserved_for_decoding: 0.into(),
        }
    }

    /// Returns with the bytes at hand, and a core to decode them on.
    pub fn meet(&self, need: Need, filter: &Expr) -> Result<()> {
        if self.met.get() < Some(need) {
            self.fetch(need, filter)?;
        }
        self.resources.take_core()
    }

    /// This job will read no rows but these from now on. A part that other tasks share must stay whole.
    pub fn narrow_to(&self, rows: &[Range<usize>]) {
        if !self.has_all_bytes() && self.file.task().subset().run_of.is_none() {
            self.part.narrow_to(rows);
        }
    }

    /// Whether so much is still to be fetched that it pays to find out first which rows need it.
    pub fn has_much_to_fetch(&self, filter: &Expr) -> bool {
        !self.has_all_bytes() && self.missing(&self.ranges(Need::AllColumns, filter)) > SPECULATIVE_BYTES
    }

    /// Whether another job could read some of the part without fetching anything again.
    pub fn has_all_bytes(&self) -> bool {
        self.met.get() == Some(Need::AllColumns) || !self.part.source().is_remote()
    }

    fn fetch(&self, need: Need, filter: &Expr) -> Result<()> {
        let budget = self.file.run().memory_budget() as u64;
        // Reserved together with the first bytes, so that a job doesn't hold the one while it waits for the other.
        let mut for_decoding = self.more_for_decoding(need, filter);
        let mut ranges = if self.has_all_bytes() { Vec::new() } else { self.ranges_with_later_steps(need, filter) };
        self.met.set(Some(need));
        if self.missing(&ranges) > 0
            && let Some(neighbours) = self.neighbours.take()
        {
            let source = self.part.source();
            self.resources.leave_core();
            self.resources.reserve((neighbours.share(&source) + mem::take(&mut for_decoding)) as usize)?;
            self.part.set_source(debug_span!("fetch").in_scope(|| neighbours.fetch(&source))?);
        }
        while let bytes @ 1.. = self.missing(&ranges) {
            // Bytes that don't fit only pass through memory, on their way to a temporary file.
            let room = if bytes <= self.allowed.get() { bytes } else { budget / 4 };
            self.resources.leave_core();
            self.resources.reserve((room + mem::take(&mut for_decoding)) as usize)?;
            self.part.set_source(debug_span!("fetch", bytes).in_scope(|| self.part.source().prefetch(&ranges, room))?);
            self.allowed.update(|allowed| allowed.saturating_sub(room));
            // What has arrived may tell where more is.
            ranges = self.ranges(need, filter);
        }
        self.resources.reserve(for_decoding as usize)
    }

    /// Outside a session, the number of threads alone bounds what is being decoded.
    fn more_for_decoding(&self, need: Need, filter: &Expr) -> u64 {
        if need == Need::Indexes || !self.file.run().settings.capacity.is_shared() {
            return 0;
        }
        let bytes = self.part.decoding_bytes(&self.expressions(need, filter));
        bytes.saturating_sub(self.reserved_for_decoding.replace(bytes))
    }

    /// Later steps come along while they are small, unless this one needs no request.
    fn ranges_with_later_steps(&self, need: Need, filter: &Expr) -> Vec<Range<u64>> {
        let own = self.ranges(need, filter);
        let needed = self.missing(&own);
        let steps = [Need::FilterColumns, Need::KeyColumns, Need::AllColumns];
        // A step's columns include those of the steps before it.
        steps
            .into_iter()
            .filter(|later| needed > 0 && *later > need)
            .map(|later| [&own[..], &self.ranges(later, filter)].concat())
            .take_while(|more| self.missing(more) <= needed + SPECULATIVE_BYTES)
            .last()
            .unwrap_or(own)
    }

    fn missing(&self, ranges: &[Range<u64>]) -> u64 {
        self.part.source().bytes_to_prefetch(ranges)
    }

    fn ranges(&self, need: Need, filter: &Expr) -> Vec<Range<u64>> {
        match need {
            Need::Indexes => {
                [self.part.index_ranges(filter), self.part.zone_ranges(&self.file.reader.fact_columns)].concat()
            }
            _ => self.part.data_ranges(&self.expressions(need, filter)),
        }
    }

    fn expressions<'e>(&'e self, need: Need, filter: &'e Expr) -> Vec<&'e Expr> {
        let keys = self.file.keys.iter().filter(|_| need >= Need::KeyColumns);
        let projection = Some(&self.file.projection).filter(|_| need >= Need::AllColumns);
        keys.chain(projection).chain([filter]).collect()
    }
}
