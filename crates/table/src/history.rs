//! What the commits before a snapshot did.

use std::iter::successors;

use icesift_error::{Error, Result, bail, error};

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
        let history = self.ancestors(last)?;
        let overwrite = history.iter().find(|snapshot| !skip_others && snapshot.may_remove_rows());
        let oldest = overwrite.map(|it| it.id).or(history.last().map(|first| first.parent().unwrap_or(first.id)));
        let range = self.range_after(Some(since), &history).map_err(|why| bad_start(why, oldest))?;
        if let Some(overwrite) = overwrite.filter(|overwrite| range.iter().any(|it| it.id == overwrite.id)) {
            let why = format!(
                "snapshot {} has the operation `{}`, so rows may have changed; to read only the appends around it, \
                 pass `skip_overwrites`",
                overwrite.id,
                overwrite.operation()
            );
            return Err(bad_start(why, oldest));
        }
        Ok(range.iter().rev().copied().filter(|snapshot| snapshot.is_append()).collect())
    }

    /// The commits after the snapshot `since` that may have changed rows, up to and including `last`, oldest first.
    /// Without `since`, they go back to the table's first.
    pub fn commits_since<'a>(&'a self, since: Option<i64>, last: Option<&'a Snapshot>) -> Result<Vec<&'a Snapshot>> {
        let history = self.ancestors(last)?;
        // Expiring a snapshot usually deletes the files that its child removed, and their rows are among the changes.
        let start = |first: &&Snapshot| first.parent().filter(|_| !first.may_remove_rows()).unwrap_or(first.id);
        let range = self.range_after(since, &history).map_err(|why| bad_start(why, history.last().map(start)))?;
        // A compaction whose parent was forgotten is where the rows first appear.
        let changes_rows = |snapshot: &&Snapshot| snapshot.operation() != "replace" || snapshot.parent().is_none();
        Ok(range.iter().rev().copied().filter(changes_rows).collect())
    }

    /// `last` and those before it, newest first, as far as they have not expired.
    fn ancestors<'a>(&'a self, last: Option<&'a Snapshot>) -> Result<Vec<&'a Snapshot>> {
        let by_id = self.metadata().snapshots_by_id();
        let history = successors(last, |snapshot| by_id.get(&snapshot.parent()?).copied()).take(by_id.len() + 1);
        let history: Vec<_> = history.collect();
        match history.get(by_id.len()) {
            Some(snapshot) => bail!(Corrupt, "snapshot {} is its own ancestor", snapshot.id),
            None => Ok(history),
        }
    }

    /// The part of a history that comes after `since`, or why there is none.
    fn range_after<'a, 'b>(
        &self,
        since: Option<i64>,
        history: &'b [&'a Snapshot],
    ) -> Result<&'b [&'a Snapshot], String> {
        // `since` itself may have expired: its child still names it.
        let expired = history.last().and_then(|first| first.parent());
        let place = history.iter().position(|snapshot| Some(snapshot.id) == since);
        if let Some(len) = place.or((since == expired).then_some(history.len())) {
            return Ok(&history[..len]);
        }
        let Some(since) = since else {
            return Err(format!(
                "the table's first commits are unknown: snapshot {} has expired",
                expired.unwrap_or(0)
            ));
        };
        let is_later = |known: &Snapshot| history.last().is_none_or(|first| known.timestamp_ms >= first.timestamp_ms);
        Err(match (self.metadata().snapshot(since), expired) {
            (known, Some(id)) if !known.is_some_and(is_later) => {
                format!("the history back to snapshot {since} is unknown: snapshot {id} has expired")
            }
            (Some(_), _) => format!(
                "snapshot {since} is not an ancestor of the one being read: it is later, on another branch, or was \
                 rolled back"
            ),
            (None, _) => {
                format!(
                    "snapshot {since} is not an ancestor of the one being read, as far as the table records; if it has \
                     expired, its writer also dropped the link to it, as PyIceberg does"
                )
            }
        })
    }

    /// Whether this snapshot and all before it are appends, and none of them has expired.
    pub(crate) fn has_only_appended(&self, last: &Snapshot) -> bool {
        let history = self.ancestors(Some(last)).unwrap_or_default();
        let oldest = history.into_iter().take_while(|snapshot| snapshot.is_append()).last();
        // PyIceberg forgets a parent that has expired, but then the oldest snapshot has files that it did not add.
        oldest.is_some_and(|oldest| {
            let (added, total) = (oldest.counts("added").files, oldest.counts("total").files);
            oldest.parent().is_none() && added.is_none_or(|added| total <= Some(added))
        })
    }
}

/// The error for a range of snapshots that can't be read from where it was asked to start.
pub fn bad_start(why: String, oldest: Option<i64>) -> Error {
    let remedy =
        oldest.map(|id| format!("; the oldest start that would do is snapshot {id}, for a reader that has its rows"));
    error!(InvalidArgument, "{why}{}", remedy.unwrap_or_default())
}
