//! The manifests of a snapshot.

use icesift_error::{Context, Result, Warnings, bail, ensure};
use icesift_storage::Storage;

use super::audit::audit_list;
use crate::{Manifest, ManifestContent, Snapshot, Table, decode_manifest_list};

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
        let file = storage.read_immutable(path).context(|| "manifest list".into())?;
        let place = format!("manifest list {}", storage.describe(path));
        let mut manifests = decode_manifest_list(&file).context(|| place.clone())?;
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
        let is_new = |manifest: &Manifest| {
            manifest.content == ManifestContent::Data && manifest.added_snapshot_id.is_none_or(|id| id == snapshot.id)
        };
        let manifests = self.manifests(storage, snapshot, warnings)?.into_iter().filter(is_new);
        Ok(manifests.map(|manifest| Manifest { only_added_by: Some(snapshot.id), ..manifest }).collect())
    }
}
