//! From a table's folder to its newest metadata file.

use std::thread;
use std::time::Duration;

use bytes::Bytes;
use icesift_error::{Context, ErrorKind, MAX_DECODED_BYTES, Result, bail, ensure};
use icesift_storage::{FileId, Opening, Storage, absolute_local_path, without_secrets};
use serde::Deserialize;

use super::snapshot::optional_id;
use super::versions::{VERSION_HINT, by_version, is_hinted, newest};
use super::{NO_SNAPSHOT, gunzip};

/// How often a folder is listed while writers keep changing it.
const MAX_LISTINGS: usize = 10;
/// How long a writer is given to finish a metadata file, before each new listing.
const PAUSE_FOR_WRITER: Duration = Duration::from_millis(30);
/// The most files of one version that are looked at for another table.
const MAX_SAMPLES: usize = 1000;
/// The most files of a dropped table that are passed over on the way to its successor's newest.
const MAX_DROPPED_VERSIONS: usize = 1000;

/// The path and bytes of the metadata file that `source` means: that file, the table's folder, or its `metadata` one.
pub fn find_metadata(storage: &Storage, source: &str, relocate: &[(String, String)]) -> Result<(String, Bytes)> {
    // A local source is where the table is, not where it was, so no rule applies to it.
    let (storage, source) = match absolute_local_path(source) {
        Some(local) => (storage.clone(), local),
        None => (storage.with_relocation(relocate), source.to_owned()),
    };
    match if is_metadata_file(&source) { None } else { MetadataFolder::find(&storage, &source)? } {
        Some(folder) => folder.read_newest(),
        None => storage.read(&source).map(|file| (source, file)),
    }
}

/// By its name, which saves asking a store.
pub fn is_metadata_file(path: &str) -> bool {
    let path = without_secrets(path).to_ascii_lowercase();
    path.ends_with(".json") || path.ends_with(".json.gz")
}

/// A folder of metadata files, as it was last listed.
struct MetadataFolder<'a> {
    storage: &'a Storage,
    path: String,
    names: Vec<String>,
    hint: String,
}

/// Which table a metadata file is of, and when it was written.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct TableIdentity {
    /// Format 1 may have none.
    table_uuid: Option<String>,
    last_updated_ms: Option<i64>,
    #[serde(default, deserialize_with = "optional_id")]
    current_snapshot_id: Option<i64>,
}

impl<'a> MetadataFolder<'a> {
    fn find(storage: &'a Storage, source: &str) -> Result<Option<Self>> {
        let own = source.trim_end_matches('/');
        let nested = format!("{own}/metadata");
        let (path, names) = match storage.list(&nested)? {
            Some(names) => (nested, names),
            None if let Some(names) = storage.list(source)? => (own.to_owned(), names),
            None => return Ok(None),
        };
        let has_hint = names.iter().any(|name| name == VERSION_HINT);
        let hint = match has_hint.then(|| storage.read(&format!("{path}/{VERSION_HINT}"))).transpose() {
            // Hadoop deletes the hint before it writes the next.
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            hint => hint?,
        };
        let hint = String::from_utf8_lossy(&hint.unwrap_or_default()).trim().to_owned();
        Ok(Some(Self { storage, path, names, hint }))
    }

    /// A commit may land after the listing, and then move the hint ahead of it or delete a file that is in it. Or it may
    /// be under way, since some writers fill a new metadata file in place.
    fn read_newest(mut self) -> Result<(String, Bytes)> {
        for _ in 1..MAX_LISTINGS {
            let missing = match self.read_newest_listed() {
                Err(error) if error.kind() == ErrorKind::NotFound => Some(error),
                Ok((_, file)) if is_unfinished(&file) && by_version(&self.names).len() > 1 => None,
                result => return result,
            };
            if missing.is_none() {
                thread::sleep(PAUSE_FOR_WRITER);
            }
            let names = self.storage.list(&self.path)?.unwrap_or_default();
            if let Some(error) = missing.filter(|_| names == self.names) {
                return Err(error);
            }
            self.names = names;
        }
        self.read_newest_listed()
    }

    /// The highest version may be that of a dropped table, whose successor began again at the lowest.
    fn read_newest_listed(&self) -> Result<(String, Bytes)> {
        let highest = newest(&self.names, &self.hint).context(|| self.path.clone())?;
        let samples = self.samples().into_iter().filter(|name| *name != highest);
        let samples: Vec<_> =
            samples.map(|name| (name, self.storage.start_opening(FileId::at(&self.path_of(name))))).collect();
        let (path, file) = self.read(highest)?;
        let Some(own) = samples.first().and_then(|_| TableIdentity::of(&file)) else { return Ok((path, file)) };

        // An old file that can't be read is none that the scan needs.
        let others = samples.into_iter().filter_map(|(name, opening)| Some((name, TableIdentity::read(opening)?)));
        let others = others.filter(|(_, other)| other.table_uuid != own.table_uuid);
        let rank = |name, identity: &TableIdentity| (identity.last_updated_ms, is_hinted(name, &self.hint));
        let latest = others.max_by_key(|(name, other)| rank(name, other));
        let Some((name, other)) = latest.filter(|(name, other)| rank(name, other) >= rank(highest, &own)) else {
            return Ok((path, file));
        };
        let is_later = rank(name, &other) > rank(highest, &own);
        match is_later.then(|| self.newest_of(&other)).transpose()?.flatten() {
            Some(successor) if successor != name || other.has_snapshot() || is_hinted(name, &self.hint) => {
                self.read(&successor)
            }
            // One file without a snapshot is also what a failed attempt to create an existing table leaves behind.
            Some(_) if is_hinted(highest, &self.hint) => Ok((path, file)),
            _ => bail!(
                InvalidArgument,
                "{} holds two tables, and either may be the live one: {highest} is of {}, and {name} is of {}; open the \
                 newest metadata file of the one that you want",
                without_secrets(&self.path),
                own.table(),
                other.table()
            ),
        }
    }

    /// The few files that would be another table's if the folder held one: the hinted file, those of the lowest
    /// version, and those of the highest version that two files claim.
    fn samples(&self) -> Vec<&str> {
        let files = by_version(&self.names);
        let versions = || files.chunk_by(|a, b| a.0 == b.0);
        let groups = [versions().next_back(), versions().find(|files| files.len() > 1)].into_iter().flatten();
        let hinted = self.names.iter().map(String::as_str).find(|name| is_hinted(name, &self.hint));
        let mut samples: Vec<_> = groups.flat_map(|files| files.iter().take(MAX_SAMPLES)).map(|file| file.1).collect();
        samples.extend(hinted);
        samples.sort_unstable();
        samples.dedup();
        samples
    }

    fn newest_of(&self, table: &TableIdentity) -> Result<Option<String>> {
        for files in by_version(&self.names).chunk_by(|a, b| a.0 == b.0).take(MAX_DROPPED_VERSIONS) {
            let mut own = Vec::new();
            for (_, name) in files {
                let (path, file) = self.read(name)?;
                let identity = TableIdentity::of(&file);
                ensure!(identity.is_some(), Corrupt, "{} is not table metadata", without_secrets(&path));
                own.extend(identity.filter(|it| it.table_uuid == table.table_uuid).map(|_| name.to_string()));
            }
            if !own.is_empty() {
                return Ok(Some(newest(&own, "").context(|| self.path.clone())?.to_owned()));
            }
        }
        Ok(None)
    }

    fn read(&self, name: &str) -> Result<(String, Bytes)> {
        let path = self.path_of(name);
        self.storage.read(&path).map(|file| (path, file))
    }

    fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.path)
    }
}

fn is_unfinished(file: &[u8]) -> bool {
    !gunzip(file).is_ok_and(|json| json.trim_ascii_end().ends_with(b"}"))
}

impl TableIdentity {
    fn has_snapshot(&self) -> bool {
        self.current_snapshot_id.is_some_and(|id| id != NO_SNAPSHOT)
    }

    fn table(&self) -> &str {
        self.table_uuid.as_deref().unwrap_or("a table without a UUID")
    }

    fn of(file: &[u8]) -> Option<Self> {
        serde_json::from_slice(&gunzip(file).ok()?).ok()
    }

    fn read(opening: Opening) -> Option<Self> {
        let source = opening.wait().ok().filter(|source| source.len() <= MAX_DECODED_BYTES as u64)?;
        Self::of(&source.read(0..source.len()).ok()?)
    }
}
