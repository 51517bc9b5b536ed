//! Gets a part's bytes from a store before they are decoded, within the memory budget.
//!
//! A job holds a core only while it decodes, so the other cores' worth of jobs can be waiting for the store.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use icesift_error::Result;
use icesift_expr::Expr;
use icesift_format::Part;

use super::{Batches, DataFile};
use crate::pipeline::{Claim, Resource};

/// Up to this much is fetched before it is known to be needed: it takes less time than another round trip.
const SPECULATIVE_BYTES: u64 = 2 << 20;

/// Each step may show that those after it are not needed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Need {
    Indexes,
    FilterColumns,
    AllColumns,
}

/// The share of the budget that fetched bytes take up.
pub(super) type Room = Vec<Arc<Claim<RecordBatch>>>;

pub(super) struct Fetcher<'a> {
    file: &'a DataFile,
    pub part: &'a dyn Part,
    outlet: &'a Batches<'a>,
    met: Cell<Option<Need>>,
    is_streaming: Cell<bool>,
    core: RefCell<Option<Claim<RecordBatch>>>,
    room: RefCell<Room>,
}

impl<'a> Fetcher<'a> {
    /// `room` is that of what the part already holds.
    pub fn new(file: &'a DataFile, part: &'a dyn Part, outlet: &'a Batches<'a>, room: Room) -> Self {
        let met = (!part.source().is_remote()).then_some(Need::AllColumns).into();
        Self { file, part, outlet, met, is_streaming: false.into(), core: None.into(), room: room.into() }
    }

    /// Returns with the bytes in memory, and a core to decode them on.
    pub fn meet(&self, need: Need, filter: &Expr) -> Result<()> {
        if self.met.get() < Some(need) {
            self.fetch(need, filter)?;
        }
        if self.core.borrow().is_none() {
            self.core.replace(Some(self.outlet.claim(Resource::Cores, 1)?));
        }
        Ok(())
    }

    /// What another job must hold on to, if it can read some of the part without fetching anything again.
    pub fn shareable_room(&self) -> Option<Room> {
        (self.met.get() == Some(Need::AllColumns) && !self.is_streaming.get()).then(|| self.room.borrow().clone())
    }

    fn fetch(&self, need: Need, filter: &Expr) -> Result<()> {
        let source = self.part.source();
        let mut ranges = self.ranges(need, filter);
        let needed = source.bytes_to_prefetch(&ranges);
        self.met.set(Some(need));
        if needed == 0 {
            return Ok(());
        }
        for later in [Need::FilterColumns, Need::AllColumns].into_iter().filter(|later| *later > need) {
            let more = [&ranges[..], &self.ranges(later, filter)].concat();
            if source.bytes_to_prefetch(&more) > needed + SPECULATIVE_BYTES {
                break;
            }
            ranges = more;
        }

        self.core.take();
        let budget = self.file.run.scan.settings.memory_budget as u64;
        let bytes = source.bytes_to_prefetch(&ranges);
        let fits = bytes <= budget.max(2 * SPECULATIVE_BYTES);
        let room = self.outlet.claim(Resource::FetchedBytes, if fits { bytes } else { budget / 4 } as usize)?;
        self.room.borrow_mut().push(Arc::new(room));
        if fits {
            return self.part.prefetch(&ranges);
        }
        self.is_streaming.set(true);
        self.part.stream_in_blocks(budget / 4 / ranges.len() as u64);
        Ok(())
    }

    fn ranges(&self, need: Need, filter: &Expr) -> Vec<Range<u64>> {
        match need {
            Need::Indexes => self.part.index_ranges(filter),
            Need::FilterColumns => self.part.data_ranges(&[filter]),
            Need::AllColumns => {
                self.part.data_ranges(&Vec::from_iter(self.file.keys.iter().chain([&self.file.projection, filter])))
            }
        }
    }
}
