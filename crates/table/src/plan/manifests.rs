//! The manifests of a snapshot.

use std::sync::Arc;

use icesift_cache::Cached;
use icesift_error::{Context, Result, Warnings, bail, ensure};
use icesift_storage::{FileId, Storage};

use super::audit::audit_list;
use crate::manifest::View;
use crate::{Manifest, ManifestContent, Snapshot, Table, bad_start, decode_manifest_list};

#[derive(Clone)]
struct ManifestList(Vec<Manifest>);

impl Cached for ManifestList {
    fn bytes(&self) -> usize {
        let bound = |bound: &Option<Box<[u8]>>| bound.as_ref().map_or(0, |bytes| bytes.len() + 16);
        let summaries = self.0.iter().flat_map(|manifest| &manifest.summaries);
        self.0.iter().map(|manifest| size_of_val(manifest) + manifest.path.len()).sum::<usize>()
            + summaries.map(|it| size_of_val(it) + bound(&it.lower) + 2 * bound(&it.upper)).sum::<usize>()
    }
}

impl Table {
    /// Reads a snapshot's manifest list, and checks it against the snapshot's summary.
    pub fn manifests(&self, storage: &Storage, snapshot: &Snapshot, warnings: &Warnings) -> Result<Vec<Manifest>> {
        let id = snapshot.id;
        ensure!(snapshot.key_id.is_none(), Unsupported, "snapshot {id} is encrypted, and encryption is not supported");
        let path = match (&snapshot.manifest_list, &snapshot.manifests) {
            (Some(path), _) => path,
            (None, Some(paths)) => {
                return Ok(paths.iter().map(|path| Manifest { path: path.clone(), ..Manifest::default() }).collect());
            }
            (None, None) => bail!(Corrupt, "snapshot {id} has no manifest list"),
        };
        let file = FileId { path, size: None, added_by: Some(id) };
        let place = format!("manifest list {}", storage.describe(path));
        let cache = storage.caches().of_file(|| storage.key_of(file));
        let list = match cache.get(0) {
            Some(list) => list,
            None => {
                let bytes = storage.read_immutable(file).context(|| "manifest list".into())?;
                cache.get_or_load(0, || decode_manifest_list(&bytes).map(ManifestList)).context(|| place.clone())?
            }
        };
        let ManifestList(mut manifests) = Arc::unwrap_or_clone(list);
        audit_list(&mut manifests, &place, self, snapshot, warnings)?;
        if self.metadata().predates_row_ids(snapshot) {
            manifests.iter_mut().for_each(|manifest| manifest.first_row_id = None);
        }
        Ok(manifests)
    }

    /// The manifests that hold the data files which this snapshot added, each set to give only those.
    pub fn appended_manifests(
        &self,
        storage: &Storage,
        snapshot: &Snapshot,
        warnings: &Warnings,
    ) -> Result<Vec<Manifest>> {
        let is_new =
            |manifest: &Manifest| manifest.content == ManifestContent::Data && manifest.may_be_from(snapshot.id);
        let manifests = Vec::from_iter(self.manifests(storage, snapshot, warnings)?.into_iter().filter(is_new));
        let (id, added) = (snapshot.id, snapshot.counts("added").files.unwrap_or(0));
        ensure!(added == 0 || !manifests.is_empty(), Corrupt, "snapshot {id} added files, but no manifest has its id");
        Ok(manifests.into_iter().map(|manifest| Manifest { view: View::AddedBy(snapshot.id), ..manifest }).collect())
    }

    /// The manifests of the table as it was just before a commit, whose own are `after`.
    pub fn manifests_before(
        &self,
        storage: &Storage,
        commit: &Snapshot,
        after: &[Manifest],
        warnings: &Warnings,
    ) -> Result<Vec<Manifest>> {
        let Some(parent) = commit.parent() else { return Ok(Vec::new()) };
        if let Some(parent) = self.metadata().snapshot(parent) {
            return self.manifests(storage, parent, warnings);
        }
        // The parent has expired, so the commit's own manifests must say what it added and what it removed.
        let is_own = |manifest: &Manifest| manifest.may_be_from(commit.id);
        if !lists_all_changes(commit, &Vec::from_iter(after.iter().filter(|manifest| is_own(manifest)))) {
            let why =
                format!("snapshot {parent} has expired, and the next commit does not record just what it changed");
            return Err(bad_start(why, Some(commit.id)));
        }
        let view = |manifest| if is_own(manifest) { View::Before(commit.id) } else { View::Live };
        Ok(after.iter().map(|manifest| Manifest { view: view(manifest), ..manifest.clone() }).collect())
    }
}

/// Whether a commit's own manifests agree with its summary. Some writers drop a file without an entry for that, list a new
/// one as existing, or copy the entries of files that were deleted long ago.
fn lists_all_changes(commit: &Snapshot, own: &[&Manifest]) -> bool {
    let listed =
        |count: fn(&Manifest) -> Option<u64>| own.iter().filter_map(|it| count(it)).fold(0, u64::saturating_add);
    let summed = |names: &[&str]| names.iter().filter_map(|name| commit.total(name)).fold(0, u64::saturating_add);
    let (added, removed) = (listed(|manifest| manifest.added.files), listed(|manifest| manifest.deleted_files));
    let removes_nothing = removed == 0 && own.iter().all(|manifest| manifest.content == ManifestContent::Data);
    added >= summed(&["added-data-files", "added-delete-files"])
        && removed == summed(&["deleted-data-files", "removed-delete-files"])
        && !(commit.may_remove_rows() && removes_nothing)
}
