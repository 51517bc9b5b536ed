//! An open table.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use icesift_error::{Result, Warning};
use icesift_expr::Field;
use icesift_storage::Storage;
use icesift_table::Version;

use crate::files::FileSet;
use crate::recipe::Recipe;
use crate::{Description, OpenOptions, ScanBuilder};

/// An Iceberg table as one metadata file describes it, or a set of plain Parquet or Vortex files. Clones are cheap.
#[derive(Clone)]
pub struct Table {
    pub(crate) origin: Origin,
    /// Those of the current schema.
    pub(crate) fields: Arc<[Field]>,
    pub(crate) recipe: Arc<Recipe>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Iceberg(Arc<icesift_table::Table>),
    Files(Arc<FileSet>),
}

impl Origin {
    pub fn storage(&self) -> &Storage {
        match self {
            Self::Iceberg(table) => table.storage(),
            Self::Files(files) => &files.storage,
        }
    }

    pub fn warnings(&self) -> &[Warning] {
        match self {
            Self::Iceberg(table) => table.warnings(),
            Self::Files(files) => &files.warnings,
        }
    }

    /// Whether its files are in a store, going by the first that a scan would meet. Only speed depends on it.
    pub fn is_remote(&self) -> bool {
        self.storage().is_remote(match self {
            Self::Iceberg(table) => table.some_path(),
            Self::Files(set) => &set.files[0].0,
        })
    }
}

impl Table {
    pub(crate) fn new(origin: Origin, recipe: Recipe) -> Result<Self> {
        let fields = match &origin {
            Origin::Iceberg(table) => table.resolve(&Version::Current)?.1.fields.clone(),
            Origin::Files(files) => files.fields.clone(),
        };
        Ok(Self { origin, fields, recipe: Arc::new(recipe) })
    }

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

    /// The table as it now is, by way of the catalog, folder or paths that it was opened with.
    ///
    /// It starts with this handle's cache of metadata. This handle and its scans stay as they are.
    pub fn refresh(&self) -> Result<Self> {
        let mut latest = self.recipe.open_latest()?;
        if let (Origin::Iceberg(old), Origin::Iceberg(new)) = (&self.origin, &mut latest.origin) {
            Arc::get_mut(new).expect("it was just opened").take_cache_of(old);
        }
        Ok(latest)
    }

    /// The table's current columns.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.fields.iter().map(|field| field.arrow.clone()).collect::<Vec<_>>()))
    }

    /// What was amiss when the table was opened. A scan tells its own to [`ScanBuilder::on_warning`].
    pub fn warnings(&self) -> &[Warning] {
        self.origin.warnings()
    }

    /// Starts a scan of all rows and columns, for the builder to narrow down.
    pub fn scan(&self) -> ScanBuilder {
        ScanBuilder::new(self.clone())
    }

    /// The table's schema, partitions, branches, tags and snapshots. This reads the current snapshot's manifests.
    pub fn describe(&self) -> Result<Description> {
        Ok(Description::of(self))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Iceberg(table) => write!(f, "Table({:?})", table.shown_path()),
            Origin::Files(files) => write!(f, "Table({} files)", files.files.len()),
        }
    }
}
