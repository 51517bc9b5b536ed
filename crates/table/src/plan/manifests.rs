//! The manifests of a snapshot.

use icesift_error::{Context, Result, bail, ensure};
use icesift_storage::Storage;

use crate::{Manifest, ManifestContent, Snapshot, decode_manifest_list};

pub(crate) fn read_manifests(storage: &Storage, snapshot: &Snapshot) -> Result<Vec<Manifest>> {
    let id = snapshot.id;
    ensure!(snapshot.key_id.is_none(), Unsupported, "snapshot {id} is encrypted, and encryption is not supported");
    match (&snapshot.manifest_list, &snapshot.manifests) {
        (Some(path), _) => {
            let file = storage.read_immutable(path).context(|| "manifest list".into())?;
            let manifests = decode_manifest_list(&file).and_then(|manifests| check_totals(manifests, snapshot));
            manifests.context(|| format!("manifest list {}", storage.describe(path)))
        }
        (None, Some(paths)) => {
            Ok(paths.iter().map(|path| Manifest { path: path.clone(), ..Manifest::default() }).collect())
        }
        (None, None) => bail!(Corrupt, "snapshot {id} has no manifest list"),
    }
}

/// A list that is cut at the end of a block is still valid Avro, and only the snapshot's totals can tell.
fn check_totals(manifests: Vec<Manifest>, snapshot: &Snapshot) -> Result<Vec<Manifest>> {
    for (content, name) in
        [(ManifestContent::Data, "total-data-files"), (ManifestContent::Deletes, "total-delete-files")]
    {
        let mut of_content = manifests.iter().filter(|manifest| manifest.content == content);
        let listed = of_content.try_fold(0, |sum, manifest| Some(manifest.live_files?.saturating_add(sum)));
        if let Some((listed, total)) = listed.zip(snapshot.total(name)) {
            ensure!(
                listed >= total,
                Corrupt,
                "it is cut short: it counts {listed} files, but the snapshot's {name} is {total}"
            );
        }
    }
    Ok(manifests)
}
