//! The steps that a part's rows go through: its filter, its equality deletes, the limit and the projection.

use std::cell::Cell;
use std::iter::zip;

use arrow::array::{ArrayRef, AsArray};
use icesift_error::{Result, warning};
use icesift_expr::{Column, Expr, Op, Selection, descend};
use icesift_layout::{LayoutPlan, LazyPlan, optimize};

use super::context::BatchOutlet;
use super::data_file::DataFile;
use super::deletes::DeletedKeys;
use super::fetcher::{Fetcher, Need};
use super::plans::{Plans, Statistics};
use crate::scheduler::Resources;
use crate::tally::Stopwatch;

pub(super) struct Stages<'a> {
    file: &'a DataFile,
    fetcher: &'a Fetcher<'a>,
    filter: &'a Expr,
    outlet: &'a BatchOutlet<'a>,
    row_filters: Vec<RowFilter<'a>>,
    projection: Stage<'a>,
    /// No part need give more than the scan's limit.
    rows_left: Cell<u64>,
    statistics: Statistics,
    disproved_from: Cell<Option<usize>>,
    sent_until: Cell<usize>,
}

/// Its columns are fetched, and its plan is optimized, when the first row gets there.
struct Stage<'a> {
    plan: LazyPlan,
    need: Need,
    clock: &'a Stopwatch,
}

/// A stage that drops rows: those for which its plan is not true, or else those whose keys it gives are deleted.
struct RowFilter<'a> {
    stage: Stage<'a>,
    deleted: Option<&'a DeletedKeys>,
}

type Deliver<'a> = &'a mut dyn FnMut(Selection) -> Result<()>;

impl<'a> Stages<'a> {
    pub fn new(
        file: &'a DataFile,
        fetcher: &'a Fetcher<'a>,
        filter: &'a Expr,
        statistics: Statistics,
        outlet: &'a BatchOutlet<'a>,
    ) -> Result<Self> {
        let (Plans { safe, keys, fallible, projection }, tally) =
            (Plans::new(file, fetcher.part, filter, statistics)?, &file.run().tally);
        let stage = |plan: LayoutPlan, need, clock| Stage { plan: LazyPlan::new(move || optimize(&plan)), need, clock };
        let filtering = |plan| RowFilter { stage: stage(plan, Need::FilterColumns, &tally.filtering), deleted: None };
        let deleting = keys.into_iter().zip(&file.deleted_keys).map(|(plan, deleted)| RowFilter {
            stage: stage(plan, Need::KeyColumns, &tally.deletes),
            deleted: Some(&deleted.contents),
        });
        let row_filters = safe.map(filtering).into_iter().chain(deleting).chain(fallible.map(filtering)).collect();
        let projection = stage(projection, Need::AllColumns, &tally.projecting);
        let rows_left = file.reader.sink.row_limit().unwrap_or(u64::MAX).into();
        Ok(Self {
            file,
            fetcher,
            filter,
            outlet,
            row_filters,
            projection,
            rows_left,
            statistics,
            disproved_from: None.into(),
            sent_until: 0.into(),
        })
    }

    /// Whether no more rows will be sent on.
    pub fn is_done(&self) -> bool {
        self.rows_left.get() == 0 || self.disproved_from().is_some()
    }

    /// The row from which nothing was sent on, because the filter had been cut by statistics that the rows disproved.
    pub fn disproved_from(&self) -> Option<usize> {
        self.disproved_from.get()
    }

    /// Every row before this one that belongs in the result has been sent on, and no later one has.
    pub fn sent_until(&self) -> usize {
        self.sent_until.get()
    }

    /// Delivers those of these rows that belong in the result.
    pub fn sift(&self, rows: Selection, deliver: Deliver<'_>) -> Result<()> {
        self.sift_through(&self.row_filters, rows, deliver)
    }

    /// Sends on the batches for rows that were delivered.
    pub fn project(&self, rows: &Selection) -> Result<()> {
        let (plan, mut windows) = self.enter(&self.projection, rows)?;
        while self.disproved_from().is_none()
            && let Some(rows) = windows.next()
        {
            let rows = &rows?;
            self.outlet.take_core()?;
            let dictionaries = &self.file.reader.guidance.dictionaries;
            let columns = self.projection.clock.time(|| plan.read_encoded(rows, dictionaries))?;
            if self.statistics == Statistics::Believed && self.disproves_statistics(&columns)? {
                self.disproved_from.set(Some(rows.window().start));
            } else {
                let batch =
                    self.projection.clock.time(|| self.file.reader.sink.consume(&columns, &self.file.planned))?;
                // The job may now wait long, and the batch may be a copy.
                drop(columns);
                self.sent_until.set(rows.window().end);
                self.outlet.send(batch)?;
            }
        }
        Ok(())
    }

    /// Whether one of the filter's columns has a null among these projected rows, where the statistics allow for none.
    fn disproves_statistics(&self, columns: &ArrayRef) -> Result<bool> {
        let file = self.file;
        let mut with_nulls =
            file.whole_filter_columns.iter().filter(|column| has_nulls(&file.projection, columns, column)).peekable();
        let Some(facts) = with_nulls.peek().map(|_| self.fetcher.part.facts(&file.whole_filter)).transpose()? else {
            return Ok(false);
        };
        let Some(column) = with_nulls.find(|column| facts.may(column).is_some_and(|may| !may.null)) else {
            return Ok(false);
        };
        let (column, path) = (Expr::column(column.clone()), file.run().storage.describe(&file.task().path));
        file.run().warnings.add(warning!(
            "{path} has nulls in {column}, although its statistics count none; they were seen only because the column \
             was selected"
        ));
        Ok(true)
    }

    fn sift_through(&self, row_filters: &[RowFilter<'_>], rows: Selection, deliver: Deliver<'_>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let Some((RowFilter { stage, deleted }, later)) = row_filters.split_first() else {
            let rows = rows.first(self.rows_left.get().try_into().unwrap_or(usize::MAX));
            self.rows_left.update(|left| left - rows.count() as u64);
            return deliver(rows);
        };
        let (plan, mut windows) = self.enter(stage, &rows)?;
        while !self.is_done()
            && let Some(rows) = windows.next()
        {
            let rows = &rows?;
            self.outlet.take_core()?;
            let kept = stage.clock.time(|| match deleted {
                Some(deleted) => self.without_deleted(rows, plan, deleted),
                None => plan.select(rows),
            })?;
            self.sift_through(later, kept, deliver)?;
        }
        Ok(())
    }

    fn without_deleted(&self, rows: &Selection, keys: &LayoutPlan, deleted: &DeletedKeys) -> Result<Selection> {
        let live = rows.narrowed(&deleted.survivors(keys.read(rows)?.as_struct(), self.file.task().sequence_number)?);
        self.file.run().tally.rows_deleted.add(rows.count() - live.count());
        Ok(live)
    }

    /// The stage's plan, and the rows in windows that it decodes to a bounded size.
    fn enter<'s>(
        &self,
        stage: &'s Stage<'_>,
        rows: &Selection,
    ) -> Result<(&'s LayoutPlan, impl Iterator<Item = Result<Selection>>)> {
        self.fetcher.meet(stage.need, self.filter)?;
        let plan = stage.clock.time(|| stage.plan.get())?;
        let mut windows = plan.windows(rows, self.file.run().window_bytes());
        Ok((plan, std::iter::from_fn(move || stage.clock.time(|| windows.next()))))
    }
}

/// Whether a projection gives this column as it is stored, and `array`, its value, has a null there.
fn has_nulls(projection: &Expr, array: &ArrayRef, column: &Column) -> bool {
    match projection.op() {
        Op::Pack => zip(projection.args(), array.as_struct().columns()).any(|(part, it)| has_nulls(part, it, column)),
        Op::Column(outer) if let Some(rest) = column.path.strip_prefix(&*outer.path) => {
            descend(array.clone(), rest).is_ok_and(|values| values.null_count() > 0)
        }
        _ => false,
    }
}
