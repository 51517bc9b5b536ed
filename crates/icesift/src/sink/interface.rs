//! What the reader asks of a sink.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{Schema, SchemaRef};
use icesift_error::Result;
use icesift_expr::{Column, Expr, Facts, SortKey};
use icesift_format::Footer;

use crate::source::Planned;

/// Takes rows on the threads that read them, and turns them into batches that the caller receives in plan order.
///
/// A sink that folds its rows into one result keeps that itself, and its batches have no columns. Each run of a scan
/// has its own sink.
pub(crate) trait Sink: Send + Sync {
    /// That of its batches.
    fn schema(&self) -> SchemaRef {
        Schema::empty().into()
    }

    /// A struct of the columns that it needs.
    fn columns(&self) -> &Expr;

    /// Those of them that it needs of this file.
    fn columns_of(&self, _file: &Planned) -> &Expr {
        self.columns()
    }

    /// This file's footer, if the sink has it, so that it need not be read again.
    fn footer_of(&self, _file: &Planned) -> Option<Arc<dyn Footer>> {
        None
    }

    /// `rows` is a value of [`columns_of`](Self::columns_of), and they are from this file.
    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch>;

    fn guidance(&self) -> Guidance {
        Guidance::default()
    }

    /// A filter for the rows that it still has a use for, among those of which `facts` hold. It only ever tightens.
    fn wanted_rows(&self, _facts: &dyn Facts) -> Expr {
        Expr::constant(true)
    }

    /// Takes in this many matching rows from their facts alone, if that is enough. They are then never read, and the
    /// caller receives their number as a batch without columns.
    fn answer(&self, _facts: &dyn Facts, _rows: u64) -> Result<bool> {
        Ok(false)
    }

    /// The most rows that it can use, if it may be full before the scan ends.
    fn row_limit(&self) -> Option<u64> {
        None
    }

    /// How much of the reading ahead a batch uses up until the caller receives it, where 1 is all of it.
    fn weigh(&self, _batch: &RecordBatch) -> f64 {
        0.0
    }

    /// What the caller receives for the next batch.
    fn deliver(&self, batch: RecordBatch) -> RecordBatch {
        batch
    }

    /// Whether it wants no more batches, so that the scan can stop.
    fn is_full(&self) -> bool {
        false
    }
}

/// How a scan should go about its work for a sink. None of it changes the result.
#[derive(Clone, Default)]
pub(crate) struct Guidance {
    /// The columns whose facts it goes by.
    pub fact_columns: Vec<Column>,
    /// What promises the first rows by one of these is visited first, and plan order is given up.
    pub sort_keys: Vec<SortKey>,
    /// Whether [`Sink::wanted_rows`] may rule rows out.
    pub tightens: bool,
    /// For each of its columns, whether it may come as a dictionary array. Those left out may not.
    pub dictionaries: Vec<bool>,
}
