//! Drives one part of a file: its indexes, then window by window its deletes, its filter and its projection.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{AsArray, BooleanBufferBuilder, RecordBatch};
use icesift_error::Result;
use icesift_expr::{Expr, Selection};
use icesift_layout::{Lazy, Plan, optimize};

use super::fetcher::{Fetcher, Need};
use super::survivors::Survivors;
use super::{Batches, DataFile};
use crate::deletes::DeletedKeys;
use crate::pipeline::Job;
use crate::run::Stopwatch;

/// Enough rows to spread a window's fixed costs, and few enough for their codes and masks to stay in cache.
pub(crate) const WINDOW_ROWS: usize = 64 << 10;
/// Rows times a filter's nodes. A scan stops only between windows, so a long filter gets short ones.
const WINDOW_WORK: usize = 1 << 25;
const MIN_WINDOW_ROWS: usize = 256;
/// Each thread decompresses the pages at the border, which is not worth it for less.
const MIN_WINDOWS_TO_SHARE: usize = 3;

/// A step that rows go through. Its plan is optimized, and so its columns are fetched, when the first row gets there.
struct Stage<'a> {
    plan: Lazy,
    action: Action<'a>,
    clock: &'a Stopwatch,
}

enum Action<'a> {
    Filter,
    DropKeys(&'a DeletedKeys),
    Send,
}

struct Reader<'a> {
    file: &'a DataFile,
    fetcher: &'a Fetcher<'a>,
    filter: &'a Expr,
    outlet: &'a Batches<'a>,
    /// No part need give more than the scan's limit.
    rows_left: u64,
}

pub(super) fn job(file: Arc<DataFile>, index: usize) -> Job<RecordBatch> {
    job_in(file, move |file, outlet| {
        let (part, tally) = (file.part(index), &file.run.tally);
        let fetcher = Fetcher::new(file, &*part, outlet, Vec::new());
        fetcher.meet(Need::Indexes, &file.filter)?;
        let before_data = |filter: &Expr, rows: &[Range<usize>]| {
            fetcher.narrow_to(rows);
            fetcher.meet(Need::FilterColumns, filter)
        };
        let (filter, stretches) = tally.indexes.time(|| part.consult_indexes(&file.filter, &before_data))?;
        tally.row_groups_read.add(usize::from(!stretches.is_empty()));
        let len = (WINDOW_WORK / filter.size()).clamp(MIN_WINDOW_ROWS, WINDOW_ROWS);
        let windows = |rows: Range<usize>| rows.clone().step_by(len).map(move |start| start..rows.end.min(start + len));
        read(file, &fetcher, &filter, stretches.into_iter().flat_map(windows).collect(), outlet)
    })
}

fn job_in(
    file: Arc<DataFile>,
    work: impl FnOnce(&Arc<DataFile>, &Batches<'_>) -> Result<()> + Send + 'static,
) -> Job<RecordBatch> {
    Job::new(move |outlet| {
        file.naming_file(|| work(&file, outlet))?;
        Ok(Vec::new())
    })
}

fn read(
    file: &Arc<DataFile>,
    fetcher: &Fetcher<'_>,
    filter: &Expr,
    mut windows: VecDeque<Range<usize>>,
    outlet: &Batches<'_>,
) -> Result<()> {
    let part = fetcher.part;
    let stages = stages(file, &part.layout(filter)?, filter);
    let limit = file.run.scan.settings.limit;
    let mut reader = Reader { file, fetcher, filter, outlet, rows_left: limit.unwrap_or(u64::MAX) };
    if fetcher.has_much_to_fetch(filter) {
        reader.filter_ahead(&stages, &mut windows)?;
    }
    while let Some(window) = windows.pop_front().filter(|_| reader.rows_left > 0) {
        // So that neither one large part nor the last one keeps a single thread busy.
        if windows.len() >= MIN_WINDOWS_TO_SHARE
            && limit.is_none()
            && outlet.has_idle_thread()
            && let Some(room) = fetcher.shareable_room()
        {
            let (reopen, filter, later) = (part.reopener(), filter.clone(), windows.split_off(windows.len() / 2));
            outlet.hand_over(job_in(file.clone(), move |file, outlet| {
                read(file, &Fetcher::new(file, &*reopen(), outlet, room), &filter, later, outlet)
            }));
        }
        reader.drive(&stages, &live_rows(file, part.positions().start, window), None)?;
    }
    Ok(())
}

fn stages<'a>(file: &'a DataFile, layout: &Plan, filter: &Expr) -> Vec<Stage<'a>> {
    let tally = &file.run.tally;
    let stage = |plan: Plan, action, clock| Stage { plan: Lazy::new(move || optimize(&plan)), action, clock };
    let filtering =
        |filter: Expr| (!filter.is_true()).then(|| stage(layout.filter(filter), Action::Filter, &tally.filtering));
    let deleting = file
        .keys
        .iter()
        .zip(&file.deleted_keys)
        .map(|(keys, deleted)| stage(layout.project(keys.clone()), Action::DropKeys(deleted), &tally.deletes));
    let sending = stage(layout.project(file.projection.clone()), Action::Send, &tally.projecting);
    // A deleted row must not make the filter fail.
    let (safe, fallible) = filter.split_fallible();
    filtering(safe).into_iter().chain(deleting).chain(filtering(fallible)).chain([sending]).collect()
}

/// The rows of a window that no position delete names.
fn live_rows(file: &DataFile, first_position: u64, window: Range<usize>) -> Selection {
    let positions = first_position + window.start as u64..first_position + window.end as u64;
    let mut live = BooleanBufferBuilder::new(window.len());
    live.append_n(window.len(), true);
    let mut deleted = file.deleted_positions.iter();
    deleted.advance_to(positions.start);
    for position in deleted.take_while(|position| *position < positions.end) {
        live.set_bit((position - positions.start) as usize, false);
    }
    let rows = Selection::new(window.start, live.finish());
    file.run.tally.rows_examined.add(window.len());
    file.run.tally.rows_deleted.add(window.len() - rows.count());
    rows
}

impl Stage<'_> {
    fn need(&self) -> Need {
        if matches!(self.action, Action::Filter) { Need::FilterColumns } else { Need::AllColumns }
    }
}

impl Reader<'_> {
    /// Reads the first windows, or all: the filter runs over them before the other columns are fetched, so that
    /// those can be fetched only where its survivors are.
    fn filter_ahead(&mut self, stages: &[Stage<'_>], windows: &mut VecDeque<Range<usize>>) -> Result<()> {
        let (filters, later) =
            stages.split_at(stages.iter().take_while(|stage| stage.need() < Need::AllColumns).count());
        // Survivors that a later stage may yet drop don't make up a limit.
        let mut survivors = Survivors::up_to(self.file.run.scan.settings.limit.filter(|_| later.len() == 1));
        while survivors.has_room()
            && let Some(window) = windows.pop_front()
        {
            let rows = live_rows(self.file, self.fetcher.part.positions().start, window);
            self.drive(filters, &rows, Some(&mut survivors))?;
        }
        if survivors.make_up_limit() {
            windows.clear();
        }
        self.fetcher.narrow_to(&survivors.stretches_with(windows.iter().cloned()));
        survivors.selections().iter().try_for_each(|rows| self.drive(later, rows, None))
    }

    /// The rows that pass all of these stages go to `survivors`.
    fn drive(&mut self, stages: &[Stage<'_>], rows: &Selection, mut survivors: Option<&mut Survivors>) -> Result<()> {
        let Some((stage, later)) = stages.split_first().filter(|_| !rows.is_empty()) else {
            survivors.into_iter().for_each(|survivors| survivors.add(rows));
            return Ok(());
        };
        let run = &self.file.run;
        self.fetcher.meet(stage.need(), self.filter)?;
        let plan = stage.clock.time(|| stage.plan.get())?;
        for rows in stage.clock.time(|| plan.windows(rows, run.window_bytes()))? {
            self.outlet.check_wanted()?;
            match stage.action {
                _ if self.rows_left == 0 => break,
                Action::Filter => {
                    self.drive(later, &stage.clock.time(|| plan.select(&rows))?, survivors.as_deref_mut())?
                }
                Action::DropKeys(deleted) => {
                    let sequence_number = self.file.task.sequence_number;
                    let live =
                        stage.clock.time(|| deleted.survivors(plan.read(&rows)?.as_struct(), sequence_number))?;
                    let live = rows.narrowed(&live);
                    run.tally.rows_deleted.add(rows.count() - live.count());
                    self.drive(later, &live, survivors.as_deref_mut())?;
                }
                Action::Send => {
                    let rows = rows.first(self.rows_left as usize);
                    self.rows_left -= rows.count() as u64;
                    self.outlet.send(stage.clock.time(|| run.projection.batch(&plan.read(&rows)?))?)?;
                }
            }
        }
        Ok(())
    }
}
