//! An open table: its metadata, and the way to its files.

use chrono::{DateTime, SecondsFormat};
use icesift_error::{Context, Result, bail, error};
use icesift_expr::Field;
use icesift_storage::Storage;

use crate::metadata::locate;
use crate::{MappedField, RefKind, Schema, Snapshot, TableMetadata};

/// A table as one metadata file describes it.
#[derive(Debug)]
pub struct Table {
    storage: Storage,
    metadata_path: String,
    metadata: TableMetadata,
}

/// Which state of a table to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    Current,
    SnapshotId(i64),
    /// A branch or a tag.
    Ref(String),
    /// What was current at this time, in milliseconds since 1970.
    AsOf(i64),
}

impl Table {
    /// Opens a table's folder or one of its metadata files.
    ///
    /// Paths under the first of a `relocate` pair are read from under the second. Other paths under the table's
    /// recorded location are read from where the table now is.
    pub fn open(source: &str, relocate: &[(String, String)]) -> Result<Self> {
        let mut storage = Storage::local().with_relocation(relocate);
        // A local source is where the table is, not where it was, so no rule applies to it.
        let (finder, source) = match icesift_storage::absolute_local_path(source) {
            Some(local) => (Storage::local(), local),
            None => (storage.clone(), source.to_owned()),
        };
        let metadata_path = locate(&finder, &source)?;
        let file = finder.read(&metadata_path)?;
        let metadata = TableMetadata::parse(&file).context(|| format!("table metadata {metadata_path}"))?;
        if let Some(folder) = table_folder(&metadata_path, &metadata) {
            storage = storage.with_relocation(&[(metadata.location.clone(), folder.to_owned())]);
        }
        Ok(Self { storage, metadata_path, metadata })
    }

    /// Reads files by the paths that the table records.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    pub fn metadata_path(&self) -> &str {
        &self.metadata_path
    }

    pub fn metadata(&self) -> &TableMetadata {
        &self.metadata
    }

    /// Parses the mapping for files without field ids, if the table has one.
    pub fn name_mapping(&self) -> Result<Option<Vec<MappedField>>> {
        let json = self.metadata.properties.get("schema.name-mapping.default");
        let mapping = json.map(|json| MappedField::parse_all(json, 0)).transpose();
        let mapping = mapping.context(|| format!("the name mapping of {}", self.metadata_path))?;
        Ok(mapping.map(|mapping| MappedField::checked(mapping, &self.metadata.schemas)))
    }

    /// [`Schema::path_to`] in the newest schema that has the field, so that a dropped one is found too.
    pub fn path_to(&self, id: i32) -> Option<Vec<&Field>> {
        let paths = self.metadata.schemas.iter().filter_map(|schema| Some((schema.id, schema.path_to(id)?)));
        paths.max_by_key(|(schema_id, _)| *schema_id).map(|(_, path)| path)
    }

    /// The snapshot to read, if the table has any, and the schema to read it with.
    ///
    /// A branch moves on and so has the current schema. Anything else has the schema that it was committed with.
    pub fn resolve(&self, version: &Version) -> Result<(Option<&Snapshot>, &Schema)> {
        let metadata = &self.metadata;
        let current_schema = metadata.schema(metadata.current_schema_id)?;
        let named =
            |id| metadata.snapshot(id).ok_or_else(|| error!(Corrupt, "{} lacks the snapshot {id}", self.metadata_path));
        let snapshot = match version {
            Version::Current => return Ok((metadata.current_snapshot_id.map(named).transpose()?, current_schema)),
            Version::Ref(name) => match metadata.refs.get(name) {
                Some(head) if head.kind == RefKind::Branch => {
                    return Ok((Some(named(head.snapshot_id)?), current_schema));
                }
                Some(tag) => named(tag.snapshot_id)?,
                None if name == "main" => return Ok((None, current_schema)),
                None => {
                    let names: Vec<_> = metadata.refs.keys().collect();
                    bail!(InvalidArgument, "the table has no branch or tag {name:?}; it has {names:?}")
                }
            },
            Version::SnapshotId(id) => self.snapshot(*id)?,
            Version::AsOf(time) => self.snapshot(self.snapshot_id_as_of(*time)?)?,
        };
        Ok((Some(snapshot), snapshot.schema_id.map_or(Ok(current_schema), |id| metadata.schema(id))?))
    }

    fn snapshot(&self, id: i64) -> Result<&Snapshot> {
        let snapshot = self.metadata.snapshot(id);
        snapshot.ok_or_else(|| error!(InvalidArgument, "the table has no snapshot {id}; it may have expired"))
    }

    fn snapshot_id_as_of(&self, time: i64) -> Result<i64> {
        let log = &self.metadata.snapshot_log;
        if let Some(entry) = log.iter().rfind(|entry| entry.timestamp_ms <= time) {
            return Ok(entry.snapshot_id);
        }
        match log.iter().map(|entry| entry.timestamp_ms).min() {
            Some(earliest) => {
                bail!(InvalidArgument, "{} is before the table's history, which begins at {}", iso(time), iso(earliest))
            }
            None => bail!(InvalidArgument, "the table records no history to look up {} in", iso(time)),
        }
    }
}

/// Where the table's location now is, if the place of its metadata file tells.
fn table_folder<'a>(metadata_path: &'a str, metadata: &TableMetadata) -> Option<&'a str> {
    let usual = format!("{}/metadata", metadata.location.trim_end_matches('/'));
    let is_usual =
        metadata.properties.get("write.metadata.path").is_none_or(|path| path.trim_end_matches('/') == usual);
    let (folder, _) = metadata_path.rsplit_once(std::path::is_separator)?;
    let table = folder.strip_suffix("metadata").filter(|table| table.ends_with(std::path::is_separator))?;
    (is_usual && !metadata.location.is_empty()).then_some(table)
}

fn iso(milliseconds: i64) -> String {
    DateTime::from_timestamp_millis(milliseconds)
        .map_or(format!("{milliseconds} ms"), |time| time.to_rfc3339_opts(SecondsFormat::Millis, true))
}
