//! Plain files as a table.
//!
//! Opening lists the files, and then surveys their footers and folders to settle one schema. Filters are bound to
//! that schema, so a scan checks each file against it before it reads or passes over that file.

mod fields;
mod found;
mod hive;
mod listing;
mod local;
mod names;
mod objects;
mod parallel;
mod schema;
mod survey;

use std::sync::Arc;

use arrow::datatypes::Schema as ArrowSchema;
use foldhash::{HashMap, HashSet};
use icesift_error::{Context, Result, Warning, ensure, warning};
use icesift_expr::{Expr, Field, Scalar};
use icesift_format::Footer;
use icesift_storage::{Storage, without_secrets};
use icesift_table::{FileTask, PlanOptions, plan_listed_files};

use self::found::Found;
pub(crate) use self::found::Listed;
use self::hive::Folders;
pub(crate) use self::listing::are_plain;
use self::schema::Schema;
use self::survey::Fit;
pub(crate) use self::survey::{SchemaSource, Survey};

/// A warning names this many files, and counts the rest.
const MAX_NAMED_FILES: usize = 5;

pub(crate) struct FileSet {
    pub storage: Storage,
    /// Each path, with its value for each of `keys`.
    pub files: Vec<(Arc<str>, Arc<[Scalar]>)>,
    pub fields: Arc<[Field]>,
    /// The fields that come from the folders' names alone.
    pub keys: Vec<Field>,
    pub survey: Survey,
    /// About what opening left out.
    pub warnings: Vec<Warning>,
    sizes: HashMap<Arc<str>, u64>,
    /// The ids of the fields that some folder is named by, whether or not files store them too.
    folder_ids: HashSet<i32>,
}

impl SchemaSource {
    pub fn given(schema: &ArrowSchema) -> Result<Self> {
        let mut given = Schema::default();
        given.add(&fields::of_arrow(schema).context(|| "the schema that was given".into())?, None);
        Ok(Self::Caller(given))
    }
}

impl FileSet {
    /// Each source is a file, a glob or a folder.
    pub fn open(sources: &[String], schema: &SchemaSource, storage: Storage) -> Result<Self> {
        let Found { files, skipped } = listing::list(&storage, sources)?;
        let mut set = Self::of_listed(files, schema, storage)?;
        set.warnings
            .extend(warning_of("files were skipped, as they are not named like Parquet or Vortex files", &skipped));
        Ok(set)
    }

    pub fn of_listed(files: Vec<Listed>, schema: &SchemaSource, storage: Storage) -> Result<Self> {
        ensure!(!files.is_empty(), InvalidArgument, "no files were given");
        let (survey, omissions) = Survey::of(&files, schema, &storage)?;
        let warnings = [
            warning_of("files can't be read, so the table may lack their columns", &omissions.unread),
            warning_of("stored columns are not read, as the folders' names give their values", &omissions.overridden),
        ];
        Ok(Self { warnings: warnings.into_iter().flatten().collect(), ..Self::of_surveyed(files, survey, storage)? })
    }

    /// Reads nothing.
    pub fn of_surveyed(listed: Vec<Listed>, survey: Survey, storage: Storage) -> Result<Self> {
        let fields = survey.schema.fields();
        let by_name: HashMap<_, _> = fields.iter().map(|field| (field.name(), field)).collect();
        let keys: Vec<_> = survey.keys.iter().filter_map(|key| by_name.get(&**key).copied().cloned()).collect();
        let (mut files, mut sizes, mut folder_ids) = (Vec::new(), HashMap::default(), HashSet::default());
        for (path, size) in listed {
            let (folders, path) = (Folders::of(&path), Arc::<str>::from(path));
            let values = keys.iter().map(|key| folders.value(key)).collect::<Result<_>>();
            folder_ids.extend(folders.keys().filter_map(|key| survey.schema.id(&[key])));
            sizes.extend(size.map(|size| (path.clone(), size)));
            files.push((path.clone(), values.context(|| without_secrets(&path))?));
        }
        Ok(Self { storage, files, fields: fields.into(), keys, survey, warnings: Vec::new(), sizes, folder_ids })
    }

    /// Whether every file is known to have types that the schema holds.
    pub fn all_fit(&self) -> bool {
        self.survey.fits.iter().all(|fit| *fit == Fit::Yes)
    }

    /// The files to [`check`](Self::check) before any of `tasks` is read: those that are known not to fit, and those
    /// that may have been ruled out for types that are not theirs. Only `folder_filter` spares them.
    pub fn suspects(&self, folder_filter: &Expr, tasks: &[FileTask]) -> Vec<Arc<str>> {
        let planned: HashSet<_> = tasks.iter().map(|task| &task.path).collect();
        let is_suspect = |path, fit| fit == Fit::No || (fit == Fit::Unknown && !planned.contains(path));
        let suspects = self.files.iter().zip(&self.survey.fits).filter(|((path, _), fit)| is_suspect(path, **fit));
        let suspects: Vec<_> = suspects.map(|(file, _)| file.clone()).collect();
        let (tasks, _) = plan_listed_files(&suspects, &self.keys, folder_filter.clone(), PlanOptions::default());
        tasks.into_iter().map(|task| task.path).collect()
    }

    /// Refuses a file that can't be read in the table's types.
    pub fn check(&self, footer: &dyn Footer, path: &str) -> Result<()> {
        let check = || {
            let (stored, folders) = (fields::of_file(footer.columns())?, Folders::of(path));
            for field in &stored {
                let name = field.name();
                match self.is_key(name) {
                    true => ensure!(
                        folders.has(name),
                        Unsupported,
                        "it stores {name}, which other files have from their folders"
                    ),
                    false => self.survey.schema.check(field)?,
                }
            }
            let is_lacking = |field: &&Field| stored.iter().all(|stored| stored.name() != field.name());
            let mut filled = self.fields.iter().filter(|field| self.folder_ids.contains(&field.id)).filter(is_lacking);
            filled.try_for_each(|field| folders.value(field).map(drop))
        };
        check().context(|| without_secrets(path))
    }

    pub fn listed_size(&self, path: &str) -> Option<u64> {
        self.sizes.get(path).copied()
    }

    /// Files are matched by name, whatever ids they have.
    pub fn field_id(&self, path: &[&str]) -> Option<i32> {
        self.survey.schema.id(path).filter(|_| !self.is_key(path[0]))
    }

    /// What a field holds in a checked file that doesn't store it.
    pub fn fill(&self, path: &str, field: &Field) -> Scalar {
        let value = self.folder_ids.contains(&field.id).then(|| Folders::of(path).value(field).ok());
        value.flatten().unwrap_or(Scalar::Null)
    }

    /// The file from which a field has its type.
    pub fn widened_by(&self, field: &Field) -> Option<Arc<str>> {
        self.survey.schema.widened_by(field.id)
    }

    fn is_key(&self, name: &str) -> bool {
        self.survey.keys.iter().any(|key| key == name)
    }
}

fn warning_of(problem: &str, files: &[String]) -> Option<Warning> {
    let (named, others) = files.split_at(files.len().min(MAX_NAMED_FILES));
    let more = if others.is_empty() { String::new() } else { format!("; and {} more", others.len()) };
    (!files.is_empty()).then(|| warning!("these {problem}: {}{more}", named.join("; ")))
}
