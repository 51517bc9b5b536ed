//! Ways to open a table.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use icesift_error::{Result, ensure, error};
use icesift_storage::{Access, Properties, Storage, without_secrets};
use tracing::info_span;

use crate::cache::CacheDir;
use crate::provenance::{Provenance, StorageAccess, TableName, VendedCredentials};
use crate::session::Session;
use crate::source::Origin;
use crate::source::files::{self, FileSet, SchemaSource};
use crate::table::Table;

/// Ways to open a table other than as it stands.
///
/// ```
/// let options = icesift::OpenOptions::new().relocate("s3://lake/imported/", "/mnt/imported/");
/// let table = options.storage_option("s3.region", "eu-west-1").open("../../examples/trips")?;
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct OpenOptions {
    pub(crate) access: StorageAccess,
    plain_files: bool,
    file_schema: FileSchema,
    variants: bool,
}

/// Which columns a table of plain files has. The keys of `key=value` folders are columns in every case.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum FileSchema {
    /// Those of all the files, each in a type that holds all its values. Opening reads every file's footer.
    #[default]
    Union,
    /// Those of the first file, which is the only one that opening reads.
    First,
    /// These, in the layouts that a scan returns. Opening reads only the first file's footer.
    Given(SchemaRef),
}

impl Table {
    /// Opens a table by its folder, or by one of its metadata files. Either may be a URL.
    ///
    /// A folder that was copied elsewhere just opens. [`OpenOptions`] can relocate files outside it.
    ///
    /// ```
    /// let table = icesift::Table::open("../../examples/trips")?;
    /// assert!(table.schema().field_with_name("fare").is_ok());
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn open(source: &str) -> Result<Self> {
        OpenOptions::new().open(source)
    }

    /// [`open`](Self::open) for a local path, which must be valid Unicode.
    ///
    /// ```
    /// let path = std::path::Path::new("../../examples").join("trips");
    /// assert!(icesift::Table::open_path(path)?.snapshot_id().is_some());
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn open_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open(path.to_str().ok_or_else(|| error!(InvalidArgument, "the path {path:?} is not valid Unicode"))?)
    }

    /// Opens Parquet files, or Vortex files with the `vortex` feature, as a table.
    /// Each path is a file, a glob or a folder.
    ///
    /// The columns are those of all the files, matched by name, followed by the keys of `key=value` folders. Finding
    /// them reads every file's footer, which [`OpenOptions::file_schema`] can spare.
    ///
    /// ```
    /// let table = icesift::Table::open_files(["../../examples/trips/data"])?;
    /// assert!(table.scan().filter("fare > 20").build()?.count()? > 0);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn open_files(paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        OpenOptions::new().open_files(paths)
    }
}

impl Session {
    /// [`Table::open`] in this session. [`OpenOptions::session`] allows other options too.
    pub fn open(&self, source: &str) -> Result<Table> {
        OpenOptions::new().session(self).open(source)
    }

    /// [`Table::open_files`] in this session.
    pub fn open_files(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        OpenOptions::new().session(self).open_files(paths)
    }
}

impl OpenOptions {
    /// The options of [`Table::open`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Has the table's scans share the session's threads, memory, connections and caches.
    pub fn session(mut self, session: &Session) -> Self {
        self.access.join(session);
        self
    }

    /// Keeps remote bytes and indexes in this folder, with or without a session.
    pub fn cache_dir(mut self, folder: &CacheDir) -> Self {
        self.access.cache_dir = Some(folder.clone());
        self
    }

    /// Reads the paths that the table records under `old` from under `new`. The longest prefix wins.
    pub fn relocate(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.access.relocations.push((old.into(), new.into()));
        self
    }

    /// Configures object stores, by one of Iceberg's property names or of the `object_store` crate's.
    pub fn storage_option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.access.storage_options.insert(name.into(), value.into());
        self
    }

    /// Whether a table from a store or from a catalog's server may name files on this machine. It may not by default.
    pub fn allow_local_files(mut self, allowed: bool) -> Self {
        self.access.allows_local_files = allowed;
        self
    }

    /// How many bytes of remote manifests and footers the table keeps for its next scans. The default is 64 MiB.
    pub fn metadata_cache_size(mut self, bytes: usize) -> Self {
        self.access.metadata_cache_size = Some(bytes);
        self
    }

    /// Whether a Parquet file, a glob or a folder without Iceberg metadata opens as by [`Table::open_files`].
    pub fn plain_files(mut self, allowed: bool) -> Self {
        self.plain_files = allowed;
        self
    }

    /// Which columns a table of plain files has. A scan fails on a file whose types don't widen to theirs.
    ///
    /// ```
    /// let options = icesift::OpenOptions::new().file_schema(icesift::FileSchema::First);
    /// assert!(options.open_files(["../../examples/trips/data"])?.schema().field_with_name("fare").is_ok());
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn file_schema(mut self, schema: FileSchema) -> Self {
        self.file_schema = schema;
        self
    }

    /// Whether a variant in plain files is read as a variant, so that a filter can follow a path into it. By default it
    /// is read as the struct that stores it. An Iceberg table's schema says which columns are variants.
    pub fn variants(mut self, enabled: bool) -> Self {
        self.variants = enabled;
        self
    }

    /// Opens a table by its folder, or by one of its metadata files. Either may be a URL.
    pub fn open(&self, source: &str) -> Result<Table> {
        let storage = self.access.storage(Access::default())?;
        if self.plain_files && files::are_plain(&storage.with_relocation(&self.access.relocations), source)? {
            return open_files(&self.access, vec![source.into()], self.schema_source()?, self.variants, storage);
        }
        let shown = without_secrets(source);
        let is_parquet = shown.to_ascii_lowercase().ends_with(".parquet");
        ensure!(!is_parquet, InvalidArgument, "{shown} is not an Iceberg table; use `open_files`");
        open_table(&self.access, source, &storage)
    }

    /// Opens plain files, as [`Table::open_files`] does.
    pub fn open_files(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        open_files(&self.access, paths, self.schema_source()?, self.variants, self.access.storage(Access::default())?)
    }

    /// Opens a table that another library has loaded: its metadata, where that is from, and its properties.
    #[doc(hidden)]
    pub fn open_metadata(
        &self,
        location: &str,
        metadata: Vec<u8>,
        properties: Properties,
        is_from_server: bool,
    ) -> Result<Table> {
        let vended = VendedCredentials { properties, is_from_server, ..VendedCredentials::default() };
        let provenance = Provenance { name: TableName::Unknown, access: self.access.clone(), vended };
        let storage = provenance.storage(None)?;
        assemble(provenance, &storage, location.into(), metadata.into())
    }

    fn schema_source(&self) -> Result<SchemaSource> {
        match &self.file_schema {
            FileSchema::Union => Ok(SchemaSource::AllFiles),
            FileSchema::First => Ok(SchemaSource::FirstFile),
            FileSchema::Given(schema) => SchemaSource::given(schema),
        }
    }
}

pub(crate) fn open_table(access: &StorageAccess, source: &str, storage: &Storage) -> Result<Table> {
    let _span = info_span!("open", source = without_secrets(source)).entered();
    let (path, metadata) = icesift_table::find_metadata(storage, source, &access.relocations)?;
    let name = TableName::Source(icesift_storage::absolute_local_path(source).unwrap_or_else(|| source.into()));
    assemble(Provenance::without_catalog(name, access), storage, path, metadata)
}

pub(crate) fn open_files(
    access: &StorageAccess,
    sources: Vec<String>,
    schema: SchemaSource,
    variants: bool,
    storage: Storage,
) -> Result<Table> {
    ensure!(access.relocations.is_empty(), InvalidArgument, "plain files record no paths to relocate");
    let _span = info_span!("open", sources = sources.len()).entered();
    let files = FileSet::open(&sources, &schema, variants, access.opener(storage))?;
    let provenance = Provenance::without_catalog(TableName::FilesWithSchema { sources, schema, variants }, access);
    Table::new(Origin::Files(Arc::new(files)), provenance)
}

/// The Iceberg table that this metadata file describes.
pub(crate) fn assemble(provenance: Provenance, storage: &Storage, path: String, metadata: Bytes) -> Result<Table> {
    let Provenance { name, access, vended } = &provenance;
    let storage = storage.with_relocation(&access.relocations);
    let is_from_afar = (icesift_storage::is_url(&path) && storage.is_remote(&path)) || vended.is_from_server;
    let table = icesift_table::Table::new(access.for_table(&storage, is_from_afar), path, metadata)?;
    // A catalog knows where its table is, but a folder may be a copy.
    let table = if matches!(name, TableName::Source(_)) { table.relocated_by_metadata_path() } else { table };
    Table::new(Origin::Iceberg(Arc::new(table)), provenance)
}

impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.access.storage_options.keys().collect();
        f.debug_struct("OpenOptions").field("storage_options", &names).finish_non_exhaustive()
    }
}
