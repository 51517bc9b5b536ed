//! Checks each file against the table's schema, before a scan reads it or passes over it.

use std::sync::Arc;

use foldhash::HashSet;
use icesift_error::{Context, Result, ensure};
use icesift_expr::{Expr, Field, residual};
use icesift_format::{Columns, Footer};
use icesift_storage::without_secrets;
use icesift_table::{FileTask, PlanOptions, plan_listed_files};

use super::binding::FileBinding;
use super::fields;
use super::hive::Folders;
use super::set::FileSet;

/// What a scan's filter asks of the columns that folders are named by. Nothing else spares a file that doesn't fit.
#[derive(Clone)]
pub(crate) struct FolderFilter {
    /// On the columns that come from the folders alone, so it holds whatever a file stores.
    on_keys: Expr,
    /// On those that files store as well, so it holds for a file in which these have types that fit.
    on_stored_keys: Expr,
}

impl Default for FolderFilter {
    fn default() -> Self {
        Self { on_keys: Expr::constant(true), on_stored_keys: Expr::constant(true) }
    }
}

impl FileSet {
    /// `implied` gives what the scan's filter asks of some fields alone.
    pub fn folder_filter(&self, implied: impl Fn(&[Field]) -> Result<Expr>) -> Result<FolderFilter> {
        let (named, on_keys): (Vec<_>, _) = (self.folder_fields().cloned().collect(), implied(&self.keys)?);
        let on_stored_keys = if named.len() == self.keys.len() { on_keys.clone() } else { implied(&named)? };
        Ok(FolderFilter { on_keys, on_stored_keys })
    }

    /// The files to [check](Self::admits) before any of `tasks` is read: those that are known not to fit, and those
    /// that may have been ruled out for types that are not theirs, or no longer are.
    pub fn suspects(&self, filter: &FolderFilter, tasks: &[FileTask]) -> Vec<Arc<str>> {
        let planned: HashSet<_> = tasks.iter().map(|task| &task.path).collect();
        let is_suspect = |place, path| self.survey.misfits.contains(&place) || !planned.contains(path);
        let suspects = self.files.iter().enumerate().filter(|(place, (path, _))| is_suspect(*place, path));
        let suspects: Vec<_> = suspects.map(|(_, file)| file.clone()).collect();
        let (tasks, _) = plan_listed_files(&suspects, &self.keys, filter.on_keys.clone(), PlanOptions::default());
        tasks.into_iter().map(|task| task.path).collect()
    }

    /// Whether a file is to be read. One that can't be read in the table's types is an error, unless `filter` shows
    /// that none of its rows is wanted.
    pub fn admits(&self, footer: &Arc<dyn Footer>, path: &str, filter: &FolderFilter) -> Result<bool> {
        match self.check(fields::of_file(footer.columns()), path) {
            Err(_) if self.rules_out(&filter.on_stored_keys, footer, path) => Ok(false),
            checked => checked.map(|()| true).context(|| without_secrets(path)),
        }
    }

    fn check(&self, stored: Vec<Field>, path: &str) -> Result<()> {
        let (folders, (keys, columns)): (_, (Vec<_>, Vec<_>)) =
            (Folders::of(path), stored.into_iter().partition(|field| self.is_key(field.name())));
        for name in keys.iter().map(Field::name) {
            ensure!(
                folders.has(name) || self.survey.is_of_version_0_1,
                Unsupported,
                "it stores {name}, which other files have from their folders"
            );
        }
        self.survey.schema.check(&columns)?;
        let mut filled = self.folder_fields().filter(|field| columns.iter().all(|it| it.name() != field.name()));
        filled.try_for_each(|field| folders.value(field).map(drop))
    }

    /// A folder's name may be a rounded form of what its files store, so their statistics decide.
    fn rules_out(&self, filter: &Expr, footer: &Arc<dyn Footer>, path: &str) -> bool {
        let named: Vec<_> = self.folder_fields().cloned().collect();
        let mut stored = fields::of_file(footer.columns());
        stored.retain(|field| named.iter().any(|it| it.name() == field.name()));
        if filter.as_truth() == Some(true) || self.check(stored, path).is_err() {
            return false;
        }
        let columns = Columns::new(&named, footer.columns(), &FileBinding { set: self, path });
        let file = footer.clone().bind(columns, Arc::default());
        let has_no_match =
            |index| file.clone().part(index).facts(filter).is_ok_and(|facts| residual(filter, &*facts).is_false());
        file.parts().iter().enumerate().all(|(index, rows)| rows.is_empty() || has_no_match(index))
    }

    fn folder_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| self.folder_ids.contains(&field.id))
    }
}
