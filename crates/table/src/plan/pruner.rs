//! Takes the entries of one manifest down through their partitions and their metrics.

use std::mem;
use std::sync::Arc;

use icesift_error::{Result, ensure};
use icesift_expr::{Both, Column, Expr, Facts, May, residual};

use super::cache::ResidualCacheHandle;
use super::doubts::PartitionDoubts;
use super::evaluator::Evaluator;
use super::planner::{ExplainedTerm, Planner};
use super::{FileTask, PlanCounters, RecordedFacts, TermCounters};
use crate::manifest::{Entry, EntryContent, FileFacts, Metrics};
use crate::{DeleteFile, DeleteIndex, DeleteKind, Partition};

/// All that changes while a manifest is planned. It belongs to one thread.
pub(super) struct Pruner<'a> {
    planner: &'a Planner,
    evaluator: &'a Evaluator,
    doubts: PartitionDoubts,
    lookup: ResidualCacheHandle<'a>,
    metrics: Metrics<'a>,
    latest_partition: Option<Partition>,
    latest_residual: Option<Expr>,
    counters: PlanCounters,
}

impl<'a> Pruner<'a> {
    pub fn new(planner: &'a Planner, evaluator: &'a Evaluator, doubts: PartitionDoubts) -> Self {
        Self {
            planner,
            evaluator,
            doubts,
            lookup: planner.cache.lookup(),
            metrics: Metrics::new(&planner.metric_columns),
            latest_partition: None,
            latest_residual: None,
            counters: PlanCounters { terms: vec![TermCounters::default(); planner.terms.len()], ..Default::default() },
        }
    }

    pub fn finish(self) -> PlanCounters {
        self.lookup.finish(self.counters)
    }

    pub fn task(&mut self, entry: &Entry<'_>, deletes: &DeleteIndex) -> Result<Option<FileTask>> {
        ensure!(entry.content == EntryContent::Data, Corrupt, "it is listed as holding data, but holds a delete file");
        self.counters.files.add(0, 1);
        self.counters.rows.add(0, entry.record_count());
        self.counters.bytes.add(0, entry.size());
        let Some((residual, before_metrics)) = self.residual(entry)? else { return Ok(None) };

        let (path, partition) = (entry.path()?, entry.partition(&mut self.latest_partition)?);
        self.counters.files.add(1, 0);
        self.counters.rows.add(entry.record_count(), 0);
        self.counters.bytes.add(entry.size(), 0);
        Ok(Some(FileTask {
            path: path.into(),
            format: entry.format()?,
            record_count: entry.record_count(),
            is_record_count_doubted: entry.rows().is_none(),
            size: entry.size(),
            residual: self.share(residual),
            facts: self.facts_to_keep(entry, before_metrics.as_ref())?,
            before_metrics,
            sequence_number: entry.sequence_number,
            added_by: entry.added_by,
            first_row_id: entry.first_row_id,
            encrypted: entry.is_encrypted(),
            deletes: deletes.find(path, &partition, entry.sequence_number)?,
            partition,
            is_partition_doubted: self.doubts.apply_to_entry(self.evaluator, entry),
            subset: None,
        }))
    }

    pub fn delete_file(&mut self, entry: &Entry<'_>) -> Result<Option<DeleteFile>> {
        self.counters.delete_files.add(0, 1);
        let left = self.partition_residual(entry);
        if left.is_false() {
            return Ok(None);
        }
        let kind = DeleteKind::of(entry)?;
        if let DeleteKind::Equality { key_ids } = &kind
            && let Some(facts) = self.metrics.read(entry)?
            && residual(&left, &EqualityKeyFacts { key_ids, facts }).is_false()
        {
            return Ok(None);
        }
        self.counters.delete_files.add(1, 0);
        Ok(Some(DeleteFile {
            path: entry.path()?.into(),
            format: entry.format()?,
            kind,
            partition: entry.partition(&mut self.latest_partition)?,
            sequence_number: entry.sequence_number,
            added_by: entry.added_by,
            record_count: entry.record_count(),
            size: entry.size(),
            encrypted: entry.is_encrypted(),
        }))
    }

    #[inline(always)]
    fn partition_residual(&mut self, entry: &Entry<'_>) -> Expr {
        if self.doubts.apply_to_entry(self.evaluator, entry) {
            return self.evaluator.filter.clone();
        }
        self.lookup.residual(self.evaluator, |position| entry.partition_value(position))
    }

    /// What is left of the filter for a data file, unless that is false, and [`FileTask::before_metrics`].
    fn residual(&mut self, entry: &Entry<'_>) -> Result<Option<(Expr, Option<Expr>)>> {
        let value_at = |position| entry.partition_value(position);
        let mut left = self.partition_residual(entry);
        let terms = self.planner.terms.iter().zip(&mut self.counters.terms);
        if left.is_false() {
            self.counters.files_cut_by_partition += 1;
            for (term, counters) in terms {
                let is_cut = residual(&term.expr, &self.evaluator.partition_facts(value_at)).is_false();
                counters.files_cut_by_partition += u64::from(is_cut);
            }
            return Ok(None);
        }
        let facts = if left.is_true() { None } else { self.metrics.read(entry)? };
        let smaller = facts.as_ref().map(|facts| residual(&left, facts)).filter(|smaller| !smaller.ptr_eq(&left));
        let before_metrics = smaller.map(|smaller| mem::replace(&mut left, smaller));
        let is_cut = left.is_false() || entry.rows() == Some(0);
        self.counters.files_cut_by_metrics += u64::from(is_cut);
        for (ExplainedTerm { expr, columns }, counters) in terms {
            let in_partition = residual(expr, &self.evaluator.partition_facts(value_at));
            let in_file = facts.as_ref().map_or(in_partition.clone(), |facts| residual(&in_partition, facts));
            if is_cut {
                counters.files_cut_by_metrics += u64::from(in_file.is_false());
            } else if in_file.is_true() || facts.as_ref().is_some_and(|it| residual(&in_file, &Ordinary(it)).is_true())
            {
                counters.files_matched += 1;
            } else if facts.as_ref().is_some_and(|facts| columns.iter().all(|column| facts.has_bounds(column.id))) {
                counters.files_with_bounds += 1;
            }
        }
        Ok((!is_cut).then_some((left, before_metrics)))
    }

    fn facts_to_keep(
        &mut self,
        entry: &Entry<'_>,
        before_metrics: Option<&Expr>,
    ) -> Result<Option<Arc<RecordedFacts>>> {
        let (filter, columns) = (before_metrics.filter(|_| self.planner.keeps_metrics), &self.planner.fact_columns);
        if filter.is_none() && columns.is_empty() {
            return Ok(None);
        }
        let is_believed = !columns.is_empty() && !self.doubts.apply_to_entry(self.evaluator, entry);
        let partition = is_believed.then(|| self.evaluator.partition_facts(|at| entry.partition_value(at)));
        let (partition, metrics) = (partition.unwrap_or_default(), self.metrics.read(entry)?);
        let metrics = metrics.as_ref().map_or(&() as &dyn Facts, |metrics| metrics);
        Ok(Some(Arc::new(RecordedFacts::of(&Both(&partition, metrics), filter, columns))))
    }

    /// The one copy of this residual that all tasks hold.
    fn share(&mut self, residual: Expr) -> Expr {
        if let Some(same) = self.latest_residual.as_ref().filter(|latest| **latest == residual) {
            return same.clone();
        }
        let mut residuals = self.planner.residuals.lock();
        let shared = residuals.get(&residual).cloned().unwrap_or_else(|| {
            residuals.insert(residual.clone());
            residual
        });
        self.latest_residual.insert(shared).clone()
    }
}

/// An equality delete removes rows whatever they hold in other columns than its keys.
struct EqualityKeyFacts<'a> {
    key_ids: &'a [i32],
    facts: FileFacts<'a>,
}

impl Facts for EqualityKeyFacts<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.key_ids.contains(&column.id).then(|| self.facts.may(column))?
    }
}

/// A file's values apart from null and NaN, which no sort order would keep out of it.
struct Ordinary<'a>(&'a FileFacts<'a>);

impl Facts for Ordinary<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.0.may(column).map(|may| May { null: false, nan: false, ..may })
    }
}
