//! Turns tasks into batches: a job for each file, which leaves one for each of its parts, such as a row group.

mod binding;
mod data_file;
mod fetcher;
mod formats;
mod part;
mod stages;
mod survivors;

use std::sync::Arc;

use arrow::array::RecordBatch;
pub(crate) use binding::FileBinding;
pub(crate) use data_file::DataFile;
pub(crate) use formats::{check_not_encrypted, decode_footer, finish_footer, read_footer};
use icesift_error::Result;
use icesift_storage::bytes_to_open;
pub(crate) use part::WINDOW_ROWS;

use crate::deletes::{DeleteRegistry, TaskDeletes};
use crate::pipeline::{Job, Outlet, Pipeline, Resource};
use crate::planning::{Plan, Planned};
use crate::progress::Unfinished;
use crate::run::Run;

pub(crate) type Batches<'a> = Outlet<'a, RecordBatch>;

pub(crate) fn start(run: &Arc<Run>, read_ahead_bytes: usize) -> Result<Pipeline<RecordBatch>> {
    let plan = Plan::start(run, false)?;
    let (owner, settings) = (run.clone(), &run.scan.settings);
    // Only when all of a delete file's tasks are known can it be dropped after the last of them. A scan with a limit
    // would rather keep it than plan files that it may never read.
    let jobs = if plan.has_shared_deletes() && settings.limit.is_none() {
        let tasks = plan.tasks()?.into_iter().map(|task| Planned { task, footer: None }).collect();
        vec![Job::new(move |outlet| file_jobs(&owner, tasks, &DeleteRegistry::closed(), outlet))]
    } else {
        let shared = plan.has_shared_deletes().then(DeleteRegistry::open);
        plan.jobs(Arc::new(move |tasks, outlet| {
            file_jobs(&owner, tasks, shared.as_ref().unwrap_or(&DeleteRegistry::closed()), outlet)
        }))
    };
    // Rows beyond the limit are as little use as bytes beyond the budget.
    let limit = settings.limit.map_or(f64::INFINITY, |rows| rows as f64);
    let weigh = move |batch: &RecordBatch| {
        (batch.get_array_memory_size() as f64 / read_ahead_bytes as f64).max(batch.num_rows() as f64 / limit)
    };
    let mut width = run.width();
    if settings.limit.is_some() {
        // The first files may well make up the limit, and then all requests for later ones would be wasted.
        width.first_threads = width.cores;
    }
    if read_ahead_bytes == usize::MAX {
        // Batches that are kept anyway leave their half of the budget to what is being fetched.
        width.fetched_bytes = width.fetched_bytes.saturating_mul(2);
    }
    Ok(Pipeline::start(jobs, width, settings.interrupt.clone(), Box::new(weigh)))
}

fn file_jobs(
    run: &Arc<Run>,
    mut tasks: Vec<Planned>,
    registry: &DeleteRegistry,
    outlet: &Batches<'_>,
) -> Result<Vec<Job<RecordBatch>>> {
    if run.projection.schema.fields().is_empty() {
        let whole_files = tasks.extract_if(.., |Planned { task, .. }| {
            task.residual.is_true() && !task.is_record_count_doubted && task.deletes.is_empty() && task.slice.is_none()
        });
        let rows = whole_files.fold(0_u64, |rows, planned| rows.saturating_add(planned.task.record_count));
        if rows > 0 {
            outlet.send(run.projection.batch_of(Vec::new(), rows as usize)?)?;
        }
    }
    let job = |planned: Planned| {
        let (run, deletes, unfinished) = (run.clone(), registry.claim(&planned.task), run.progress.add_file());
        Job::new(move |outlet| part_jobs(run, planned, deletes, unfinished, outlet))
    };
    Ok(tasks.into_iter().map(job).collect())
}

fn part_jobs(
    run: Arc<Run>,
    planned: Planned,
    deletes: TaskDeletes,
    unfinished: Unfinished,
    outlet: &Batches<'_>,
) -> Result<Vec<Job<RecordBatch>>> {
    let room = outlet.claim(Resource::FetchedBytes, bytes_to_open(Some(planned.task.size)) as usize)?;
    let mut file = DataFile::open(run, planned)?;
    file.while_open = Some((room, unfinished));
    let parts = file.candidate_parts()?;
    if !parts.is_empty() {
        file.load_deletes(&deletes, &|| outlet.check_wanted())?;
    }
    let file = Arc::new(file);
    Ok(parts.into_iter().map(|(index, filter)| part::job(file.clone(), index, filter)).collect())
}
