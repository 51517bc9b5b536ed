//! The jobs that take a plan's tasks to their parts.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::RecordBatch;
use foldhash::HashMap;
use icesift_error::Result;
use icesift_storage::bytes_to_open;

use super::context::{BatchOutlet, Reader, send_answered};
use super::data_file::DataFile;
use super::deletes::{DeleteRegistry, TaskDeletes};
use super::neighbours::Neighbours;
use super::part::Reading;
use super::runs::SharedParts;
use crate::planner::ScanPlanner;
use crate::progress::Unfinished;
use crate::scheduler::{Job, Reservation, Resources};
use crate::source::{Planned, Step};

/// The jobs that finish the plan and read its tasks, in plan order.
pub(super) fn in_plan_order(reader: Arc<Reader>, plan: &ScanPlanner) -> Result<Vec<Job<RecordBatch>>> {
    // Only when all of a delete file's tasks are known can it be dropped after the last of them. A scan with a limit
    // would rather keep it than plan files that it may never read.
    if plan.has_shared_deletes() && reader.sink.row_limit().is_none() {
        let tasks = plan.gather(plan.steps(), Step::into_planned)?;
        return Ok(vec![Job::new(move |outlet| file_jobs(&reader, tasks, &DeleteRegistry::closed(), outlet))]);
    }
    let shared = plan.has_shared_deletes().then(DeleteRegistry::open);
    let read = move |taken: Step, step, outlet: &BatchOutlet<'_>| {
        let tasks = taken.into_planned(step);
        file_jobs(&reader, tasks, shared.as_ref().unwrap_or(&DeleteRegistry::closed()), outlet)
    };
    Ok(plan.jobs(plan.steps(), Arc::new(read)))
}

/// A job for each task that its facts don't settle.
pub(super) fn file_jobs(
    reader: &Arc<Reader>,
    tasks: Vec<Planned>,
    registry: &DeleteRegistry,
    outlet: &BatchOutlet<'_>,
) -> Result<Vec<Job<RecordBatch>>> {
    let mut runs = HashMap::<u32, Arc<SharedParts>>::default();
    let mut job = |planned: Planned| {
        let shared = planned.task.subset().run_of.map(|number| runs.entry(number).or_default().clone());
        let (reader, deletes, unfinished) =
            (reader.clone(), registry.claim(&planned.task), reader.run.progress.add_file());
        let bytes = bytes_to_open(Some(planned.task.size)) as usize;
        Job::opening(bytes, move |outlet, memory| {
            part_jobs(reader, planned, deletes, shared, (memory, unfinished), outlet)
        })
    };
    let (mut jobs, mut answered) = (Vec::new(), 0_u64);
    for planned in tasks {
        if !reader.indexes.is_empty() {
            outlet.take_core()?;
        }
        match reader.settle_file(&planned.task)? {
            Some(rows) => answered = answered.saturating_add(rows),
            None if reader.indexes_rule_out(&planned.task) => {}
            None => jobs.push(job(planned)),
        }
    }
    send_answered(answered, outlet).map(|()| jobs)
}

fn part_jobs(
    reader: Arc<Reader>,
    planned: Planned,
    deletes: TaskDeletes,
    shared: Option<Arc<SharedParts>>,
    while_open: (Reservation, Unfinished),
    outlet: &BatchOutlet<'_>,
) -> Result<Vec<Job<RecordBatch>>> {
    // The files before this one may have told the sink enough by now.
    if !reader.guidance.sort_keys.is_empty()
        && let Some(rows) = reader.settle_file(&planned.task)?
    {
        return send_answered(rows, outlet).map(|()| Vec::new());
    }
    let mut file = DataFile::open(reader, planned, outlet)?;
    file.while_open = Some(while_open);
    let parts = file.best_first(file.candidate_parts()?)?;
    if !parts.is_empty() {
        file.load_deletes(&deletes, outlet)?;
    }
    let file = Arc::new(file);
    if let Some(shared) = shared {
        return parts.into_iter().map(|part| shared.job(&file, part)).collect();
    }
    let neighbours = Neighbours::of(&file, &parts)?;
    Ok(zip(parts, neighbours)
        .map(|(part, neighbours)| Reading::new(file.clone(), part, neighbours).into_job())
        .collect())
}
