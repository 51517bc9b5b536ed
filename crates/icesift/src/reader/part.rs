//! Drives one part of a file: its indexes, then its rows, window by window.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{BooleanBufferBuilder, RecordBatch};
use icesift_error::Result;
use icesift_expr::{Expr, Selection};
use icesift_format::FilePart;
use tracing::debug_span;

use super::backlog::{Backlog, PartFacts, joined};
use super::context::{BatchOutlet, WINDOW_ROWS, send_answered};
use super::data_file::{Candidate, DataFile};
use super::fetcher::{Fetcher, Need};
use super::neighbours::Neighbours;
use super::plans::Statistics;
use super::positions::narrowed_by_positions;
use super::stages::Stages;
use super::survivors::Survivors;
use crate::scheduler::Job;
use crate::tally::Level;

/// Rows times a filter's nodes. A scan stops only between windows, so a long filter gets short ones.
const WINDOW_WORK: usize = 1 << 25;
const MIN_WINDOW_ROWS: usize = 256;
/// Each thread decompresses the pages at the border, which is not worth it for less.
const MIN_WINDOWS_TO_SHARE: usize = 3;

/// What one job has yet to read of a part.
#[derive(Clone)]
pub(super) struct Reading {
    file: Arc<DataFile>,
    index: usize,
    filter: Expr,
    /// Whether the footer shows that every row passes it.
    all_match: bool,
    statistics: Statistics,
    /// `None` until they have been chosen.
    windows: Option<VecDeque<Range<usize>>>,
    /// What is left for later jobs, once the indexes have been consulted for a sink that goes by facts.
    backlog: Option<Backlog>,
    /// Only until the part's first job starts.
    neighbours: Option<Arc<Neighbours>>,
}

pub(super) type OpenPart = Box<dyn FnOnce() -> Box<dyn FilePart> + Send>;

impl Reading {
    pub fn new(
        file: Arc<DataFile>,
        Candidate { index, filter, all_match }: Candidate,
        neighbours: Option<Arc<Neighbours>>,
    ) -> Self {
        Self {
            file,
            index,
            filter,
            all_match,
            statistics: Statistics::Believed,
            windows: None,
            backlog: None,
            neighbours,
        }
    }

    pub fn into_job(self) -> Job<RecordBatch> {
        let (file, index) = (self.file.clone(), self.index);
        self.into_job_on(Box::new(move || file.part(index)))
    }

    pub fn into_job_on(mut self, open: OpenPart) -> Job<RecordBatch> {
        Job::yielding(move |outlet| {
            let (file, part) = (self.file.clone(), open());
            let path = || file.run().storage.describe(&file.task().path);
            let _span = debug_span!(parent: &file.run().span, "decode", path = path(), part = self.index).entered();
            let neighbours = self.neighbours.take();
            match file.naming_file(|| self.read(&Fetcher::new(&file, &*part, neighbours, outlet), outlet)) {
                Err(_) if outlet.must_yield() => Ok(vec![self.into_later_job(&*part)]),
                rest => rest,
            }
        })
    }

    /// A job that holds no memory until it starts. What was fetched waits on disk, or failing that is fetched again.
    fn into_later_job(self, part: &dyn FilePart) -> Job<RecordBatch> {
        let source = part.source().on_disk();
        let (file, index, wanted) = (self.file.clone(), self.index, self.unread_rows());
        self.into_job_on(Box::new(move || {
            let part = file.part(index);
            source.into_iter().for_each(|source| part.set_source(source));
            wanted.into_iter().for_each(|rows| part.narrow_to(&rows));
            part
        }))
    }

    /// `None` until the indexes have been consulted.
    fn unread_rows(&self) -> Option<Vec<Range<usize>>> {
        let later = self.backlog.iter().flat_map(Backlog::stretches);
        (self.windows.is_some() || self.backlog.is_some())
            .then(|| joined(self.windows.iter().flatten().cloned().chain(later)))
    }

    /// Leaves a job for the rest of the windows if their rows disprove the part's statistics, and one for the backlog.
    /// If it fails, `self` is what has not been sent.
    fn read(&mut self, fetcher: &Fetcher<'_>, outlet: &BatchOutlet<'_>) -> Result<Vec<Job<RecordBatch>>> {
        if self.windows.is_none() {
            let answered = self.choose_windows(fetcher)?;
            send_answered(answered, outlet)?;
        }
        let windows = self.windows.clone().unwrap_or_default();
        let Some(mut end) = windows.back().map(|last| last.end) else { return Ok(self.next_round(fetcher.part)) };
        let (file, filter) = (self.file.clone(), self.filter.clone());
        let stages = Stages::new(&file, fetcher, &filter, self.statistics, outlet)?;
        let outcome = self.read_windows(windows, &mut end, &stages, fetcher, outlet);

        let unsent = |window: &Range<usize>| window.start.max(stages.sent_until())..window.end.min(end);
        self.windows = Some(self.windows.iter().flatten().map(unsent).filter(|rows| !rows.is_empty()).collect());
        outcome?;
        Ok(match stages.disproved_from() {
            Some(start) => vec![self.without_statistics(start..end).into_job()],
            None => self.next_round(fetcher.part),
        })
    }

    /// Gives the number of rows that the sink took in from their facts instead.
    fn choose_windows(&mut self, fetcher: &Fetcher<'_>) -> Result<u64> {
        let (file, part) = (self.file.clone(), fetcher.part);
        let facts = file.sink_facts(part)?;
        let mut stretches = Vec::new();
        if self.backlog.is_none() {
            let matching = self.all_match.then(|| file.live_rows(part.positions())).flatten();
            if let Some(answered) = file.reader.settle(Level::RowGroup, &facts, matching)? {
                self.windows = Some(VecDeque::new());
                return Ok(answered);
            }
            (self.filter, stretches) =
                self.consult_indexes(&self.filter.narrowed_by(file.wanted_rows(&facts)), fetcher)?;
        }

        let mut answered = 0;
        if !file.reader.guidance.fact_columns.is_empty() {
            let (first_position, all_match) = (part.positions().start, self.filter.is_true());
            let part_facts = PartFacts { file: &file, facts: &facts, first_position, all_match };
            let backlog = match &mut self.backlog {
                Some(backlog) => backlog,
                none => none.insert(Backlog::new(part.zones(&file.reader.fact_columns)?, &stretches, &part_facts)),
            };
            answered = backlog.settle(&part_facts)?;
            stretches = backlog.next_round();
            self.filter = self.filter.narrowed_by(file.wanted_rows(&facts));
        }
        self.windows = Some(into_windows(stretches, &self.filter));
        self.unread_rows().into_iter().for_each(|rows| fetcher.narrow_to(&rows));
        Ok(answered)
    }

    /// What they leave of the filter, and of the rows.
    fn consult_indexes(&self, filter: &Expr, fetcher: &Fetcher<'_>) -> Result<(Expr, Vec<Range<usize>>)> {
        let tally = &self.file.run().tally;
        fetcher.meet(Need::Indexes, filter)?;
        let first = fetcher.part.positions().start;
        let narrowed = |stretches: Vec<Range<usize>>, filter: &Expr| {
            let indexed = stretches
                .into_iter()
                .flat_map(|rows| self.file.candidate_rows(first + rows.start as u64..first + rows.end as u64));
            let indexed = joined(indexed.map(|rows| (rows.start - first) as usize..(rows.end - first) as usize));
            narrowed_by_positions(indexed, filter, first)
        };
        let before_data = |filter: &Expr, rows: &[Range<usize>]| {
            fetcher.narrow_to(&narrowed(rows.to_vec(), filter));
            fetcher.meet(Need::FilterColumns, filter)
        };
        let (filter, stretches) = tally.indexes.time(|| fetcher.part.consult_indexes(filter, &before_data))?;
        let stretches = narrowed(stretches, &filter);
        tally.row_groups_read.add(usize::from(!stretches.is_empty()));
        Ok((filter, stretches))
    }

    /// The job for the backlog, if there is one. It is a new one, since a part's leaves can't go back to earlier rows.
    fn next_round(&mut self, part: &dyn FilePart) -> Vec<Job<RecordBatch>> {
        let backlog = self.backlog.take().filter(|backlog| !backlog.is_empty());
        let job = |backlog| Self { windows: None, backlog: Some(backlog), ..self.clone() }.into_job_on(part.reopener());
        backlog.map(job).into_iter().collect()
    }

    /// These rows under the whole filter, since the part's statistics have turned out to be wrong.
    fn without_statistics(&self, rows: Range<usize>) -> Self {
        let filter = self.file.whole_filter.clone();
        // With a backlog, the rows between the windows belong to other rounds.
        let windows = match self.backlog {
            Some(_) => self.windows.clone(),
            None => Some(into_windows([rows], &filter)),
        };
        Self { filter, statistics: Statistics::Disproved, windows, ..self.clone() }
    }

    /// Moves `end` forward if it hands the last windows over to another job.
    fn read_windows(
        &self,
        mut windows: VecDeque<Range<usize>>,
        end: &mut usize,
        stages: &Stages<'_>,
        fetcher: &Fetcher<'_>,
        outlet: &BatchOutlet<'_>,
    ) -> Result<()> {
        let Self { file, filter, .. } = self;
        let (part, limit) = (fetcher.part, file.reader.sink.row_limit());
        let next_rows = |windows: &mut VecDeque<_>| {
            let window = windows.pop_front().filter(|_| !stages.is_done())?;
            Some(live_rows(file, part.positions().start, window))
        };

        let has_backlog = self.backlog.as_ref().is_some_and(|backlog| !backlog.is_empty());
        if (filter.is_true() && limit.is_none()) || has_backlog {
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
            let is_worth_sharing = windows.len() >= MIN_WINDOWS_TO_SHARE && limit.is_none();
            if is_worth_sharing && outlet.has_idle_core() && fetcher.has_all_bytes() {
                let later = windows.split_off(windows.len() / 2);
                *end = later[0].start;
                let backlog = self.backlog.as_ref().map(|_| Backlog::default());
                outlet
                    .hand_over(Self { windows: Some(later), backlog, ..self.clone() }.into_job_on(part.reopener()))?;
            }
            stages.sift(rows, &mut |rows| stages.project(&rows))?;
        }
        Ok(())
    }
}

fn into_windows(stretches: impl IntoIterator<Item = Range<usize>>, filter: &Expr) -> VecDeque<Range<usize>> {
    let len = (WINDOW_WORK / filter.size()).clamp(MIN_WINDOW_ROWS, WINDOW_ROWS);
    let windows = |rows: Range<usize>| rows.clone().step_by(len).map(move |start| start..rows.end.min(start + len));
    stretches.into_iter().flat_map(windows).collect()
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
