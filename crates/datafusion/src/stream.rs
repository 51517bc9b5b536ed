//! Runs one partition.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::{DynamicFilterTracking, PhysicalExpr, conjunction};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures_util::{TryStreamExt, stream};
use icesift::engine::{self, Counters, Engine};
use icesift::{Batches, Predicate, ScanPlan};

use crate::blocking::{external, unblocked};
use crate::filter::translate;

/// What a running scan can learn of its query.
struct Query {
    dynamic_filter: Arc<dyn PhysicalExpr>,
    schema: SchemaRef,
    /// `None` until the scan first asks.
    tracking: Mutex<Option<DynamicFilterTracking>>,
    is_over: AtomicBool,
}

/// Lives as long as the stream does. Its batches are apart from it, since a blocked thread may have those for longer.
struct Reading {
    query: Arc<Query>,
    counters: Counters,
    metrics: Vec<Count>,
}

/// The scan starts when the stream is first polled, which a join does only once it knows its keys.
pub(crate) fn read(
    part: &ScanPlan,
    schema: SchemaRef,
    dynamic_filters: &[Arc<dyn PhysicalExpr>],
    batch_rows: usize,
    metrics: &ExecutionPlanMetricsSet,
    partition: usize,
) -> SendableRecordBatchStream {
    let (dynamic_filter, baseline) = (conjunction(dynamic_filters.to_vec()), BaselineMetrics::new(metrics, partition));
    let query =
        Arc::new(Query { dynamic_filter, schema: schema.clone(), tracking: None.into(), is_over: false.into() });
    let (batches, counters) = engine::batches(part, query.clone());
    let metrics = counters.values().map(|(name, _)| MetricBuilder::new(metrics).counter(name, partition)).into();

    let batches = stream::try_unfold((Reading { query, counters, metrics }, batches), next_batch)
        .map_ok(move |batch| stream::iter(slices(batch, batch_rows).map(Ok)))
        .try_flatten()
        .map_ok(move |batch| batch.record_output(&baseline));
    Box::pin(RecordBatchStreamAdapter::new(schema, batches))
}

async fn next_batch((reading, mut batches): (Reading, Batches)) -> Result<Option<(RecordBatch, (Reading, Batches))>> {
    let (batch, batches) = unblocked(move || (batches.next(), batches)).await?;
    reading.update_metrics();
    let Some(batch) = batch.transpose().map_err(external)? else { return Ok(None) };
    Ok(Some((conformed(&batch, &reading.query.schema)?, (reading, batches))))
}

/// The scan gives plain strings, and gives a column that is asked for twice only once.
fn conformed(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = schema.fields().iter().map(|field| cast(&batch[field.name()], field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
}

/// A batch without columns may stand for billions of rows, so these are made only as they are needed.
fn slices(batch: RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    (0..batch.num_rows()).step_by(rows).map(move |start| batch.slice(start, rows.min(batch.num_rows() - start)))
}

impl Reading {
    fn update_metrics(&self) {
        for (metric, (_, value)) in self.metrics.iter().zip(self.counters.values()) {
            metric.add((value as usize).saturating_sub(metric.value()));
        }
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        self.update_metrics();
        self.query.is_over.store(true, Relaxed);
    }
}

impl Engine for Query {
    fn wanted_rows(&self) -> Option<Predicate> {
        let mut tracking = self.tracking.lock().unwrap_or_else(PoisonError::into_inner);
        let has_changed = tracking.as_mut().is_none_or(|it| it.watcher().is_some_and(|watcher| watcher.changed()));
        tracking.get_or_insert_with(|| DynamicFilterTracking::classify(&self.dynamic_filter));
        has_changed.then(|| translate(&*self.dynamic_filter, &self.schema).predicate)
    }

    fn should_stop(&self) -> bool {
        self.is_over.load(Relaxed)
    }
}
