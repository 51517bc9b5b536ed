//! What the reader asks of a sink.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use icesift_error::Result;
use icesift_expr::Expr;

use crate::source::Planned;

/// Turns rows into batches on the threads that read them. The caller then receives the batches in plan order.
///
/// Each run of a scan has its own sink.
pub(crate) trait Sink: Send + Sync {
    /// That of its batches.
    fn schema(&self) -> SchemaRef;

    /// A struct of the columns that it needs.
    fn columns(&self) -> &Expr;

    /// Takes out the tasks that it can answer from their metadata, and gives their batch. They are never opened.
    fn answer(&self, _tasks: &mut Vec<Planned>) -> Result<Option<RecordBatch>> {
        Ok(None)
    }

    /// `rows` is a value of [`columns`](Self::columns).
    fn consume(&self, rows: &ArrayRef) -> Result<RecordBatch>;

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
