//! The steps that a part's rows go through: its filter, its equality deletes, the limit and the projection.

use std::cell::Cell;

use arrow::array::AsArray;
use icesift_error::Result;
use icesift_expr::{Expr, Selection};
use icesift_layout::{Lazy, Plan, optimize};

use super::fetcher::{Fetcher, Need};
use super::{Batches, DataFile};
use crate::deletes::DeletedKeys;
use crate::run::Stopwatch;

pub(super) struct Stages<'a> {
    file: &'a DataFile,
    fetcher: &'a Fetcher<'a>,
    filter: &'a Expr,
    outlet: &'a Batches<'a>,
    sieves: Vec<Sieve<'a>>,
    projection: Stage<'a>,
    /// No part need give more than the scan's limit.
    rows_left: Cell<u64>,
}

/// Its columns are fetched, and its plan is optimized, when the first row gets there.
struct Stage<'a> {
    plan: Lazy,
    need: Need,
    clock: &'a Stopwatch,
}

/// A stage that drops rows: those for which its plan is not true, or else those whose keys it gives are deleted.
struct Sieve<'a> {
    stage: Stage<'a>,
    deleted: Option<&'a DeletedKeys>,
}

type Deliver<'a> = &'a mut dyn FnMut(Selection) -> Result<()>;

impl<'a> Stages<'a> {
    pub fn new(
        file: &'a DataFile,
        fetcher: &'a Fetcher<'a>,
        filter: &'a Expr,
        outlet: &'a Batches<'a>,
    ) -> Result<Self> {
        let (layout, tally) = (fetcher.part.layout(filter)?, &file.run.tally);
        let stage = |plan: Plan, need, clock| Stage { plan: Lazy::new(move || optimize(&plan)), need, clock };
        let filtering = |filter: Expr| {
            let stage =
                (!filter.is_true()).then(|| stage(layout.filter(filter), Need::FilterColumns, &tally.filtering));
            stage.map(|stage| Sieve { stage, deleted: None })
        };
        let deleting = file.keys.iter().zip(&file.deleted_keys).map(|(keys, deleted)| Sieve {
            stage: stage(layout.project(keys.clone()), Need::KeyColumns, &tally.deletes),
            deleted: Some(deleted),
        });
        // A deleted row must not make the filter fail.
        let (safe, fallible) = filter.split_fallible();
        let sieves = filtering(safe).into_iter().chain(deleting).chain(filtering(fallible)).collect();
        let projection = stage(layout.project(file.projection.clone()), Need::AllColumns, &tally.projecting);
        let rows_left = file.run.scan.settings.limit.unwrap_or(u64::MAX).into();
        Ok(Self { file, fetcher, filter, outlet, sieves, projection, rows_left })
    }

    pub fn has_reached_limit(&self) -> bool {
        self.rows_left.get() == 0
    }

    /// Delivers those of these rows that belong in the result.
    pub fn sift(&self, rows: Selection, deliver: Deliver<'_>) -> Result<()> {
        self.sift_through(&self.sieves, rows, deliver)
    }

    /// Sends on the batches for rows that were delivered.
    pub fn project(&self, rows: &Selection) -> Result<()> {
        let (plan, mut windows) = self.enter(&self.projection, rows)?;
        windows.try_for_each(|rows| {
            let rows = &rows?;
            self.outlet.check_wanted()?;
            self.outlet.send(self.projection.clock.time(|| self.file.run.projection.batch(&plan.read(rows)?))?)
        })
    }

    fn sift_through(&self, sieves: &[Sieve<'_>], rows: Selection, deliver: Deliver<'_>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let Some((Sieve { stage, deleted }, later)) = sieves.split_first() else {
            let rows = rows.first(self.rows_left.get().try_into().unwrap_or(usize::MAX));
            self.rows_left.update(|left| left - rows.count() as u64);
            return deliver(rows);
        };
        let (plan, mut windows) = self.enter(stage, &rows)?;
        while !self.has_reached_limit()
            && let Some(rows) = windows.next()
        {
            let rows = &rows?;
            self.outlet.check_wanted()?;
            let kept = stage.clock.time(|| match deleted {
                Some(deleted) => self.without_deleted(rows, plan, deleted),
                None => plan.select(rows),
            })?;
            self.sift_through(later, kept, deliver)?;
        }
        Ok(())
    }

    fn without_deleted(&self, rows: &Selection, keys: &Plan, deleted: &DeletedKeys) -> Result<Selection> {
        let live = rows.narrowed(&deleted.survivors(keys.read(rows)?.as_struct(), self.file.task.sequence_number)?);
        self.file.run.tally.rows_deleted.add(rows.count() - live.count());
        Ok(live)
    }

    /// The stage's plan, and the rows in windows that it decodes to a bounded size.
    fn enter<'s>(
        &self,
        stage: &'s Stage<'_>,
        rows: &Selection,
    ) -> Result<(&'s Plan, impl Iterator<Item = Result<Selection>>)> {
        self.fetcher.meet(stage.need, self.filter)?;
        let plan = stage.clock.time(|| stage.plan.get())?;
        let mut windows = plan.windows(rows, self.file.run.window_bytes());
        Ok((plan, std::iter::from_fn(move || stage.clock.time(|| windows.next()))))
    }
}
