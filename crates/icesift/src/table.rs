//! Opening a table.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use icesift_error::{Result, ensure};
use icesift_expr::Field;
use icesift_table::Version;

use crate::files::{self, FileSet};
use crate::{Description, ScanBuilder};

/// An Iceberg table as one metadata file describes it, or a set of plain Parquet files. Clones are cheap.
#[derive(Clone)]
pub struct Table {
    pub(crate) origin: Origin,
    /// Those of the current schema.
    pub(crate) fields: Arc<[Field]>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Iceberg(Arc<icesift_table::Table>),
    Files(Arc<FileSet>),
}

impl Table {
    /// Opens a table by its folder, or by one of its metadata files.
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

    /// Opens Parquet files as a table. Each path is a file, a glob or a folder.
    ///
    /// The columns are those of the first file, followed by those keys of `key=value` folders that it lacks.
    ///
    /// ```
    /// let table = icesift::Table::open_files(["../../examples/trips/data"])?;
    /// assert!(table.scan().filter("fare > 20").build()?.count()? > 0);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn open_files(paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let files = FileSet::open(paths)?;
        Ok(Self { fields: files.fields.clone(), origin: Origin::Files(Arc::new(files)) })
    }

    /// The table's current columns.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.fields.iter().map(|field| field.arrow.clone()).collect::<Vec<_>>()))
    }

    /// Starts a scan of all rows and columns, for the builder to narrow down.
    pub fn scan(&self) -> ScanBuilder {
        ScanBuilder::new(self.clone())
    }

    /// The table's schema, partition specs, branches, tags and snapshots.
    pub fn describe(&self) -> Result<Description> {
        Ok(Description::of(self))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Iceberg(table) => write!(f, "Table({:?})", table.metadata_path()),
            Origin::Files(files) => write!(f, "Table({} files)", files.files.len()),
        }
    }
}

/// Ways to open a table other than as it stands.
///
/// ```
/// let options = icesift::OpenOptions::new().relocate("s3://lake/imported/", "/mnt/imported/");
/// let table = options.open("../../examples/trips")?;
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    relocations: Vec<(String, String)>,
    plain_files: bool,
}

impl OpenOptions {
    /// The options of [`Table::open`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the paths that the table records under `old` from under `new`. The longest prefix wins.
    pub fn relocate(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.relocations.push((old.into(), new.into()));
        self
    }

    /// Whether a Parquet file, a glob or a folder without Iceberg metadata opens as by [`Table::open_files`].
    pub fn plain_files(mut self, allowed: bool) -> Self {
        self.plain_files = allowed;
        self
    }

    /// Opens a table by its folder, or by one of its metadata files.
    pub fn open(&self, source: &str) -> Result<Table> {
        if self.plain_files && files::are_plain(source) {
            return Table::open_files([source]);
        }
        ensure!(!source.ends_with(".parquet"), InvalidArgument, "{source} is not an Iceberg table; use `open_files`");
        let table = icesift_table::Table::open(source, &self.relocations)?;
        let fields = table.resolve(&Version::Current)?.1.fields.clone();
        Ok(Table { fields, origin: Origin::Iceberg(Arc::new(table)) })
    }
}
