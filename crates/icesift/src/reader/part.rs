//! Drives one part of a file: its indexes, then its rows, window by window.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{BooleanBufferBuilder, RecordBatch};
use icesift_error::Result;
use icesift_expr::{Expr, Selection};
use tracing::debug_span;

use super::context::{BatchOutlet, WINDOW_ROWS};
use super::data_file::DataFile;
use super::fetcher::{Fetcher, Need};
use super::stages::{Stages, Statistics};
use super::survivors::Survivors;
use crate::scheduler::Job;

/// Rows times a filter's nodes. A scan stops only between windows, so a long filter gets short ones.
const WINDOW_WORK: usize = 1 << 25;
const MIN_WINDOW_ROWS: usize = 256;
/// Each thread decompresses the pages at the border, which is not worth it for less.
const MIN_WINDOWS_TO_SHARE: usize = 3;

/// What one job reads of a part.
#[derive(Clone)]
struct Reading {
    file: Arc<DataFile>,
    index: usize,
    filter: Expr,
    statistics: Statistics,
}

pub(super) fn job(file: Arc<DataFile>, index: usize, filter: Expr) -> Job<RecordBatch> {
    job_in(file.clone(), index, move |outlet| {
        let (part, tally) = (file.part(index), &file.run().tally);
        let fetcher = Fetcher::new(&file, &*part, outlet, Vec::new());
        fetcher.meet(Need::Indexes, &filter)?;
        let before_data = |filter: &Expr, rows: &[Range<usize>]| {
            fetcher.narrow_to(rows);
            fetcher.meet(Need::FilterColumns, filter)
        };
        let (filter, stretches) = tally.indexes.time(|| part.consult_indexes(&filter, &before_data))?;
        tally.row_groups_read.add(usize::from(!stretches.is_empty()));
        let reading = Reading { file: file.clone(), index, filter, statistics: Statistics::Believed };
        read(&reading, &fetcher, into_windows(stretches, &reading.filter), outlet)
    })
}

/// Reads these rows of a part under the whole filter, since its statistics have turned out to be wrong.
fn job_without_statistics(Reading { file, index, .. }: &Reading, rows: Range<usize>) -> Job<RecordBatch> {
    let filter = file.whole_filter.clone();
    let reading = Reading { file: file.clone(), index: *index, filter, statistics: Statistics::Disproved };
    job_in(file.clone(), *index, move |outlet| {
        let part = reading.file.part(reading.index);
        let fetcher = Fetcher::new(&reading.file, &*part, outlet, Vec::new());
        read(&reading, &fetcher, into_windows([rows], &reading.filter), outlet)
    })
}

fn job_in(
    file: Arc<DataFile>,
    index: usize,
    work: impl FnOnce(&BatchOutlet<'_>) -> Result<Option<Job<RecordBatch>>> + Send + 'static,
) -> Job<RecordBatch> {
    Job::new(move |outlet| {
        let run = file.run();
        let span = debug_span!(parent: &run.span, "decode", path = run.storage.describe(&file.task.path), part = index);
        span.in_scope(|| file.naming_file(|| work(outlet))).map(Vec::from_iter)
    })
}

fn into_windows(stretches: impl IntoIterator<Item = Range<usize>>, filter: &Expr) -> VecDeque<Range<usize>> {
    let len = (WINDOW_WORK / filter.size()).clamp(MIN_WINDOW_ROWS, WINDOW_ROWS);
    let windows = |rows: Range<usize>| rows.clone().step_by(len).map(move |start| start..rows.end.min(start + len));
    stretches.into_iter().flat_map(windows).collect()
}

/// Leaves a job for the rest of the windows if their rows disprove the part's statistics.
fn read(
    reading: &Reading,
    fetcher: &Fetcher<'_>,
    mut windows: VecDeque<Range<usize>>,
    outlet: &BatchOutlet<'_>,
) -> Result<Option<Job<RecordBatch>>> {
    let Reading { file, filter, statistics, .. } = reading;
    let mut end = windows.back().map_or(0, |last| last.end);
    let (part, limit) = (fetcher.part, file.reader.sink.row_limit());
    let stages = Stages::new(file, fetcher, filter, *statistics, outlet)?;
    let next_rows = |windows: &mut VecDeque<_>| {
        let window = windows.pop_front().filter(|_| !stages.is_done())?;
        Some(live_rows(file, part.positions().start, window))
    };

    if filter.is_true() && limit.is_none() {
        fetcher.meet(Need::AllColumns, filter)?;
    } else if fetcher.has_much_to_fetch(filter) {
        // The filter runs ahead, so that the other columns can be fetched only where its survivors are.
        let mut survivors = Survivors::default();
        while survivors.has_room(limit.is_some())
            && let Some(rows) = next_rows(&mut windows)
        {
            stages.sift(rows, &mut |rows| {
                survivors.add(rows);
                Ok(())
            })?;
        }
        let later = windows.iter().filter(|_| !stages.is_done());
        fetcher.narrow_to(&survivors.stretches_with(later.cloned()));
        survivors.selections().iter().try_for_each(|rows| stages.project(rows))?;
    }

    while let Some(rows) = next_rows(&mut windows) {
        // So that neither one large part nor the last one keeps a single thread busy.
        if windows.len() >= MIN_WINDOWS_TO_SHARE
            && limit.is_none()
            && outlet.has_idle_thread()
            && let Some(room) = fetcher.shareable_memory()
        {
            let (reopen, reading, later) = (part.reopener(), reading.clone(), windows.split_off(windows.len() / 2));
            end = later[0].start;
            outlet.hand_over(job_in(file.clone(), reading.index, move |outlet| {
                read(&reading, &Fetcher::new(&reading.file, &*reopen(), outlet, room), later, outlet)
            }));
        }
        stages.sift(rows, &mut |rows| stages.project(&rows))?;
    }
    Ok(stages.disproved_from().map(|start| job_without_statistics(reading, start..end)))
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
    file.run().tally.rows_examined.add(window.len());
    file.run().tally.rows_deleted.add(window.len() - rows.count());
    rows
}
