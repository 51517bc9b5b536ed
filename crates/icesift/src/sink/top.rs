//! Finds out which rows are the first N in some order. It reads only their keys.

use std::collections::BinaryHeap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array, make_comparator};
use arrow::compute::{sort_to_indices, take};
use arrow::datatypes::Int64Type;
use foldhash::HashMap;
use icesift_error::{Error, Result, error};
use icesift_expr::{Column, Expr, Facts, ROW_INDEX_ID, Scalar, SortKey, scalar_at};
use icesift_table::FileTask;

use super::interface::{Guidance, Sink};
use super::keys::{KeyCodec, MIN_BUDGET, canonical, options};
use crate::columns::{unnamed_struct, without_columns};
use crate::source::{PlanOrder, Planned};

/// What a leader takes beside its keys: its place in the heap, and then in the lists and the filter by which the winners
/// are read. This is measured, with what the allocator keeps.
const LEADER_OVERHEAD: usize = 256;

/// A row's file, and its `_pos`.
pub(crate) type RowAddress = (PlanOrder, u64);

pub(crate) struct Top {
    keys: Vec<SortKey>,
    /// `_pos`, the keys, and any columns that are read only to check the statistics.
    columns: Expr,
    codec: KeyCodec,
    limit: usize,
    budget: usize,
    leaders: Mutex<Leaders>,
}

/// The first rows so far.
#[derive(Default)]
struct Leaders {
    /// The last of them is on top.
    heap: BinaryHeap<Leader>,
    /// The first key of that row, once there are enough rows.
    last_key: Option<Scalar>,
    /// Each file that has had one of them.
    tasks: HashMap<PlanOrder, FileTask>,
    bytes: usize,
}

/// A row. Ties between keys go by the scan's own order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leader {
    keys: Box<[u8]>,
    file: PlanOrder,
    position: u64,
}

impl Top {
    /// There is at least one key, and `limit` is not 0. The columns in `also_read` are read only to check the statistics.
    pub fn new(keys: &[SortKey], also_read: &[Column], limit: u64, budget: usize) -> Result<Self> {
        let values = keys.iter().map(|key| key.expr.clone());
        let also_read = also_read.iter().filter(|column| column.id != ROW_INDEX_ID).cloned().map(Expr::column);
        Ok(Self {
            columns: unnamed_struct([Expr::row_index()].into_iter().chain(values).chain(also_read)),
            codec: KeyCodec::new(keys)?,
            keys: keys.to_vec(),
            limit: limit.try_into().unwrap_or(usize::MAX),
            budget: budget.max(MIN_BUDGET),
            leaders: Mutex::default(),
        })
    }

    /// The winners in order, and their files' tasks.
    pub fn finish(&self) -> (Vec<RowAddress>, HashMap<PlanOrder, FileTask>) {
        let Leaders { heap, tasks, .. } = std::mem::take(&mut *self.leaders());
        // The heap's own sort is several times slower once the rows outgrow the processor's cache.
        let mut winners = heap.into_vec();
        winners.sort_unstable();
        (winners.into_iter().map(|leader| (leader.file, leader.position)).collect(), tasks)
    }

    /// Fails if the first rows take more than the budget.
    pub fn check_fits(&self, bytes: usize) -> Result<()> {
        if bytes <= self.budget { Ok(()) } else { Err(self.too_many()) }
    }

    fn too_many(&self) -> Error {
        error!(
            LimitExceeded,
            "the first {} rows in this order don't fit the memory budget of {} bytes; lower the limit, raise \
             memory_budget, or sort in a query engine, as with to_duckdb",
            self.limit,
            self.budget
        )
    }

    fn leaders(&self) -> MutexGuard<'_, Leaders> {
        self.leaders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The rows that may be among the first of this window, going by the first key alone. Finding them is far quicker
    /// than encoding every row.
    fn contenders(&self, first_key: &ArrayRef) -> Result<UInt32Array> {
        let (rows, options) = (0..first_key.len() as u32, options(&self.keys[0]));
        if rows.len() <= self.limit || first_key.data_type().is_null() {
            return Ok(UInt32Array::from_iter_values(rows));
        }
        let last = sort_to_indices(first_key, Some(options), Some(self.limit))?.value(self.limit - 1) as usize;
        let compare = make_comparator(first_key, first_key, options)?;
        Ok(UInt32Array::from_iter_values(rows.filter(|row| compare(*row as usize, last).is_le())))
    }
}

impl Sink for Top {
    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn guidance(&self) -> Guidance {
        let first = &self.keys[0];
        Guidance {
            fact_columns: first.expr.columns(),
            sort_keys: vec![first.clone()],
            tightens: true,
            dictionaries: Vec::new(),
        }
    }

    fn wanted_rows(&self, facts: &dyn Facts) -> Expr {
        let last_key = self.leaders().last_key.clone();
        last_key.map_or_else(|| Expr::constant(true), |last| self.keys[0].up_to(&last, true, facts))
    }

    fn consume(&self, rows: &ArrayRef, file: &Planned) -> Result<RecordBatch> {
        let (positions, keys) = (rows.as_struct().column(0), &rows.as_struct().columns()[1..=self.keys.len()]);
        let contenders = self.contenders(&canonical(&keys[0])?)?;
        let keys = keys.iter().map(|key| canonical(&take(key, &contenders, None)?)).collect::<Result<Vec<_>>>()?;
        let positions = positions.as_primitive::<Int64Type>();

        let (leaders, mut has_changed) = (&mut *self.leaders(), false);
        self.codec.encode(&keys, |index, keys| {
            let position = positions.value(contenders.value(index) as usize) as u64;
            has_changed |= leaders.offer(keys, file.order, position, self.limit);
        })?;
        if has_changed {
            self.check_fits(leaders.bytes)?;
            leaders.tasks.entry(file.order).or_insert_with(|| file.task.clone());
            if let Some(last) = leaders.heap.peek().filter(|_| leaders.heap.len() == self.limit) {
                leaders.last_key = scalar_at(&self.codec.decode([&*last.keys])?[0], 0);
            }
        }
        without_columns(rows.len() as u64)
    }
}

impl Leaders {
    /// Whether the row has become one of them.
    fn offer(&mut self, keys: &[u8], file: PlanOrder, position: u64, limit: usize) -> bool {
        if let Some(last) = self.heap.peek().filter(|_| self.heap.len() == limit) {
            if (keys, file, position) > (&*last.keys, last.file, last.position) {
                return false;
            }
            self.bytes -= last.keys.len() + LEADER_OVERHEAD;
            self.heap.pop();
        }
        self.bytes += keys.len() + LEADER_OVERHEAD;
        self.heap.push(Leader { keys: keys.into(), file, position });
        true
    }
}
