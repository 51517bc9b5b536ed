//! Ways to open a table.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use icesift_error::{Result, ensure};
use icesift_storage::{Access, Properties, Storage, without_secrets};
use serde::{Deserialize, Serialize};

use crate::Table;
use crate::files::{self, FileSet, SchemaSource};
use crate::recipe::{Issued, Name, Recipe};
use crate::table::Origin;

const DEFAULT_METADATA_CACHE_SIZE: usize = 64 << 20;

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
    pub(crate) reach: Reach,
    plain_files: bool,
    file_schema: FileSchema,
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

/// The caller's say in how a table's files are reached.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reach {
    /// The working directory, which another process may not share.
    directory: String,
    pub relocations: Vec<(String, String)>,
    storage_options: Properties,
    allows_local_files: bool,
    metadata_cache_size: Option<usize>,
}

impl OpenOptions {
    /// The options of [`Table::open`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the paths that the table records under `old` from under `new`. The longest prefix wins.
    pub fn relocate(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.reach.relocations.push((old.into(), new.into()));
        self
    }

    /// Configures object stores, by one of Iceberg's property names or of the `object_store` crate's.
    pub fn storage_option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.reach.storage_options.insert(name.into(), value.into());
        self
    }

    /// Whether a table from a store or from a catalog's server may name files on this machine. It may not by default.
    pub fn allow_local_files(mut self, allowed: bool) -> Self {
        self.reach.allows_local_files = allowed;
        self
    }

    /// How many bytes of remote manifests and footers the table keeps for its next scans. The default is 64 MiB.
    pub fn metadata_cache_size(mut self, bytes: usize) -> Self {
        self.reach.metadata_cache_size = Some(bytes);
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

    /// Opens a table by its folder, or by one of its metadata files. Either may be a URL.
    pub fn open(&self, source: &str) -> Result<Table> {
        let storage = self.reach.storage(Access::default())?;
        if self.plain_files && files::are_plain(&storage.with_relocation(&self.reach.relocations), source)? {
            return self.reach.open_files(vec![source.into()], self.schema_source()?, storage);
        }
        let shown = without_secrets(source);
        let is_parquet = shown.to_ascii_lowercase().ends_with(".parquet");
        ensure!(!is_parquet, InvalidArgument, "{shown} is not an Iceberg table; use `open_files`");
        self.reach.open(source, &storage)
    }

    /// Opens plain files, as [`Table::open_files`] does.
    pub fn open_files(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        self.reach.open_files(paths, self.schema_source()?, self.reach.storage(Access::default())?)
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
        let issued = Issued { properties, is_from_server, ..Issued::default() };
        let recipe = Recipe { name: Name::Unknown, reach: self.reach.clone(), issued };
        let storage = recipe.storage(None)?;
        recipe.assemble(&storage, location.into(), metadata.into())
    }

    fn schema_source(&self) -> Result<SchemaSource> {
        match &self.file_schema {
            FileSchema::Union => Ok(SchemaSource::AllFiles),
            FileSchema::First => Ok(SchemaSource::FirstFile),
            FileSchema::Given(schema) => SchemaSource::given(schema),
        }
    }
}

impl Default for Reach {
    fn default() -> Self {
        Self {
            directory: icesift_storage::absolute_local_path(".").unwrap_or_default(),
            relocations: Vec::new(),
            storage_options: Properties::new(),
            allows_local_files: false,
            metadata_cache_size: None,
        }
    }
}

impl Reach {
    pub fn storage(&self, access: Access) -> Result<Storage> {
        Ok(Storage::new(Access { options: self.storage_options.clone(), ..access })?.within(&self.directory))
    }

    /// The storage for a table's own files. `is_from_afar` if someone else's machine said which those are.
    pub fn for_table(&self, storage: &Storage, is_from_afar: bool) -> Storage {
        let storage = storage.with_cache(self.metadata_cache_size.unwrap_or(DEFAULT_METADATA_CACHE_SIZE));
        if is_from_afar && !self.allows_local_files { storage.confined() } else { storage }
    }

    pub fn open(&self, source: &str, storage: &Storage) -> Result<Table> {
        let (path, metadata) = icesift_table::find_metadata(storage, source, &self.relocations)?;
        let source = icesift_storage::absolute_local_path(source).unwrap_or_else(|| source.into());
        Recipe { name: Name::Source(source), reach: self.clone(), issued: Issued::default() }
            .assemble(storage, path, metadata)
    }

    pub fn open_files(&self, sources: Vec<String>, schema: SchemaSource, storage: Storage) -> Result<Table> {
        ensure!(self.relocations.is_empty(), InvalidArgument, "plain files record no paths to relocate");
        let files = FileSet::open(&sources, &schema, storage)?;
        let recipe =
            Recipe { name: Name::FilesWithSchema { sources, schema }, reach: self.clone(), issued: Issued::default() };
        Table::new(Origin::Files(Arc::new(files)), recipe)
    }
}

impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.reach.storage_options.keys().collect();
        f.debug_struct("OpenOptions").field("storage_options", &names).finish_non_exhaustive()
    }
}
