//! The rows, for a caller that learns while they come which of them it has no use for.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use icesift_error::Result;
use icesift_expr::{Expr, Facts};

use super::interface::{Guidance, Sink};
use crate::columns::Projection;
use crate::source::Planned;

pub(crate) struct Steered<WantedRows> {
    pub projection: Projection,
    pub wanted_rows: WantedRows,
}

impl<WantedRows: Fn() -> Expr + Send + Sync> Sink for Steered<WantedRows> {
    fn schema(&self) -> SchemaRef {
        self.projection.schema.clone()
    }

    fn columns(&self) -> &Expr {
        &self.projection.expr
    }

    fn consume(&self, rows: &ArrayRef, _: &Planned) -> Result<RecordBatch> {
        self.projection.batch(rows)
    }

    fn guidance(&self) -> Guidance {
        Guidance { tightens: true, ..Guidance::default() }
    }

    fn wanted_rows(&self, _: &dyn Facts) -> Expr {
        (self.wanted_rows)()
    }
}
