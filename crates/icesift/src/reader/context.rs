//! What all the tasks of one run are read with.

use std::sync::Arc;

use arrow::array::RecordBatch;
use icesift_error::Result;
use icesift_expr::{Expr, Facts, Field, residual};
use icesift_format::{File, Footer};
use icesift_table::{FileTask, Partition};

use super::inherited::is_inherited;
use crate::bound_scan::BoundScan;
use crate::columns::{unnamed_struct, without_columns};
use crate::indexes::Indexes;
use crate::run::Run;
use crate::scheduler::Outlet;
use crate::sink::{Guidance, Sink};
use crate::source::Source;
use crate::tally::Level;

/// Enough rows to spread a window's fixed costs, and few enough for their codes and masks to stay in cache.
pub(super) const WINDOW_ROWS: usize = 64 << 10;

pub(super) type BatchOutlet<'a> = Outlet<'a, RecordBatch>;

pub(crate) struct Reader {
    pub run: Arc<Run>,
    pub sink: Arc<dyn Sink>,
    pub guidance: Guidance,
    /// A struct of the guidance's fact columns.
    pub(super) fact_columns: Expr,
    pub(super) source: Arc<dyn Source>,
    pub(super) fields: Arc<[Field]>,
    pub(super) filter: Expr,
    pub indexes: Indexes,
    /// Whether the filter or the sink needs a column that rows inherit from their task.
    pub(super) uses_inherited: bool,
}

impl Reader {
    pub fn new(scan: &BoundScan, run: Arc<Run>, sink: Arc<dyn Sink>) -> Arc<Self> {
        let uses_inherited = [&scan.filter, sink.columns()].map(Expr::columns).iter().flatten().any(is_inherited);
        let mut guidance = sink.guidance();
        // A file's facts are about what it stores.
        guidance.fact_columns.retain(|column| !is_inherited(column));
        let fact_columns = unnamed_struct(guidance.fact_columns.iter().cloned().map(Expr::column));
        let (source, fields) = (scan.source.clone(), scan.fields.clone());
        let (filter, indexes) = (scan.filter.clone(), Indexes::new(&*source, &scan.filter));
        Arc::new(Self { run, sink, guidance, fact_columns, source, fields, filter, indexes, uses_inherited })
    }

    /// Deals with a subtree by its facts, if that is enough, and gives how many of its rows the sink took in.
    /// `matching_rows` is their number, if it is known without reading them.
    pub fn settle(&self, level: Level, facts: &dyn Facts, matching_rows: Option<u64>) -> Result<Option<u64>> {
        let tally = &self.run.tally;
        if self.guidance.tightens && residual(&self.sink.wanted_rows(facts), facts).is_false() {
            tally.skipped.at(level).add(1);
            return Ok(Some(0));
        }
        match matching_rows {
            Some(rows @ 1..) if self.sink.answer(facts, rows)? => {
                tally.answered.at(level).add(1);
                tally.rows_answered.add(rows as usize);
                Ok(Some(rows))
            }
            _ => Ok(None),
        }
    }

    /// The same for a file, by what its manifest says.
    pub fn settle_file(&self, task: &FileTask) -> Result<Option<u64>> {
        self.settle(Level::File, task, task.known_rows())
    }

    /// Whether the indexes show, without opening it, that a file has no matching row.
    pub(super) fn indexes_rule_out(&self, task: &FileTask) -> bool {
        let can_tell = !task.is_record_count_doubted && !task.residual.is_true() && !self.indexes.is_empty();
        let key = can_tell.then(|| self.run.storage.recorded_key(task.id())).flatten();
        key.is_some_and(|key| self.indexes.candidate_rows(key, task.record_count, &task.residual).next().is_none())
    }

    /// A data or delete file, matched to these fields.
    pub(super) fn bind(
        &self,
        fields: &[Field],
        footer: Arc<dyn Footer>,
        path: &str,
        partition: &Partition,
    ) -> Result<Arc<dyn File>> {
        let columns = self.source.match_columns(fields, &*footer, path, partition)?;
        Ok(footer.bind(columns, self.run.tally.pages.clone()))
    }
}

/// Tells the caller of rows that the sink took in from their facts.
pub(super) fn send_answered(rows: u64, outlet: &BatchOutlet<'_>) -> Result<()> {
    if rows > 0 { outlet.send(without_columns(rows)?) } else { Ok(()) }
}

/// Those of one rank keep their order.
pub(super) fn by_rank<T>(subtrees: Vec<T>, ranks: Vec<usize>) -> impl Iterator<Item = T> {
    let mut ranked: Vec<_> = ranks.into_iter().zip(subtrees).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, subtree)| subtree)
}
