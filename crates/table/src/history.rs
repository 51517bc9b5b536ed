//! What the commits before a snapshot did.

use std::iter::successors;

use icesift_error::{Result, bail, ensure, error};

use crate::metadata::NO_SNAPSHOT;
use crate::{Snapshot, Table};

impl Table {
    /// The appends after the snapshot `since`, up to and including `last`, oldest first.
    ///
    /// Compactions add no rows. Any other commit may have changed rows, and is refused unless it is to be skipped.
    pub fn appends_since<'a>(
        &'a self,
        since: i64,
        last: Option<&'a Snapshot>,
        skip_others: bool,
    ) -> Result<Vec<&'a Snapshot>> {
        let by_id = self.metadata().snapshots_by_id();
        let not_an_ancestor = || error!(InvalidArgument, "snapshot {since} is not an ancestor of the one being read");
        let mut range = Vec::new();
        // `since` itself may have expired: its child still names it.
        let mut id = last.ok_or_else(not_an_ancestor)?.id;
        while id != since {
            let Some(&snapshot) = by_id.get(&id) else {
                bail!(InvalidArgument, "the history back to snapshot {since} is unknown: snapshot {id} has expired");
            };
            ensure!(range.len() < by_id.len(), Corrupt, "snapshot {id} is its own ancestor");
            range.push(snapshot);
            id = snapshot.parent_id.ok_or_else(not_an_ancestor)?;
        }
        let mut appends = Vec::new();
        for snapshot in range.into_iter().rev() {
            match snapshot.operation().as_str() {
                "append" => appends.push(snapshot),
                "replace" => {}
                other => ensure!(
                    skip_others,
                    InvalidArgument,
                    "snapshot {} has the operation `{other}`, so rows may have changed; to read only the appends \
                     around it, pass `skip_overwrites`",
                    snapshot.id
                ),
            }
        }
        Ok(appends)
    }

    /// Whether this snapshot and all before it are appends, and none of them has expired.
    pub(crate) fn has_only_appended(&self, last: &Snapshot) -> bool {
        let by_id = self.metadata().snapshots_by_id();
        let parent_id = |snapshot: &Snapshot| snapshot.parent_id.filter(|id| *id != NO_SNAPSHOT);
        let history = successors(Some(last), |snapshot| by_id.get(&parent_id(snapshot)?).copied()).take(by_id.len());
        let oldest = history.take_while(|snapshot| snapshot.operation() == "append").last();
        // PyIceberg forgets a parent that has expired, but then the oldest snapshot has files that it did not add.
        oldest.is_some_and(|oldest| {
            let (added, total) = (oldest.counts("added").files, oldest.counts("total").files);
            parent_id(oldest).is_none() && added.is_none_or(|added| total <= Some(added))
        })
    }
}
