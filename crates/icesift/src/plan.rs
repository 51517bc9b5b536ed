//! A scan whose planning is done.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{FileTask, shares};

use crate::planner::Purpose;
use crate::scan::Scan;

/// A part is worth starting only for this many bytes, unless it is for a whole file.
const MIN_PART_BYTES: u64 = 8 << 20;

/// A scan and its tasks. It has all the methods of a [`Scan`], and none of them reads a manifest. Clones are cheap.
///
/// ```
/// let table = icesift::Table::open("../../examples/trips")?;
/// let scan = table.scan().filter("fare > 20").build()?;
/// let stored: Vec<Vec<u8>> = scan.plan()?.split(3).iter().map(|part| part.to_bytes()).collect();
///
/// // Each worker builds the same scan, and restores its own part.
/// let counts = stored.iter().map(|part| scan.restore_plan(part)?.count());
/// assert_eq!(counts.sum::<icesift::Result<u64>>()?, scan.count()?);
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone)]
pub struct ScanPlan {
    scan: Scan,
    pub(crate) tasks: Arc<[FileTask]>,
}

impl Scan {
    /// Reads the manifests now, for a plan that can be run many times, split and stored.
    pub fn plan(&self) -> Result<ScanPlan> {
        let first_key = self.0.order.first().map(|key| key.expr.columns()).unwrap_or_default();
        Ok(ScanPlan::new(self, self.tasks(Purpose::Storing, &first_key)?))
    }
}

impl ScanPlan {
    pub(crate) fn new(scan: &Scan, tasks: Vec<FileTask>) -> Self {
        let tasks = Arc::<[_]>::from(tasks);
        Self { scan: Scan(Arc::new(scan.0.with_plan(tasks.clone()))), tasks }
    }

    /// About the most bytes of files that it reads.
    pub fn size_in_bytes(&self) -> u64 {
        self.tasks.iter().map(FileTask::weight).fold(0, u64::saturating_add)
    }

    /// At most `count` plans, and at least one, that together give this one's rows in its order. They are balanced as
    /// [shards](Scan::shard) are, but none is made for only a sliver of a file. A plan with a limit stays whole.
    /// Each part of a shuffled plan mixes its own rows.
    pub fn split(&self, count: usize) -> Vec<Self> {
        let most = self.tasks.len().max((self.size_in_bytes() / MIN_PART_BYTES) as usize);
        let count = count.min(most);
        if count <= 1 || self.0.limit.is_some() {
            return vec![self.clone()];
        }
        let parts = shares(&self.tasks, 0..count, count).into_iter().filter(|tasks| !tasks.is_empty());
        parts.map(|tasks| Self::new(self, tasks)).collect()
    }
}

impl Deref for ScanPlan {
    type Target = Scan;

    fn deref(&self) -> &Scan {
        &self.scan
    }
}

impl fmt::Debug for ScanPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScanPlan").field("scan", &self.scan).field("tasks", &self.tasks.len()).finish()
    }
}
