//! What was appended between two snapshots.

use icesift_error::{Result, bail, ensure, error};
use icesift_storage::Storage;

use crate::plan::read_manifests;
use crate::{Manifest, ManifestContent, Snapshot, Table};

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
        let by_id: foldhash::HashMap<_, _> = self.metadata().snapshots.iter().map(|it| (it.id, it)).collect();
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
            match snapshot.summary().get("operation").map_or("unknown", String::as_str) {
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
}

/// The manifests that hold the data files which this snapshot added, each set to give only those.
pub fn appended_manifests(storage: &Storage, snapshot: &Snapshot) -> Result<Vec<Manifest>> {
    let is_new = |manifest: &Manifest| {
        manifest.content == ManifestContent::Data && manifest.added_snapshot_id.is_none_or(|id| id == snapshot.id)
    };
    let manifests = read_manifests(storage, snapshot)?.into_iter().filter(is_new);
    Ok(manifests.map(|manifest| Manifest { only_added_by: Some(snapshot.id), ..manifest }).collect())
}
