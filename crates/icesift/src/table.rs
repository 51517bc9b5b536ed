//! An open table.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use icesift_error::{Result, Warning};
use icesift_expr::Field;
use icesift_table::Version;

use crate::provenance::Provenance;
use crate::source::Origin;

/// An Iceberg table as one metadata file describes it, or a set of plain Parquet or Vortex files. Clones are cheap.
#[derive(Clone)]
pub struct Table {
    pub(crate) origin: Origin,
    /// Those of the current schema.
    pub(crate) fields: Arc<[Field]>,
    pub(crate) provenance: Arc<Provenance>,
}

impl Table {
    pub(crate) fn new(origin: Origin, provenance: Provenance) -> Result<Self> {
        let fields = match &origin {
            Origin::Iceberg(table) => table.resolve(&Version::Current)?.1.fields.clone(),
            Origin::Files(files) => files.fields.clone(),
        };
        Ok(Self { origin, fields, provenance: Arc::new(provenance) })
    }

    /// The table's current columns.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.fields.iter().map(|field| field.arrow.clone()).collect::<Vec<_>>()))
    }

    /// The current snapshot, or `None` for an empty table or plain files.
    ///
    /// ```
    /// let table = icesift::Table::open("../../examples/trips")?;
    /// assert!(table.snapshot_id().is_some());
    /// assert_eq!(table.scan().build()?.snapshot_id(), table.snapshot_id());
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn snapshot_id(&self) -> Option<i64> {
        match &self.origin {
            Origin::Iceberg(table) => table.metadata().current_snapshot_id,
            Origin::Files(_) => None,
        }
    }

    /// What was amiss when the table was opened. A scan tells its own to [`on_warning`](crate::ScanBuilder::on_warning).
    pub fn warnings(&self) -> &[Warning] {
        self.origin.warnings()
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
