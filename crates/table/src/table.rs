//! An open table: its metadata, and the way to its files.

use bytes::Bytes;
use chrono::{DateTime, SecondsFormat};
use icesift_error::{Context, Result, Warning, bail, error, warning};
use icesift_expr::Field;
use icesift_storage::{Storage, without_secrets};

use crate::metadata::NO_SNAPSHOT;
use crate::partition::partition_column;
use crate::{MappedField, PartitionSpec, PartitionType, RefKind, Schema, Snapshot, TableMetadata};

/// A table as one metadata file describes it.
#[derive(Debug)]
pub struct Table {
    storage: Storage,
    metadata_path: String,
    metadata_file: Bytes,
    metadata: TableMetadata,
    warnings: Vec<Warning>,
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
    pub fn new(storage: Storage, metadata_path: String, metadata_file: Bytes) -> Result<Self> {
        let metadata = TableMetadata::parse(&metadata_file);
        let metadata = metadata.context(|| format!("table metadata {}", without_secrets(&metadata_path)))?;
        let unreadable = metadata.schema(metadata.current_schema_id)?.check_types_are_known().err();
        let warnings = Vec::from_iter(
            unreadable.map(|error| warning!("{error}, so a scan must name the columns that it selects")),
        );
        let storage = storage.for_table(metadata.uuid.as_deref());
        Ok(Self { storage, metadata_path, metadata_file, metadata, warnings })
    }

    /// Reads the paths under the recorded location from where the metadata file shows the table to be.
    pub fn relocated_by_metadata_path(mut self) -> Self {
        if let Some(folder) = table_folder(&self.metadata_path, &self.metadata) {
            self.storage = self.storage.with_relocation(&[(self.metadata.location.clone(), folder.to_owned())]);
        }
        self
    }

    /// A table that was dropped and made again may have other files under the same paths, and takes nothing.
    pub fn take_cache_of(&mut self, older: &Self) {
        if self.metadata.uuid.is_some() && self.metadata.uuid == older.metadata.uuid {
            self.storage = self.storage.with_metadata_cache_of(&older.storage);
        }
    }

    /// A recorded path that tells what kind of storage the table is in.
    pub fn sample_path(&self) -> &str {
        let list = self.metadata.snapshots.last().and_then(|snapshot| snapshot.manifest_list.as_ref());
        list.unwrap_or(&self.metadata.location)
    }

    /// Reads files by the paths that the table records.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    pub fn metadata_path(&self) -> &str {
        &self.metadata_path
    }

    pub fn metadata_file(&self) -> &[u8] {
        &self.metadata_file
    }

    pub fn metadata(&self) -> &TableMetadata {
        &self.metadata
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub fn name_mapping_json(&self) -> Option<&str> {
        self.metadata.properties.get("schema.name-mapping.default").map(String::as_str)
    }

    /// Parses the mapping for files without field ids, if the table has one.
    pub fn name_mapping(&self) -> Result<Option<Vec<MappedField>>> {
        let mapping = self.name_mapping_json().map(|json| MappedField::parse_all(json, 0)).transpose();
        let mapping = mapping.context(|| format!("the name mapping of {}", self.shown_path()))?;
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
        let existing = |id| Some(id).filter(|id| *id != NO_SNAPSHOT);
        let named =
            |id| metadata.snapshot(id).ok_or_else(|| error!(Corrupt, "{} lacks the snapshot {id}", self.shown_path()));
        let (snapshot, has_current_schema) = match version {
            Version::Current => (metadata.current_snapshot_id.map(named), true),
            Version::Ref(name) => match metadata.refs.get(name) {
                Some(head) => (head.snapshot_id.and_then(existing).map(named), head.kind == RefKind::Branch),
                None if name == "main" => (None, true),
                None => {
                    let names: Vec<_> = metadata.refs.keys().collect();
                    bail!(InvalidArgument, "the table has no branch or tag {name:?}; it has {names:?}")
                }
            },
            Version::SnapshotId(id) => (Some(self.snapshot(*id)), false),
            Version::AsOf(time) => (existing(self.snapshot_id_as_of(*time)?).map(|id| self.snapshot(id)), false),
        };
        let snapshot = snapshot.transpose()?;
        let own_schema = snapshot.and_then(|snapshot| snapshot.schema_id).filter(|_| !has_current_schema);
        Ok((snapshot, own_schema.map_or(Ok(current_schema), |id| metadata.schema(id))?))
    }

    /// A spec, with the types that its fields have under this schema.
    pub(crate) fn partition_type(&self, spec: &PartitionSpec, schema: &Schema) -> PartitionType {
        PartitionType::new(spec, |id| schema.field(id).or_else(|| self.path_to(id)?.pop()))
    }

    /// The metadata column `_partition`.
    pub fn partition_column(&self, schema: &Schema) -> Field {
        let mut specs = Vec::from_iter(&self.metadata.specs);
        specs.sort_by_key(|spec| spec.id);
        partition_column(specs.into_iter().map(|spec| self.partition_type(spec, schema)))
    }

    /// The metadata file's path, fit to be shown.
    pub fn shown_path(&self) -> String {
        without_secrets(&self.metadata_path)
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
