//! Plans files that no manifest lists, such as those in `key=value` folders.

use std::sync::Arc;

use foldhash::HashSet;
use icesift_expr::{Column, Expr, Field, Scalar, residual};

use super::cache::ResidualCache;
use super::evaluator::Evaluator;
use super::{FileTask, Funnel, PlanCounters, PlanOptions, RecordedFacts, TermCounters};
use crate::{Deletes, FileFormat, Partition, PartitionField, PartitionSpec, PartitionType, Transform};

/// Prunes plain files that are partitioned by the identity of `keys`. Their sizes and row counts are left at zero.
pub fn plan_listed_files(
    files: &[(Arc<str>, Arc<[Scalar]>)],
    keys: &[Field],
    filter: Expr,
    options: PlanOptions,
) -> (Vec<FileTask>, PlanCounters) {
    let evaluator = evaluator_for(keys, filter, &options.fact_columns);
    let cache = ResidualCache::new(options.residual_cache_size);
    let mut lookup = cache.lookup();
    let tasks = files.iter().filter_map(|(path, values)| {
        let residual = lookup.residual(&evaluator, |position| values[position].value());
        (!residual.is_false()).then(|| FileTask {
            path: path.clone(),
            format: FileFormat::of_plain_file(path),
            record_count: 0,
            is_record_count_doubted: false,
            size: 0,
            partition: Partition::new(evaluator.partition_type.clone(), values.clone()),
            is_partition_doubted: false,
            residual,
            before_metrics: None,
            facts: (!options.fact_columns.is_empty()).then(|| {
                let facts = evaluator.partition_facts(|position| values[position].value());
                Arc::new(RecordedFacts::of(&facts, None, &options.fact_columns))
            }),
            sequence_number: 0,
            added_by: None,
            first_row_id: None,
            encrypted: false,
            deletes: Deletes::default(),
            subset: None,
        })
    });
    let tasks: Vec<_> = tasks.collect();
    let terms = if options.explain { evaluator.filter.conjuncts() } else { &[] };
    let counters = PlanCounters {
        files: Funnel { kept: tasks.len() as u64, total: files.len() as u64 },
        files_cut_by_partition: (files.len() - tasks.len()) as u64,
        distinct_residuals: tasks.iter().map(|task| &task.residual).collect::<HashSet<_>>().len() as u64,
        terms: count_terms(terms, &evaluator, files),
        ..PlanCounters::default()
    };
    (tasks, lookup.finish(counters))
}

pub(super) fn evaluator_for(keys: &[Field], filter: Expr, fact_columns: &[Column]) -> Evaluator {
    let identity = |key: &Field| PartitionField {
        id: key.id,
        name: key.name().into(),
        source_id: Some(key.id),
        transform: Transform::Identity,
    };
    let spec = PartitionSpec { id: 0, fields: keys.iter().map(identity).collect() };
    Evaluator::new(PartitionType::new(&spec, |id| keys.iter().find(|key| key.id == id)), filter, fact_columns)
}

fn count_terms(terms: &[Expr], evaluator: &Evaluator, files: &[(Arc<str>, Arc<[Scalar]>)]) -> Vec<TermCounters> {
    let mut counters = vec![TermCounters::default(); terms.len()];
    for (_, values) in if terms.is_empty() { &[] } else { files } {
        let facts = evaluator.partition_facts(|position| values[position].value());
        let is_kept = !residual(&evaluator.filter, &facts).is_false();
        for (term, counters) in terms.iter().zip(&mut counters) {
            let left = residual(term, &facts);
            counters.files_cut_by_partition += u64::from(left.is_false());
            counters.files_matched += u64::from(is_kept && left.is_true());
        }
    }
    counters
}
