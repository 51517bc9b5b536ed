//! One scan as several, for processes that share the work.

use std::sync::Arc;

use icesift_error::{Result, ensure, error};
use icesift_table::{FileTask, Shipment, shares};

use crate::bound_scan::BoundScan;
use crate::scan::Scan;

/// Tasks for [`Scan::with_tasks`], and about how many bytes of files they read.
#[doc(hidden)]
pub struct PlannedShare {
    pub tasks: String,
    pub bytes: u64,
}

impl Scan {
    /// One of `count` scans that together give each row exactly once, and in order of their indices give this
    /// scan's order. They are balanced by the bytes of the files, and a large file is divided by its row groups.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("fare > 20").build()?;
    /// assert_eq!(scan.shard(0, 2)?.count()? + scan.shard(1, 2)?.count()?, scan.count()?);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn shard(&self, index: usize, count: usize) -> Result<Self> {
        ensure!(index < count, InvalidArgument, "there is no shard {index} of {count}; they are counted from 0");
        ensure!(
            self.0.limit.is_none(),
            InvalidArgument,
            "a scan with a limit can't be sharded, as no shard knows how many rows the others have"
        );
        let shards = [&self.0.shards[..], &[(index, count)]].concat();
        Ok(Self(Arc::new(BoundScan { shards, ..BoundScan::clone(&self.0) })))
    }

    /// This scan with its planning done, so that running or sharing it reads no manifest.
    #[doc(hidden)]
    pub fn planned(&self) -> Result<Self> {
        Ok(self.with_shipment(Shipment::of(&self.tasks()?)))
    }

    /// From one to `count` shares. Only the one share of a scan without files is empty.
    #[doc(hidden)]
    pub fn plan_shares(&self, count: usize) -> Result<Vec<PlannedShare>> {
        // A task is worth starting only for this many bytes, unless it is for a whole file.
        const MIN_SHARE_BYTES: u64 = 8 << 20;

        let weigh = |tasks: &[FileTask]| tasks.iter().map(FileTask::weight).fold(0, u64::saturating_add);
        let tasks = self.tasks()?;
        let most = tasks.len().max((weigh(&tasks) / MIN_SHARE_BYTES) as usize);
        let count = if self.0.limit.is_some() { 1 } else { count.min(most).max(1) };
        let share = |tasks: Vec<FileTask>| PlannedShare {
            tasks: serde_json::to_string(&Shipment::of(&tasks)).expect("it has no maps"),
            bytes: weigh(&tasks),
        };
        Ok(shares(&tasks, 0..count, count)
            .into_iter()
            .filter(|share| !share.is_empty() || tasks.is_empty())
            .map(share)
            .collect())
    }

    /// This scan over one share that an equal scan has planned. It reads no manifest.
    #[doc(hidden)]
    pub fn with_tasks(&self, tasks: &str) -> Result<Self> {
        let shipment = serde_json::from_str(tasks)
            .map_err(|_| error!(InvalidArgument, "the tasks were planned by another version of icesift"))?;
        Ok(self.with_shipment(shipment))
    }

    fn with_shipment(&self, shipment: Shipment) -> Self {
        let shipped_tasks = Some(Arc::new(shipment));
        Self(Arc::new(BoundScan { shipped_tasks, shards: Vec::new(), ..BoundScan::clone(&self.0) }))
    }
}
