//! A task's file, open and ready for its parts to be read.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use icesift_error::{Context, Result, warning};
use icesift_expr::{Column, Expr, Facts, May, ranks, residual};
use icesift_format::{File, FilePart};
use icesift_table::{FileTask, position_range};
use roaring::RoaringTreemap;

use super::context::{Reader, by_rank};
use super::deletes::{DeletedKeys, KeyColumns, Loaded, TaskDeletes};
use super::inherited::with_inherited;
use super::positions::covering_runs;
use crate::footers::check_not_encrypted;
use crate::progress::Unfinished;
use crate::run::Run;
use crate::scheduler::{Reservation, Resources, without_panic};
use crate::source::Planned;

pub(crate) struct DataFile {
    pub reader: Arc<Reader>,
    /// Without its footer.
    pub planned: Planned,
    pub contents: Arc<dyn File>,
    pub filter: Expr,
    /// The filter before any statistics cut it, and its columns. It takes over where they turn out to be wrong.
    pub whole_filter: Expr,
    pub whole_filter_columns: Vec<Column>,
    pub projection: Expr,
    /// A struct of the key columns, for each group of equality deletes.
    pub keys: Vec<Expr>,
    pub(super) deleted_keys: Vec<Arc<Loaded<DeletedKeys>>>,
    /// With those that the task is not for.
    pub deleted_positions: RoaringTreemap,
    /// The runs of rows that the task's positions leave, or else the indexes in the cache folder, if there are any.
    candidate_rows: Option<Vec<Range<u64>>>,
    /// The memory for what came with the footer, and the file's part in the scan's progress.
    pub while_open: Option<(Reservation, Unfinished)>,
}

/// A part that its facts don't rule out.
#[derive(Clone)]
pub(super) struct Candidate {
    pub index: usize,
    pub filter: Expr,
    /// Whether they show that every row passes the filter.
    pub all_match: bool,
}

impl DataFile {
    pub fn open(reader: Arc<Reader>, planned: Planned, resources: &dyn Resources) -> Result<Self> {
        let (run, projection) = (&reader.run, reader.sink.columns_of(&planned));
        let known_footer = reader.sink.footer_of(&planned);
        let Planned { mut task, footer, order } = planned;
        check_not_encrypted(&task.path, task.encrypted)?;
        let footer = footer.or(known_footer).map_or_else(|| run.read_footer_of(&task, resources), Ok)?;
        let rows = run.checked_rows(&task, &*footer)?;
        task.record_count = rows;
        run.tally.files_opened.add(1);

        let key = (!reader.indexes.is_empty()).then(|| run.file_key(&task, &*footer)).flatten();
        let indexed_rows = || key.map(|key| reader.indexes.candidate_rows(key, rows, &task.residual).collect());
        let candidate_rows = task.subset().positions.as_deref().map(covering_runs).or_else(indexed_rows);
        let mut columns = KeyColumns::new(&reader);
        let keys =
            task.deletes.equality_groups().iter().map(|group| columns.pack(&group.key_ids)).collect::<Result<_>>()?;
        let contents = reader.bind(&columns.fields, footer, &task.path, &task.partition)?;
        let in_file = |expr: &Expr| if reader.uses_inherited { with_inherited(expr, &task) } else { expr.clone() };
        let (filter, projection) = (in_file(&task.residual), in_file(projection));
        let whole_filter = task.before_metrics.as_ref().map_or(filter.clone(), in_file);
        Ok(Self {
            reader,
            planned: Planned { task, footer: None, order },
            contents,
            filter,
            whole_filter_columns: whole_filter.columns(),
            whole_filter,
            projection,
            keys,
            deleted_keys: Vec::new(),
            deleted_positions: RoaringTreemap::new(),
            candidate_rows,
            while_open: None,
        })
    }

    pub fn run(&self) -> &Run {
        &self.reader.run
    }

    pub fn task(&self) -> &FileTask {
        &self.planned.task
    }

    pub fn part(&self, index: usize) -> Box<dyn FilePart> {
        self.contents.clone().part(index)
    }

    pub(super) fn candidate_parts(&self) -> Result<Vec<Candidate>> {
        let (parts, tally) = (self.contents.parts(), &self.run().tally);
        tally.row_groups.add(parts.len());
        tally.rows_in_row_groups.add(self.task().record_count as usize);
        let find = || {
            let mut candidates = Vec::new();
            let is_wanted =
                |rows: &Range<u64>| self.task().includes(rows) && self.candidate_rows(rows.clone()).next().is_some();
            for (index, _) in parts.iter().enumerate().filter(|(_, rows)| !rows.is_empty() && is_wanted(rows)) {
                let facts = self.part(index).facts(&self.whole_filter)?;
                let filter = self.filter_under(&*facts);
                let left = residual(filter, &*facts);
                if !left.is_false() {
                    candidates.push(Candidate { index, filter: filter.clone(), all_match: left.is_true() });
                }
            }
            Ok(candidates)
        };
        tally.indexes.time(|| self.naming_file(find))
    }

    /// The stretches of these positions that neither the task nor an index in the cache folder rules out.
    pub(super) fn candidate_rows(&self, positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let runs = self.candidate_rows.as_deref().unwrap_or(slice::from_ref(&(0..u64::MAX)));
        let runs = runs[runs.partition_point(|run| run.end <= positions.start)..].iter();
        let met = runs.take_while(move |run| run.start < positions.end);
        met.map(move |run| run.start.max(positions.start)..run.end.min(positions.end))
    }

    /// These parts, in the order in which the sink wants them.
    pub(super) fn best_first(&self, parts: Vec<Candidate>) -> Result<Vec<Candidate>> {
        let sort_keys = &self.reader.guidance.sort_keys;
        if sort_keys.is_empty() {
            return Ok(parts);
        }
        let facts = || parts.iter().map(|it| self.sink_facts(&*self.part(it.index))).collect::<Result<Vec<_>>>();
        let ranks = ranks(sort_keys, self.naming_file(facts)?.iter());
        Ok(by_rank(parts, ranks).collect())
    }

    /// What is known of the columns that the sink goes by.
    pub fn sink_facts(&self, part: &dyn FilePart) -> Result<impl Facts + use<'_>> {
        Ok(WithNanCounts { own: part.facts(&self.reader.fact_columns)?, task: self.task() })
    }

    /// The filter for the rows that the sink still has a use for.
    pub fn wanted_rows(&self, facts: &dyn Facts) -> Expr {
        let wanted = self.reader.sink.wanted_rows(facts);
        if self.reader.uses_inherited { with_inherited(&wanted, self.task()) } else { wanted }
    }

    /// How many of these rows are not deleted, unless only their keys can tell.
    pub fn live_rows(&self, positions: Range<u64>) -> Option<u64> {
        let deleted_before = |end: u64| end.checked_sub(1).map_or(0, |last| self.deleted_positions.rank(last));
        let deleted = deleted_before(positions.end) - deleted_before(positions.start);
        self.keys.is_empty().then_some(positions.end - positions.start - deleted)
    }

    /// What the manifest's metrics cut from the filter stays cut only where the file's own statistics bear them out.
    /// The gain is in what those lack, a count of NaNs.
    fn filter_under(&self, facts: &dyn Facts) -> &Expr {
        let [whole, cut] = [&self.whole_filter, &self.filter];
        if whole.ptr_eq(cut) || residual(whole, &WithoutNan(facts)) == residual(cut, &WithoutNan(facts)) {
            return cut;
        }
        if residual(whole, facts).is_false() && !residual(cut, facts).is_false() {
            let path = self.run().storage.describe(&self.task().path);
            self.run().warnings.add(warning!(
                "the statistics in {path} contradict its manifest's and were used instead; a file that was skipped or \
                 counted for its manifest's statistics was not checked"
            ));
        }
        whole
    }

    /// Runs a step of reading, whose panics become errors too.
    pub fn naming_file<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        without_panic(step).context(|| format!("data file {}", self.run().storage.describe(&self.task().path)))
    }

    pub(super) fn load_deletes(&mut self, deletes: &TaskDeletes, resources: &dyn Resources) -> Result<()> {
        self.reader.run.tally.deletes.time(|| {
            self.deleted_positions = deletes.positions(&self.reader.run, &self.planned.task, resources)?;
            if let Some(wanted) = &self.planned.task.subset().positions {
                self.deleted_positions |= position_range(0..self.planned.task.record_count) - &**wanted;
            }
            self.deleted_keys = deletes.keys(&self.reader, resources)?;
            Ok(())
        })
    }
}

/// A file's own statistics, with what only its manifest is likely to know: that there is no NaN.
struct WithNanCounts<'a> {
    own: Box<dyn Facts>,
    task: &'a FileTask,
}

impl Facts for WithNanCounts<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.own.may(column).map(|may| May { nan: may.nan && self.task.may(column).is_none_or(|it| it.nan), ..may })
    }
}

struct WithoutNan<'a>(&'a dyn Facts);

impl Facts for WithoutNan<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.0.may(column).map(|may| May { nan: false, ..may })
    }
}
