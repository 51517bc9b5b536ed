//! The rows, for a caller that learns while they come which of them it has no use for.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use icesift_error::Result;
use icesift_expr::{Expr, Facts};

use super::interface::{Guidance, Sink};
use super::rows::Rows;
use crate::source::Planned;

pub(crate) struct Steered<WantedRows> {
    pub rows: Rows,
    pub wanted_rows: WantedRows,
}

impl<WantedRows: Fn() -> Expr + Send + Sync> Sink for Steered<WantedRows> {
    fn schema(&self) -> SchemaRef {
        self.rows.schema()
    }

    fn columns(&self) -> &Expr {
        self.rows.columns()
    }

    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch> {
        self.rows.consume(rows, file)
    }

    fn guidance(&self) -> Guidance {
        Guidance { tightens: true, ..Guidance::default() }
    }

    fn wanted_rows(&self, _: &dyn Facts) -> Expr {
        (self.wanted_rows)()
    }
}
