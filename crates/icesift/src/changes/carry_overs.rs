//! Cancels the rows that a commit both deleted and inserted, as when it rewrote a file to change a few others.
//!
//! Each side is read once, and sorted by a digest of all of a row's values. The two are then compared in one pass.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use arrow::row::{RowConverter, SortField};
use icesift_error::Result;
use icesift_expr::Expr;
use icesift_table::FileTask;
use roaring::RoaringTreemap;

use super::sorter::{Entry, Sorted, Sorter};
use crate::bound_scan::BoundScan;
use crate::columns::{reference, unnamed_struct, without_columns};
use crate::run::Run;
use crate::sink::Sink;
use crate::source::Planned;
use crate::stream::{Consumer, Stream, count_rows};

const ROWS_BETWEEN_CHECKS: usize = 1 << 20;

/// The same tasks, for only those rows that no row of the other side cancels.
pub(super) fn without_carry_overs(
    scan: &BoundScan,
    run: &Arc<Run>,
    deleted: Vec<FileTask>,
    inserted: Vec<FileTask>,
) -> Result<(Vec<FileTask>, Vec<FileTask>)> {
    if deleted.is_empty() || inserted.is_empty() {
        return Ok((deleted, inserted));
    }
    // With two random keys, nobody can choose two rows that have the same digest.
    let keys = [RandomState::new(), RandomState::new()];
    let (mut old, mut new) = (Side::read(scan, run, &keys, deleted)?, Side::read(scan, run, &keys, inserted)?);
    for step in 0.. {
        if step % ROWS_BETWEEN_CHECKS == 0 {
            run.check_not_interrupted()?;
        }
        let order = match (old.next, new.next) {
            (Some(old), Some(new)) => old.digest.cmp(&new.digest),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => break,
        };
        match order {
            Ordering::Less => old.keep()?,
            Ordering::Greater => new.keep()?,
            Ordering::Equal => old.advance().and_then(|()| new.advance())?,
        }
    }
    Ok((old.into_tasks(), new.into_tasks()))
}

/// The deleted rows or the inserted ones, in the order of their digests.
struct Side {
    next: Option<Entry>,
    rest: Sorted,
    tasks: Vec<FileTask>,
    /// For each task, the rows that have not cancelled.
    kept: Vec<RoaringTreemap>,
}

impl Side {
    fn read(scan: &BoundScan, run: &Arc<Run>, keys: &[RandomState; 2], tasks: Vec<FileTask>) -> Result<Self> {
        let sink = Arc::new(Digests::new(scan, keys.clone(), run.memory_budget() / 4)?);
        let stream = Stream::of_tasks(scan, tasks.clone(), run, sink.clone(), Consumer::Streams);
        run.tally.revisiting(|| count_rows(stream))?;
        let mut rest = sink.sorter.lock().unwrap_or_else(PoisonError::into_inner).finish()?;
        Ok(Self { next: rest.next()?, rest, kept: vec![RoaringTreemap::new(); tasks.len()], tasks })
    }

    fn advance(&mut self) -> Result<()> {
        self.next = self.rest.next()?;
        Ok(())
    }

    fn keep(&mut self) -> Result<()> {
        self.next.iter().for_each(|row| _ = self.kept[row.task as usize].insert(row.position));
        self.advance()
    }

    fn into_tasks(self) -> Vec<FileTask> {
        self.tasks.iter().zip(self.kept).filter_map(|(task, kept)| task.with_positions(kept)).collect()
    }
}

/// Hands each row's digest and address to a sorter.
struct Digests {
    /// The row's position, and then all of the table's columns.
    columns: Expr,
    encoder: RowConverter,
    keys: [RandomState; 2],
    sorter: Mutex<Sorter>,
}

impl Digests {
    fn new(scan: &BoundScan, keys: [RandomState; 2], budget: usize) -> Result<Self> {
        let values: Vec<_> = (0..scan.source.columns().len()).map(|index| reference(&scan.fields, &[index])).collect();
        let encoder = RowConverter::new(values.iter().map(|it| SortField::new(it.data_type().clone())).collect())?;
        let columns = unnamed_struct([Expr::row_index()].into_iter().chain(values));
        Ok(Self { columns, encoder, keys, sorter: Sorter::new(budget).into() })
    }
}

impl Sink for Digests {
    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch> {
        let (positions, values) = rows.as_struct().columns().split_first().expect("it has the position");
        let encoded = self.encoder.convert_columns(values)?;
        let entries = encoded.iter().zip(positions.as_primitive::<Int64Type>().values()).map(|(row, position)| Entry {
            digest: self.keys.each_ref().map(|key| key.hash_one(row.data())),
            task: file.order.1 as u64,
            position: *position as u64,
        });
        let entries: Vec<_> = entries.collect();
        self.sorter.lock().unwrap_or_else(PoisonError::into_inner).extend(entries)?;
        without_columns(rows.len() as u64)
    }
}
