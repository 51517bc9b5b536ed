//! Plain files as a scan's source. Their folders prune them, and each step of planning reads one file's footer.

use std::sync::Arc;

use icesift_cache::Key;
use icesift_error::Result;
use icesift_expr::{Column, Expr, Facts, Field};
use icesift_format::{Columns, Footer};
use icesift_storage::{FileId, Storage, bytes_to_open, without_secrets};
use icesift_table::{FileFormat, FileTask, Partition, PlanCounters, PlanOptions, StoredTasks, plan_listed_files};

use super::admission::FolderFilter;
use super::binding::FileBinding;
use super::set::FileSet;
use crate::columns::file_columns;
use crate::run::Run;
use crate::scheduler::Resources;
use crate::source::field_key::field_key;
use crate::source::interface::{Plan, Planning, Source, Step};

pub(crate) struct FileSource {
    set: Arc<FileSet>,
    folder_filter: FolderFilter,
}

impl FileSource {
    pub fn new(set: Arc<FileSet>) -> Self {
        Self { set, folder_filter: FolderFilter::default() }
    }
}

impl Source for FileSource {
    fn storage(&self) -> &Storage {
        &self.set.storage
    }

    fn is_remote(&self) -> bool {
        self.storage().is_remote(&self.set.files[0].0)
    }

    fn columns(&self) -> &[Field] {
        &self.set.fields
    }

    fn metadata_columns(&self) -> Vec<Field> {
        file_columns()
    }

    fn note_filter(&mut self, implied: &dyn Fn(&[Field]) -> Result<Expr>) -> Result<()> {
        self.set.folder_filter(implied).map(|filter| self.folder_filter = filter)
    }

    fn identity(&self) -> Vec<String> {
        let paths = self.set.files.iter().map(|(path, _)| without_secrets(path));
        paths.chain(self.set.fields.iter().map(|field| field.name().into())).collect()
    }

    fn column_key(&self, column: &Column) -> Key {
        let path: Vec<_> = column.path.iter().map(|step| &*step.name).collect();
        let from_folders = [self.set.is_key(path[0]), self.set.folder_ids.contains(&column.id)].map(u64::from);
        Key::of(&[&"plain column", &path, &field_key(self.columns(), column), &Vec::from(from_folders)])
    }

    fn plan(&self, run: &Arc<Run>, filter: &Expr, options: PlanOptions) -> Result<Plan> {
        let (set, folder_filter) = (self.set.clone(), self.folder_filter.clone());
        let (tasks, counters) = plan_listed_files(&set.files, &set.keys, filter.clone(), options);
        let suspects = set.suspects(&folder_filter, &tasks);
        Ok(Plan::Tasks(Box::new(FilePlanning { run: run.clone(), set, folder_filter, suspects, tasks, counters })))
    }

    fn unpack(&self, stored: &StoredTasks, filter: &Expr) -> Result<Vec<FileTask>> {
        stored.unpack_listed(&self.set.keys, filter.clone())
    }

    fn match_columns(&self, fields: &[Field], footer: &dyn Footer, path: &str, _: &Partition) -> Result<Columns> {
        Ok(Columns::new(fields, footer.columns(), &FileBinding { set: &self.set, path }))
    }
}

/// The first steps check the suspects, and give no tasks.
struct FilePlanning {
    run: Arc<Run>,
    set: Arc<FileSet>,
    folder_filter: FolderFilter,
    suspects: Vec<Arc<str>>,
    tasks: Vec<FileTask>,
    counters: PlanCounters,
}

impl FilePlanning {
    /// `None` if the file does not fit the table, but has no row that is wanted either.
    fn checked_footer(&self, path: &str, resources: &dyn Resources) -> Result<Option<Arc<dyn Footer>>> {
        let size = self.set.listed_size(path);
        resources.reserve(bytes_to_open(size) as usize)?;
        let opening = self.run.storage.start_opening(FileId { size, ..FileId::at(path) });
        let footer = self.run.read_footer(path, FileFormat::of_plain_file(path), opening, resources)?;
        Ok(self.set.admits(&footer, path, &self.folder_filter)?.then_some(footer))
    }
}

impl Planning for FilePlanning {
    fn steps(&self) -> usize {
        self.suspects.len() + self.tasks.len()
    }

    fn take_step(&self, step: usize, resources: &dyn Resources) -> Result<Step> {
        if let Some(path) = self.suspects.get(step) {
            return self.checked_footer(path, resources).map(|_| Step::default());
        }
        let task = self.tasks[step - self.suspects.len()].clone();
        let Some(footer) = self.checked_footer(&task.path, resources)? else { return Ok(Step::default()) };
        let task = FileTask { record_count: footer.rows(), size: footer.source().len(), ..task };
        Ok(Step { tasks: vec![task], footer: Some(footer) })
    }

    fn step_facts(&self, step: usize) -> Result<Box<dyn Facts + '_>> {
        Ok(match step.checked_sub(self.suspects.len()) {
            Some(task) => Box::new(self.tasks[task].clone()),
            None => Box::new(()),
        })
    }

    fn counters(&self) -> PlanCounters {
        self.counters.clone()
    }
}
