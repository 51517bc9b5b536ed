//! The first rows of a scan in an order: one run finds them by their keys, and a second reads only them.

use std::iter::repeat;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::interleave_record_batch;
use icesift_error::{Result, error};
use icesift_expr::{Column, Expr, Scalar};
use icesift_format::Footer;
use icesift_table::{Deletes, FileTask};

use crate::bound_scan::BoundScan;
use crate::run::Run;
use crate::scheduler::Job;
use crate::sink::{ColumnGroups, RowAddress, Sink, Top};
use crate::stream::{Consumer, Stream};

const BATCH_ROWS: usize = 8192;
/// Columns differ much in size, so it takes several jobs for each thread to even them out.
const JOBS_PER_THREAD: usize = 8;

pub(crate) fn first_rows(scan: &Arc<BoundScan>, run: &Arc<Run>, limit: u64) -> Result<Vec<RecordBatch>> {
    // A winner may turn out to have a null that the statistics denied, and so not to match. The search is then repeated
    // with the filter's columns, whose nulls it will see.
    let filter_columns = scan.filter.columns();
    for also_read in [&[][..], &filter_columns] {
        if let Some(batches) = search(scan, run, limit, also_read)? {
            return Ok(batches);
        }
    }
    Err(error!(Corrupt, "a data file changed while it was being read"))
}

/// `None` if the second run did not give all of the winners.
fn search(scan: &Arc<BoundScan>, run: &Arc<Run>, limit: u64, also_read: &[Column]) -> Result<Option<Vec<RecordBatch>>> {
    let top = Arc::new(Top::new(&scan.order, also_read, limit, run.memory_budget())?);
    Stream::fold(scan, run.clone(), top.clone())?;
    run.tally.tightened.get_or_init(|| top.wanted_rows(&()));
    let (winners, tasks) = top.finish();
    let (in_plan_order, sources) = sorted_with_places(winners);

    let by_file = in_plan_order.chunk_by(|a, b| a.0 == b.0);
    let files: Vec<_> = by_file.map(|winners| (&tasks[&winners[0].0], only_rows(winners))).collect();
    drop(in_plan_order);
    let mut sink = ColumnGroups::new(&scan.projection, column_groups(scan, files.len()));
    if sink.groups.len() > 1 {
        sink.footers = run.gather(files.iter().map(|(task, _)| footer_job(run, task)).collect())?;
    }
    let sink = Arc::new(sink);
    let plan = files
        .iter()
        .flat_map(|(task, rows)| sink.in_plan_order().map(|group| task_for(rows.clone(), task, &group.expr)));
    let only_winners = Arc::new(scan.with_plan(plan.collect()));
    let stream = Stream::new(&only_winners, run.clone(), sink.clone(), Consumer::Streams);
    let batches = run.tally.revisiting(|| collect_within_budget(stream, &top))?;

    let mut sorted = vec![Vec::new(); sources.len().div_ceil(BATCH_ROWS)];
    for group in &sink.groups {
        let batches: Vec<_> = batches.iter().filter(|batch| Arc::ptr_eq(batch.schema_ref(), &group.schema)).collect();
        let rows = batches.iter().enumerate().flat_map(|(index, batch)| repeat(index).zip(0..batch.num_rows()));
        let rows: Vec<_> = rows.collect();
        if rows.len() != sources.len() {
            return Ok(None);
        }
        for (columns, sources) in sorted.iter_mut().zip(sources.chunks(BATCH_ROWS)) {
            let places: Vec<_> = sources.iter().map(|source| rows[*source]).collect();
            columns.extend_from_slice(interleave_record_batch(&batches, &places)?.columns());
        }
    }
    let batch = |columns| Ok(RecordBatch::try_new(scan.projection.schema.clone(), columns)?);
    sorted.into_iter().map(batch).collect::<Result<_>>().map(Some)
}

/// The addresses in plan order, and where each winner stands among them.
fn sorted_with_places(winners: Vec<RowAddress>) -> (Vec<RowAddress>, Vec<usize>) {
    let mut sorted: Vec<_> = winners.into_iter().zip(0..).collect();
    sorted.sort_unstable();
    let mut places = vec![0; sorted.len()];
    sorted.iter().enumerate().for_each(|(place, (_, rank))| places[*rank] = place);
    (sorted.into_iter().map(|(address, _)| address).collect(), places)
}

fn collect_within_budget(stream: Stream, top: &Top) -> Result<Vec<RecordBatch>> {
    let (mut batches, mut bytes) = (Vec::new(), 0);
    for batch in stream {
        let batch = batch?;
        bytes += batch.get_array_memory_size();
        top.check_fits(bytes)?;
        batches.push(batch);
    }
    Ok(batches)
}

/// The winners are often all in one row group, whose columns the threads can share. From a store that would take more
/// requests than it saves time.
fn column_groups(scan: &BoundScan, files: usize) -> usize {
    match scan.settings.capacity.threads {
        threads @ 2.. if !scan.source.is_remote() => JOBS_PER_THREAD * threads / files.max(1),
        _ => 1,
    }
}

fn footer_job(run: &Arc<Run>, task: &FileTask) -> Job<Vec<Arc<dyn Footer>>> {
    let (run, task) = (run.clone(), task.clone());
    Job::sending(move |resources| Ok(vec![run.read_footer_of(&task, resources)?]))
}

/// The filter for these rows of one file.
fn only_rows(winners: &[RowAddress]) -> Expr {
    Expr::row_index().is_among(winners.iter().map(|(_, position)| Scalar::Int((*position).into())))
}

/// The task that reads the winners that `residual` names. They are live, so it needs no deletes.
fn task_for(residual: Expr, task: &FileTask, projection: &Expr) -> FileTask {
    // The filter's columns can disprove statistics only if they are returned.
    let whole_filter = task.before_metrics.as_ref().unwrap_or(&task.residual);
    let returned = projection.columns();
    let is_returned = |column: &Column| returned.iter().any(|outer| column.path.starts_with(&outer.path));
    let can_disprove = whole_filter.columns().iter().any(is_returned);
    let before_metrics = can_disprove.then(|| residual.narrowed_by(whole_filter.clone()));
    FileTask { residual, before_metrics, deletes: Deletes::default(), ..task.clone() }
}
