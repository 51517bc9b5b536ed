//! What a query engine needs beyond rows: numbers to plan with, and a say in a scan while it runs.
//!
//! This is for the adapters that are released together with this crate. It may change in any release.

use std::ops::Bound;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::ArrayRef;
use icesift_error::Result;
use icesift_expr::{Column, Expr, Facts, Scalar, Value, bind_with_notes, repeat};

use crate::batches::Batches;
use crate::bound_scan::BoundScan;
use crate::plan::ScanPlan;
use crate::planner::Purpose;
use crate::predicate::{Predicate, RowFilter};
use crate::run::Run;
use crate::scan::Scan;
use crate::scheduler::Interrupt;
use crate::sink::{Dictionaries, Rows, Steered};
pub use crate::source::Totals;
use crate::stream::Consumer;
use crate::tally::Level;

/// An engine that reads a scan. It is asked from any thread.
pub trait Engine: Send + Sync + 'static {
    /// The rows that it still has a use for, if that has changed since it was last asked. Others may be left out.
    fn wanted_rows(&self) -> Option<Predicate>;

    /// See [`ScanBuilder::interrupt_when`](crate::ScanBuilder::interrupt_when).
    fn should_stop(&self) -> bool;
}

/// How many rows a plan's files have, before deletes and the limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowCounts {
    /// In the files of which every row matches.
    pub matching: u64,
    /// In the others.
    pub undecided: u64,
    /// Whether the plan gives just `matching` rows.
    pub are_exact: bool,
}

/// What one run has read so far.
pub struct Counters(Arc<Run>);

/// What the whole table says of its size, whatever the filter. Nothing is read for it.
pub fn totals(scan: &Scan) -> Option<Totals> {
    scan.0.source.totals()
}

/// A plan whose tasks keep the bounds of the selected columns, for [`bounds`] and for [`Engine::wanted_rows`].
pub fn plan(scan: &Scan) -> Result<ScanPlan> {
    let columns: Vec<_> = scan.0.projection.expr.args().iter().filter_map(flat_column).cloned().collect();
    Ok(ScanPlan::new(scan, scan.tasks(Purpose::Storing, &columns)?))
}

/// `None` if only the files themselves can tell.
pub fn row_counts(plan: &ScanPlan) -> Option<RowCounts> {
    plan.tasks.iter().try_fold(RowCounts { are_exact: true, ..RowCounts::default() }, |mut counts, task| {
        let share = task.weight() as f64 / task.size.max(1) as f64;
        let rows = if task.subset().slice.is_some() { (task.record_count as f64 * share) as u64 } else { task.rows() };
        let sum = if task.residual.is_true() { &mut counts.matching } else { &mut counts.undecided };
        *sum = sum.saturating_add(rows);
        counts.are_exact &= task.known_rows().is_some();
        (!task.is_record_count_doubted).then_some(counts)
    })
}

/// A lower and an upper bound of the selected column at this place, if it is an integer, a decimal or a time.
pub fn bounds(plan: &ScanPlan, place: usize) -> Option<[ArrayRef; 2]> {
    let column = flat_column(plan.0.projection.expr.args().get(place)?)?;
    let int = |bound| match bound {
        Bound::Included(Value::Int(int)) | Bound::Excluded(Value::Int(int)) => Some(int),
        _ => None,
    };
    let (lower, upper) = plan.tasks.iter().try_fold((i128::MAX, i128::MIN), |(lower, upper), task| {
        let Some(own) = task.may(column)?.range else { return Some((lower, upper)) };
        Some((lower.min(int(own.0)?), upper.max(int(own.1)?)))
    })?;
    let array = |int| repeat(&Scalar::Int(int), &column.data_type, 1).ok();
    (lower <= upper).then(|| array(lower).zip(array(upper)).map(<[_; 2]>::from))?
}

/// [`Scan::batches`] for an engine. A scan with a limit does not ask it what it wants.
pub fn batches(scan: &Scan, engine: Arc<dyn Engine>) -> (Batches, Counters) {
    let (mut scan, asked) = (BoundScan::clone(&scan.0), engine.clone());
    scan.settings.interrupt = Interrupt(Some(Arc::new(move || asked.should_stop())));
    let (run, scan) = (scan.new_run(), Arc::new(scan));
    let counters = Counters(run.clone());
    if scan.limit.is_some() || scan.projection.schema.fields().is_empty() {
        return (Batches::of_rows(&scan, run, Consumer::Streams), counters);
    }
    let (names, wanted) = (scan.clone(), Mutex::new(Expr::constant(true)));
    let wanted_rows = move || {
        let mut wanted = wanted.lock().unwrap_or_else(PoisonError::into_inner);
        // It only spares work, so it must not make the scan fail.
        if let Some(Ok(filter)) = engine.wanted_rows().map(|predicate| bind(&names, predicate)) {
            *wanted = filter.split_fallible().0;
        }
        wanted.clone()
    };
    let sink = Steered { rows: Rows(scan.projection.clone()), wanted_rows };
    (Batches::new(&scan, run, sink, Consumer::Streams), counters)
}

/// [`Scan::batches`], in plan order, with each column of plain strings as a dictionary array. Where a file has a
/// dictionary, no string is copied.
pub fn dictionary_batches(scan: &Scan) -> Batches {
    match scan.schema().fields().is_empty() {
        true => scan.batches(),
        false => Batches::new(&scan.0, scan.0.new_run(), Dictionaries::new(&scan.0.projection), Consumer::Streams),
    }
}

impl Counters {
    /// Each with its name.
    pub fn values(&self) -> [(&'static str, u64); 9] {
        let (tally, fetched) = (&self.0.tally, self.0.storage.counts());
        [
            ("files_opened", tally.files_opened.get()),
            ("files_skipped", tally.skipped.at(Level::File).get()),
            ("row_groups_total", tally.row_groups.get()),
            ("row_groups_read", tally.row_groups_read.get()),
            ("pages_read", tally.pages.decoded()),
            ("rows_examined", tally.rows_examined.get()),
            ("rows_deleted", tally.rows_deleted.get()),
            ("requests", fetched.requests),
            ("bytes_read", fetched.bytes),
        ]
    }
}

fn bind(scan: &BoundScan, predicate: Predicate) -> Result<Expr> {
    Ok(bind_with_notes(&RowFilter::Predicate(predicate).to_tree()?, &scan.fields, &scan.unbound_filter.1)?.0)
}

fn flat_column(selected: &Expr) -> Option<&Column> {
    selected.as_column().filter(|column| !column.data_type.is_nested())
}
