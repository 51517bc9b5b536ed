//! Gets a part's bytes from a store before they are decoded, within the memory budget.
//!
//! A job holds a core only while it decodes, so the other cores' worth of jobs can be waiting for the store.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::Expr;
use icesift_format::Part;
use icesift_storage::MIN_ROOM_BYTES;
use tracing::debug_span;

use super::context::BatchOutlet;
use super::data_file::DataFile;
use crate::scheduler::{Claim, Claims, Resource};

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

/// The share of the budget that fetched bytes take up.
pub(super) type MemoryReservation = Vec<Arc<Claim>>;

pub(super) struct Fetcher<'a> {
    file: &'a DataFile,
    pub part: &'a dyn Part,
    outlet: &'a BatchOutlet<'a>,
    met: Cell<Option<Need>>,
    /// How much more the part may keep in memory.
    allowed: Cell<u64>,
    core: RefCell<Option<Claim>>,
    room: RefCell<MemoryReservation>,
}

impl<'a> Fetcher<'a> {
    /// `room` is that of what the part already holds.
    pub fn new(file: &'a DataFile, part: &'a dyn Part, outlet: &'a BatchOutlet<'a>, room: MemoryReservation) -> Self {
        let met = (!part.source().is_remote()).then_some(Need::AllColumns).into();
        let allowed = MIN_ROOM_BYTES.max(file.run().settings.memory_budget as u64).into();
        Self { file, part, outlet, met, allowed, core: None.into(), room: room.into() }
    }

    /// Returns with the bytes at hand, and a core to decode them on.
    pub fn meet(&self, need: Need, filter: &Expr) -> Result<()> {
        if self.met.get() < Some(need) {
            self.fetch(need, filter)?;
        }
        if self.core.borrow().is_none() {
            self.core.replace(Some(self.outlet.claim(Resource::Cores, 1)?));
        }
        Ok(())
    }

    /// No rows but these will be read from now on.
    pub fn narrow_to(&self, rows: &[Range<usize>]) {
        if self.met.get() < Some(Need::AllColumns) {
            self.part.narrow_to(rows);
        }
    }

    /// Whether so much is still to be fetched that it pays to find out first which rows need it.
    pub fn has_much_to_fetch(&self, filter: &Expr) -> bool {
        self.met.get() < Some(Need::AllColumns)
            && self.missing(&self.ranges(Need::AllColumns, filter)) > SPECULATIVE_BYTES
    }

    /// What another job must hold on to, if it can read some of the part without fetching anything again.
    pub fn shareable_memory(&self) -> Option<MemoryReservation> {
        (self.met.get() == Some(Need::AllColumns)).then(|| self.room.borrow().clone())
    }

    fn fetch(&self, need: Need, filter: &Expr) -> Result<()> {
        self.met.set(Some(need));
        let budget = self.file.run().settings.memory_budget as u64;
        let mut ranges = self.ranges_with_later_steps(need, filter);
        while let bytes @ 1.. = self.missing(&ranges) {
            self.core.take();
            // Bytes that don't fit only pass through memory, on their way to a temporary file.
            let room = if bytes <= self.allowed.get() { bytes } else { budget / 4 };
            self.room.borrow_mut().push(Arc::new(self.outlet.claim(Resource::FetchedBytes, room as usize)?));
            debug_span!("fetch", bytes).in_scope(|| self.part.prefetch(&ranges, room))?;
            self.allowed.update(|allowed| allowed.saturating_sub(room));
            // What has arrived may tell where more is.
            ranges = self.ranges(need, filter);
        }
        Ok(())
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
        if need == Need::Indexes {
            return self.part.index_ranges(filter);
        }
        let keys = self.file.keys.iter().filter(|_| need >= Need::KeyColumns);
        let projection = Some(&self.file.projection).filter(|_| need >= Need::AllColumns);
        self.part.data_ranges(&Vec::from_iter(keys.chain(projection).chain([filter])))
    }
}
