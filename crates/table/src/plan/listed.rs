//! Plans files that no manifest lists, such as those in `key=value` folders.

use std::sync::Arc;

use foldhash::HashSet;
use icesift_expr::{Expr, Field, Scalar};

use super::cache::ResidualCache;
use super::evaluator::Evaluator;
use super::{FileTask, Funnel, PlanCounters, PlanOptions};
use crate::{Deletes, FileFormat, Partition, PartitionField, PartitionSpec, PartitionType, Transform};

/// Prunes Parquet files that are partitioned by the identity of `keys`. Their sizes and row counts are left at zero.
pub fn plan_listed_files(
    files: &[(Arc<str>, Arc<[Scalar]>)],
    keys: &[Field],
    filter: Expr,
    options: PlanOptions,
) -> (Vec<FileTask>, PlanCounters) {
    let evaluator = evaluator_for(keys, filter);
    let cache = ResidualCache::new(options.residual_cache_size);
    let mut lookup = cache.lookup();
    let tasks = files.iter().filter_map(|(path, values)| {
        let residual = lookup.residual(&evaluator, |position| values[position].value());
        (!residual.is_false()).then(|| FileTask {
            path: path.clone(),
            format: FileFormat::Parquet,
            record_count: 0,
            size: 0,
            partition: Partition::new(evaluator.partition_type.clone(), values.clone()),
            residual,
            sequence_number: 0,
            first_row_id: None,
            encrypted: false,
            deletes: Deletes::default(),
            slice: None,
        })
    });
    let tasks: Vec<_> = tasks.collect();
    let counters = PlanCounters {
        files: Funnel { kept: tasks.len() as u64, total: files.len() as u64 },
        files_cut_by_partition: (files.len() - tasks.len()) as u64,
        partition_types_built: 1,
        distinct_residuals: tasks.iter().map(|task| &task.residual).collect::<HashSet<_>>().len() as u64,
        ..PlanCounters::default()
    };
    (tasks, lookup.finish(counters))
}

pub(super) fn evaluator_for(keys: &[Field], filter: Expr) -> Evaluator {
    let identity = |key: &Field| PartitionField {
        id: key.id,
        name: key.name().into(),
        source_id: Some(key.id),
        transform: Transform::Identity,
    };
    let spec = PartitionSpec { id: 0, fields: keys.iter().map(identity).collect() };
    Evaluator::new(PartitionType::new(&spec, |id| keys.iter().find(|key| key.id == id)), filter)
}
