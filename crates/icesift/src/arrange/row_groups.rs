//! Divides tasks by the row groups of their files, which takes reading each footer.

use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{FileTask, Subset, position_range};

use crate::bound_scan::BoundScan;
use crate::footers::check_not_encrypted;
use crate::run::Run;
use crate::scheduler::{Job, Resources};

/// Each task reads the footer again, so a file with very many row groups has them read a few at a time.
const MAX_TASKS_OF_A_FILE: usize = 64;

/// A task that is not `chosen` stays as it is.
pub(super) fn by_row_group(
    scan: &BoundScan,
    run: &Arc<Run>,
    tasks: &[FileTask],
    chosen: fn(&FileTask) -> bool,
) -> Result<Vec<FileTask>> {
    let scan = Arc::new(scan.clone());
    let job = |task: &FileTask| {
        let (scan, run, task) = (scan.clone(), run.clone(), task.clone());
        Job::sending(move |resources| Ok(vec![divide(&scan, &run, task, resources)?]))
    };
    let mut divided = run.gather(tasks.iter().filter(|task| chosen(task)).map(job).collect())?.into_iter();
    let parts = |task| if chosen(task) { divided.next().expect("each was divided") } else { vec![task.clone()] };
    Ok(tasks.iter().flat_map(parts).collect())
}

fn divide(scan: &BoundScan, run: &Run, mut task: FileTask, resources: &dyn Resources) -> Result<Vec<FileTask>> {
    check_not_encrypted(&task.path, task.encrypted)?;
    let footer = run.read_footer_of(&task, resources)?;
    (task.record_count, task.is_record_count_doubted) = (run.checked_rows(&task, &*footer)?, false);
    let columns = scan.source.match_columns(&scan.fields, &*footer, &task.path, &task.partition)?;
    let file = footer.bind(columns, run.tally.pages.clone());
    let groups: Vec<_> = file.parts().iter().filter(|rows| !rows.is_empty() && task.includes(rows)).collect();
    let unsliced = task.clone().with_subset(Subset { slice: None, ..task.subset().clone() });
    let runs = groups.chunks(groups.len().div_ceil(MAX_TASKS_OF_A_FILE).max(1));
    Ok(runs.filter_map(|run| unsliced.with_positions(position_range(run[0].start..run[run.len() - 1].end))).collect())
}
