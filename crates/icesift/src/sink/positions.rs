//! Where in its file each matching row is.

use std::sync::{Mutex, PoisonError};

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use icesift_error::Result;
use icesift_expr::Expr;
use icesift_table::position_range;
use roaring::RoaringTreemap;

use super::interface::Sink;
use crate::columns::{unnamed_struct, without_columns};
use crate::source::Planned;

/// The plan must have one step.
pub(crate) struct Positions {
    columns: Expr,
    of_tasks: Mutex<Vec<RoaringTreemap>>,
}

impl Positions {
    pub fn new(tasks: usize) -> Self {
        Self { columns: unnamed_struct([Expr::row_index()]), of_tasks: vec![RoaringTreemap::new(); tasks].into() }
    }

    /// For each task.
    pub fn take(&self) -> Vec<RoaringTreemap> {
        std::mem::take(&mut self.of_tasks.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Sink for Positions {
    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch> {
        let positions = match rows.as_struct().column(0).as_primitive::<Int64Type>().values()[..] {
            [first, .., last] if last - first + 1 == rows.len() as i64 => position_range(first as u64..last as u64 + 1),
            ref some => RoaringTreemap::from_sorted_iter(some.iter().map(|it| *it as u64)).expect("rows come in order"),
        };
        self.of_tasks.lock().unwrap_or_else(PoisonError::into_inner)[file.order.1] |= positions;
        without_columns(rows.len() as u64)
    }
}
