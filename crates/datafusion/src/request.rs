//! All that a scan is built from, here or in another process.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::physical_expr::PhysicalExpr;
use icesift::{Predicate, Scan, ScanBuilder, Table};

use crate::blocking::external;
use crate::filter::translate;

/// For each partition. They all read ahead at once.
const MEMORY_BUDGET: usize = 64 << 20;

/// One state of a table.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub table: Table,
    /// `None` for the one that was current when the table was opened.
    pub id: Option<i64>,
    pub schema: SchemaRef,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub snapshot: Snapshot,
    /// Places in the snapshot's schema.
    pub columns: Vec<usize>,
    /// They test rows of the snapshot's schema.
    pub filters: Vec<Arc<dyn PhysicalExpr>>,
    pub limit: Option<usize>,
}

impl Snapshot {
    pub fn new(table: Table, id: Option<i64>) -> Result<Self> {
        let stored = builder(&table, id).build().map_err(external)?.schema();
        // As in DataFusion's own reader, nested strings are not views. Its lookups in maps would fail on those.
        let with_views = |field: &FieldRef| match field.data_type() {
            DataType::Utf8 => Field::clone(field).with_data_type(DataType::Utf8View).into(),
            _ => field.clone(),
        };
        Ok(Self { table, id, schema: Schema::new(Fields::from_iter(stored.fields().iter().map(with_views))).into() })
    }
}

impl Request {
    pub fn scan(&self) -> Result<Scan> {
        let Snapshot { table, id, schema } = &self.snapshot;
        let filters = self.filters.iter().map(|filter| translate(&**filter, schema).predicate);
        let names = self.columns.iter().map(|place| schema.field(*place).name().as_str());
        // A bare star would stand for all columns.
        let scan = builder(table, *id).select(names.map(|name| if name == "*" { r#""*""# } else { name }));
        let scan = match self.limit {
            Some(rows) => scan.limit(rows as u64),
            // DataFusion runs a partition for each core. A scan with a limit has only one.
            None => scan.threads(1).memory_budget(MEMORY_BUDGET),
        };
        scan.predicate(Predicate::all(filters)).build().map_err(external)
    }
}

fn builder(table: &Table, snapshot_id: Option<i64>) -> ScanBuilder {
    let scan = table.scan().on_warning(|warning| log::warn!("{warning}"));
    snapshot_id.into_iter().fold(scan, ScanBuilder::snapshot_id)
}
