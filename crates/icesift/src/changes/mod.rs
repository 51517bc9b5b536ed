//! The tasks of a scan of changes: for each commit those of its deleted rows, and then those of its inserted rows.
//!
//! A row is deleted if it was live before the commit and is not after it, and inserted if the other way round. Equal
//! rows on the two sides then cancel. What is left are tasks like any other, each with its positions and no deletes.

mod carry_overs;
mod sorter;

use std::sync::Arc;

use icesift_error::{ErrorKind, Result};
use icesift_expr::{Expr, residual};
use icesift_table::{Change, ChangeType, Deletes, FileTask, PlanCounters, Subset, bad_start};
use roaring::RoaringTreemap;

use self::carry_overs::without_carry_overs;
use crate::bound_scan::BoundScan;
use crate::columns::split_by_values;
use crate::matching::matching_positions;
use crate::reader::with_inherited;
use crate::run::Run;
use crate::scheduler::Job;
use crate::source::{ChangedFile, Changelog, Commit};

/// Gives the tasks of a few commits at a time.
pub(crate) struct ChangeTasks {
    /// With only the terms of its filter that are on values.
    scan: BoundScan,
    /// These may tell two equal rows apart, so they apply only once those have cancelled.
    other_terms: Expr,
    run: Arc<Run>,
    changelog: Changelog,
}

impl ChangeTasks {
    pub fn new(scan: &BoundScan, run: &Arc<Run>, changelog: Changelog) -> Self {
        let (filter, other_terms) = split_by_values(&scan.filter);
        Self { scan: BoundScan { filter, ..scan.clone() }, other_terms, run: run.clone(), changelog }
    }

    /// Those of the filter's terms are left out, as the planner has seen only some terms.
    pub fn counters(&self) -> PlanCounters {
        let counters = self.changelog.counters();
        if self.other_terms.is_true() { counters } else { PlanCounters { terms: Vec::new(), ..counters } }
    }

    fn take(&mut self) -> Result<Option<Vec<FileTask>>> {
        self.run.check_not_interrupted()?;
        let commits = self.changelog.take()?;
        let tasks = commits.iter().map(|commit| self.tasks_of(commit)).collect::<Result<Vec<_>>>()?;
        Ok((!commits.is_empty()).then(|| tasks.into_iter().flatten().collect()))
    }

    /// Expiring a snapshot usually deletes the files that no later one has. That is a start that won't do, and the caller
    /// must not take it for a damaged table.
    fn tasks_of(&self, commit: &Commit) -> Result<Vec<FileTask>> {
        let Some(parent) = commit.expired_parent else { return self.changed_rows(commit) };
        let open = |task: &FileTask| {
            let (run, task) = (self.run.clone(), task.clone());
            Job::sending(move |resources| run.read_footer_of(&task, resources).map(|_| Vec::<()>::new()))
        };
        let removed = commit.files.iter().filter(|file| file.after.is_none()).flat_map(|file| &file.before);
        match self.run.gather(removed.map(open).collect()).and_then(|_| self.changed_rows(commit)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let why =
                    format!("snapshot {parent} has expired, and a file that the next commit needs is gone ({error})");
                Err(bad_start(why, Some(commit.snapshot_id)))
            }
            outcome => outcome,
        }
    }

    fn changed_rows(&self, commit: &Commit) -> Result<Vec<FileTask>> {
        let (deleted, inserted) = self.differences(&commit.files)?;
        let (deleted, inserted) = without_carry_overs(&self.scan, &self.run, deleted, inserted)?;
        let (ordinal, snapshot_id) = (commit.ordinal, commit.snapshot_id);
        let labelled = |tasks: Vec<_>, change_type| {
            tasks.into_iter().filter_map(move |task| self.labelled(task, Change { change_type, ordinal, snapshot_id }))
        };
        Ok(labelled(deleted, ChangeType::Delete).chain(labelled(inserted, ChangeType::Insert)).collect())
    }

    /// The tasks of the rows that are live only before, and of those that are live only after.
    fn differences(&self, files: &[ChangedFile]) -> Result<(Vec<FileTask>, Vec<FileTask>)> {
        let sides = |file: &ChangedFile| [file.before.clone(), file.after.clone()].into_iter().flatten();
        let has_deletes = |file: &&ChangedFile| file.before.iter().chain(&file.after).any(|it| !it.deletes.is_empty());
        let to_read: Vec<_> = files.iter().filter(has_deletes).flat_map(sides).collect();
        let mut live = matching_positions(&self.scan, &self.run, &to_read)?.into_iter();

        let (mut deleted, mut inserted) = (Vec::new(), Vec::new());
        for file in files {
            if !has_deletes(&file) {
                deleted.extend(file.before.clone());
                inserted.extend(file.after.clone());
                continue;
            }
            let [before, after] = [&file.before, &file.after].map(|side| side.as_ref().and_then(|_| live.next()));
            let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
            deleted.extend(only(&file.before, &before - &after));
            inserted.extend(only(&file.after, after - before));
        }
        Ok((deleted, inserted))
    }

    /// `None` if the change alone fails the filter.
    fn labelled(&self, task: FileTask, change: Change) -> Option<FileTask> {
        let narrowed = |filter: &Expr| filter.narrowed_by(self.other_terms.clone());
        let before_metrics = task.before_metrics.as_ref().map(narrowed);
        let subset = Subset { change: Some(change), ..task.subset().clone() };
        let task = FileTask { residual: narrowed(&task.residual), before_metrics, ..task }.with_subset(subset);
        (!residual(&with_inherited(&self.other_terms, &task), &()).is_false()).then_some(task)
    }
}

/// The positions are those of live rows, so the task needs no deletes.
fn only(task: &Option<FileTask>, positions: RoaringTreemap) -> Option<FileTask> {
    Some(FileTask { deletes: Deletes::default(), ..task.as_ref()?.with_positions(positions)? })
}

impl Iterator for ChangeTasks {
    type Item = Result<Vec<FileTask>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take().inspect_err(|error| self.run.note_failure(error)).transpose()
    }
}
