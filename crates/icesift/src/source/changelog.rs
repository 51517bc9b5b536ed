//! The data files that each commit of a range touched, found by comparing its manifests with those before it.

use std::collections::VecDeque;
use std::hash::Hash;
use std::iter::from_fn;
use std::sync::Arc;

use foldhash::HashSet;
use icesift_error::Result;
use icesift_table::{
    DeleteFile, DeleteIndex, DeleteKind, FileTask, Manifest, ManifestContent, ManifestFile, Partition, PlanCounters,
    Planner, Snapshot, Table,
};

use super::manifests::fetch_and;
use crate::run::Run;
use crate::scheduler::Job;

/// Appends are often many and small, so this many share their round trips to a store.
const APPENDS_AT_ONCE: usize = 64;

pub(crate) struct Changelog {
    run: Arc<Run>,
    table: Arc<Table>,
    planner: Arc<Planner>,
    /// Those that have not been taken yet, each after its ordinal.
    commits: VecDeque<(i32, Snapshot)>,
}

pub(crate) struct Commit {
    pub ordinal: i32,
    pub snapshot_id: i64,
    /// The snapshot before it, if that has expired.
    pub expired_parent: Option<i64>,
    pub files: Vec<ChangedFile>,
}

/// A data file under the deletes that it had before a commit, and under those after it. It lacks a side on which it
/// was not in the table.
pub(crate) struct ChangedFile {
    pub before: Option<FileTask>,
    pub after: Option<FileTask>,
}

/// What a table had before a commit and after it.
struct Difference<T> {
    removed: Vec<T>,
    kept: Vec<T>,
    added: Vec<T>,
}

/// A commit's manifests.
struct Manifests {
    data: Difference<Manifest>,
    deletes: Difference<Manifest>,
}

impl Changelog {
    /// The planner's filter must be [on values alone](crate::columns::split_by_values).
    pub fn new(run: &Arc<Run>, table: &Arc<Table>, planner: Planner, commits: Vec<Snapshot>) -> Self {
        Self { run: run.clone(), table: table.clone(), planner: planner.into(), commits: (0..).zip(commits).collect() }
    }

    pub fn counters(&self) -> PlanCounters {
        self.planner.counters()
    }

    /// The next commits, oldest first, or none at the end.
    pub fn take(&mut self) -> Result<Vec<Commit>> {
        let appends = from_fn(|| self.commits.pop_front_if(|(_, commit)| commit.is_append()));
        let mut commits: Vec<_> = appends.take(APPENDS_AT_ONCE).collect();
        if commits.is_empty() {
            commits.extend(self.commits.pop_front());
        }
        let manifests = self.run.gather(commits.iter().map(|(_, commit)| self.manifests_job(commit)).collect())?;
        let rewritten: Vec<_> = manifests.iter().flat_map(|it| [&it.data.removed[..], &it.data.added]).collect();
        let mut listed = self.data_files(&rewritten, |_| true)?.into_iter();

        let commit = |((ordinal, commit), manifests): ((_, Snapshot), &Manifests)| {
            let [before, after] = [(); 2].map(|()| listed.next().expect("each commit has two lists"));
            let files = self.changed_files(manifests, Difference::of(before, after, data_file_identity))?;
            let expired_parent = commit.parent().filter(|id| self.table.metadata().snapshot(*id).is_none());
            Ok(Commit { ordinal, snapshot_id: commit.id, expired_parent, files })
        };
        commits.into_iter().zip(&manifests).map(commit).collect()
    }

    fn manifests_job(&self, commit: &Snapshot) -> Job<Vec<Manifests>> {
        let (run, table, commit) = (self.run.clone(), self.table.clone(), commit.clone());
        Job::sending(move |_| {
            let after = table.manifests(&run.storage, &commit, &run.warnings)?;
            let before = table.manifests_before(&run.storage, &commit, &after, &run.warnings)?;
            let holds_data = |manifest: &Manifest| manifest.content == ManifestContent::Data;
            let [(data_before, deletes_before), (data_after, deletes_after)] =
                [before, after].map(|manifests| manifests.into_iter().partition(holds_data));
            let mut data = Difference::of(data_before, data_after, Manifest::identity);
            let deletes = Difference::of(deletes_before, deletes_after, Manifest::identity);
            if deletes.removed.is_empty() && deletes.added.is_empty() {
                data.kept = Vec::new();
            }
            Ok(vec![Manifests { data, deletes }])
        })
    }

    /// `files` are those of the data manifests that the commit removed or added.
    fn changed_files(&self, manifests: &Manifests, mut files: Difference<FileTask>) -> Result<Vec<ChangedFile>> {
        let before = self.delete_files(&manifests.deletes.removed)?;
        let deletes = Difference::of(before, self.delete_files(&manifests.deletes.added)?, delete_file_identity);

        // A file that stays has changed only if a delete file that applies to it came or went.
        let changed = [DeleteIndex::new(deletes.removed.clone())?, DeleteIndex::new(deletes.added.clone())?];
        let is_touched = move |task: &FileTask| {
            let applies = |index: &DeleteIndex| index.find(&task.path, &task.partition, task.sequence_number);
            // An error comes up again below.
            changed.iter().any(|index| !applies(index).is_ok_and(|deletes| deletes.is_empty()))
        };
        files.kept.retain(&is_touched);
        let partitions = deletes.removed.iter().chain(&deletes.added).map(|file| &file.partition);
        files.kept.extend(self.data_files(&[&holding(&manifests.data.kept, partitions)], is_touched)?.remove(0));

        // Those files also have the deletes that the commit left alone.
        let tasks = || files.removed.iter().chain(&files.kept).chain(&files.added);
        let oldest = tasks().map(|task| task.sequence_number).min().unwrap_or(i64::MAX);
        let mut untouched = holding(&manifests.deletes.kept, tasks().map(|task| &task.partition));
        untouched.retain(|manifest| manifest.sequence_number >= oldest);
        let common = [deletes.kept, self.delete_files(&untouched)?].concat();
        let before = DeleteIndex::new([deletes.removed, common.clone()].concat())?;
        let after = DeleteIndex::new([deletes.added, common].concat())?;

        let sides = [(&files.removed, Some(&before), None), (&files.kept, Some(&before), Some(&after))];
        let sides = sides.into_iter().chain([(&files.added, None, Some(&after))]);
        let changed = sides.flat_map(|(tasks, before, after)| {
            tasks.iter().map(move |task| Ok(ChangedFile { before: under(task, before)?, after: under(task, after)? }))
        });
        changed.collect()
    }

    /// For each list of manifests, its files that the filter and `is_wanted` leave, without their deletes.
    fn data_files(
        &self,
        lists: &[&[Manifest]],
        is_wanted: impl Fn(&FileTask) -> bool + Send + Sync + 'static,
    ) -> Result<Vec<Vec<FileTask>>> {
        let (is_wanted, mut jobs) = (Arc::new(is_wanted), Vec::new());
        for (list, manifest) in lists.iter().enumerate().flat_map(|(list, all)| all.iter().map(move |it| (list, it))) {
            let is_wanted = is_wanted.clone();
            jobs.extend(self.manifest_job(manifest, move |planner, manifest, file| {
                let mut tasks = planner.decode_data_manifest(manifest, file, &DeleteIndex::default())?;
                tasks.retain(&*is_wanted);
                Ok(vec![(list, tasks)])
            })?);
        }
        let mut files = vec![Vec::new(); lists.len()];
        self.run.gather(jobs)?.into_iter().for_each(|(list, tasks)| files[list].extend(tasks));
        Ok(files)
    }

    fn delete_files(&self, manifests: &[Manifest]) -> Result<Vec<DeleteFile>> {
        let jobs = manifests.iter().filter_map(|it| self.manifest_job(it, Planner::decode_delete_manifest).transpose());
        self.run.gather(jobs.collect::<Result<_>>()?)
    }

    /// `None` if the filter rules the manifest out.
    fn manifest_job<T: Send + 'static>(
        &self,
        manifest: &Manifest,
        decode: impl FnOnce(&Planner, &Manifest, &ManifestFile) -> Result<T> + Send + 'static,
    ) -> Result<Option<Job<T>>> {
        Ok(self.planner.needs(manifest)?.then(|| {
            let (run, planner, manifest) = (self.run.clone(), self.planner.clone(), manifest.clone());
            Job::sending(move |resources| {
                fetch_and(|file| decode(&planner, &manifest, file), &run, &planner, &manifest, resources)
            })
        }))
    }
}

impl<T> Difference<T> {
    fn of<Identity: Eq + Hash>(before: Vec<T>, after: Vec<T>, identity: impl Fn(&T) -> Identity) -> Self {
        let [old, new] = [&before, &after].map(|items| HashSet::from_iter(items.iter().map(&identity)));
        let removed = before.into_iter().filter(|item| !new.contains(&identity(item))).collect();
        let (kept, added) = after.into_iter().partition(|item| old.contains(&identity(item)));
        Self { removed, kept, added }
    }
}

/// A path that is removed and added again is another file to the deletes, which go by its sequence number.
fn data_file_identity(task: &FileTask) -> (Arc<str>, i64) {
    (task.path.clone(), task.sequence_number)
}

/// One file may hold many deletion vectors.
fn delete_file_identity(file: &DeleteFile) -> (Arc<str>, i64, Option<u64>) {
    let offset = if let DeleteKind::Vector { range, .. } = &file.kind { Some(range.start) } else { None };
    (file.path.clone(), file.sequence_number, offset)
}

/// Those of the manifests that may have a file in one of the partitions, which includes all those of another spec.
fn holding<'a>(manifests: &[Manifest], partitions: impl Iterator<Item = &'a Partition>) -> Vec<Manifest> {
    let partitions = HashSet::from_iter(partitions);
    manifests.iter().filter(|manifest| partitions.iter().any(|it| manifest.may_hold(it))).cloned().collect()
}

fn under(task: &FileTask, index: Option<&DeleteIndex>) -> Result<Option<FileTask>> {
    let deletes = index.map(|index| index.find(&task.path, &task.partition, task.sequence_number)).transpose()?;
    Ok(deletes.map(|deletes| FileTask { deletes, ..task.clone() }))
}
