//! Which of its file's rows a task is for. Most are for all of them, so this is kept apart, and tasks stay small.

use std::ops::Range;
use std::sync::Arc;

use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::FileTask;

#[derive(Clone, Debug)]
pub struct Subset {
    /// Only the row groups in this part of the file.
    pub slice: Option<Slice>,
    /// Only these rows. There is at least one.
    pub positions: Option<Arc<RoaringTreemap>>,
    /// Tasks with the same number here are for runs of the same row groups, and share what they fetch and decode.
    pub run_of: Option<u32>,
    /// What became of these rows, in a scan of changes.
    pub change: Option<Change>,
}

static WHOLE_FILE: Subset = Subset { slice: None, positions: None, run_of: None, change: None };

/// A stretch of a file's `length`, which stands for the same stretch of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slice {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) length: u64,
}

impl Slice {
    pub(super) fn is_valid(&self) -> bool {
        self.start <= self.end && self.end <= self.length
    }
}

/// What one commit did to some rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change {
    pub change_type: ChangeType,
    /// The commit's place among those that the scan reads.
    pub ordinal: i32,
    pub snapshot_id: i64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ChangeType {
    Insert,
    Delete,
}

impl FileTask {
    pub fn subset(&self) -> &Subset {
        self.subset.as_deref().unwrap_or(&WHOLE_FILE)
    }

    pub fn with_subset(self, subset: Subset) -> Self {
        let is_whole = matches!(subset, Subset { slice: None, positions: None, run_of: None, change: None });
        Self { subset: (!is_whole).then(|| Box::new(subset)), ..self }
    }

    /// The task for those of its rows that have these positions, unless there are none.
    pub fn with_positions(&self, mut positions: RoaringTreemap) -> Option<Self> {
        self.subset().positions.iter().for_each(|own| positions &= &**own);
        let positions = Some(positions).filter(|positions| !positions.is_empty())?;
        Some(self.clone().with_subset(Subset { positions: Some(positions.into()), ..self.subset().clone() }))
    }

    /// Before deletes and the filter, and as if it had no slice.
    pub fn rows(&self) -> u64 {
        self.subset().positions.as_ref().map_or(self.record_count, |positions| positions.len())
    }

    /// The number of matching rows, if the manifests settle it.
    pub fn known_rows(&self) -> Option<u64> {
        let is_known = self.deletes.is_empty() && self.subset().slice.is_none() && !self.is_record_count_doubted;
        (is_known && self.residual.is_true()).then(|| self.rows())
    }
}

pub fn position_range(range: Range<u64>) -> RoaringTreemap {
    let mut positions = RoaringTreemap::new();
    positions.insert_range(range);
    positions
}

/// Those of the positions that have these ranks, where the lowest has rank 0.
pub fn ranked(positions: &RoaringTreemap, ranks: Range<u64>) -> RoaringTreemap {
    let at = |rank| positions.select(rank).unwrap_or_else(|| positions.max().map_or(0, |last| last + 1));
    positions & position_range(at(ranks.start)..at(ranks.end))
}
