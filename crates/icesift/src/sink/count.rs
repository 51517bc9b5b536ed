//! The number of rows, as batches without columns.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use icesift_error::Result;
use icesift_expr::Expr;
use icesift_table::FileTask;

use super::interface::Sink;
use crate::columns::Projection;
use crate::source::Planned;

pub(crate) struct Count(Projection);

impl Count {
    pub fn new() -> Self {
        Self(Projection::nothing())
    }
}

impl Sink for Count {
    fn schema(&self) -> SchemaRef {
        self.0.schema.clone()
    }

    fn columns(&self) -> &Expr {
        &self.0.expr
    }

    fn answer(&self, tasks: &mut Vec<Planned>) -> Result<Option<RecordBatch>> {
        let counted = tasks.extract_if(.., |planned| matches_whole_file(&planned.task));
        let rows = counted.fold(0_u64, |rows, planned| rows.saturating_add(planned.task.record_count));
        (rows > 0).then(|| self.0.batch_of(Vec::new(), rows as usize)).transpose()
    }

    fn consume(&self, rows: &ArrayRef) -> Result<RecordBatch> {
        self.0.batch_of(Vec::new(), rows.len())
    }
}

/// Whether the task's record count is the number of its matching rows.
fn matches_whole_file(task: &FileTask) -> bool {
    task.residual.is_true() && !task.is_record_count_doubted && task.deletes.is_empty() && task.slice.is_none()
}
