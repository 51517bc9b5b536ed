//! Hands a column's values to the segment of an index that is being built.

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use icesift_error::Result;
use icesift_expr::{Column, Expr};
use icesift_index::SegmentBuilder;

use super::interface::Sink;
use crate::columns::{unnamed_struct, without_columns};
use crate::source::Planned;

/// The scan has a task for each of the segment's spans, in their order.
pub(crate) struct IndexKeys {
    columns: Expr,
    pub segment: SegmentBuilder,
}

impl IndexKeys {
    pub fn new(column: &Column, segment: SegmentBuilder) -> Self {
        Self { columns: unnamed_struct([Expr::row_index(), Expr::column(column.clone())]), segment }
    }
}

impl Sink for IndexKeys {
    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch> {
        let (positions, values) = (rows.as_struct().column(0).as_primitive::<Int64Type>(), rows.as_struct().column(1));
        self.segment.add(file.order.1, positions.values(), values);
        without_columns(rows.len() as u64)
    }
}
