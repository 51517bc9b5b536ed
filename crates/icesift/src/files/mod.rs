//! Plain files as a table.

mod hive;
mod listing;
mod objects;
mod types;

use std::sync::Arc;

use arrow::datatypes::FieldRef;
use foldhash::HashMap;
use icesift_error::{Context, Result, Warning, ensure};
use icesift_expr::{Field, Scalar};
use icesift_format::Footer;
use icesift_storage::{Storage, is_url, without_secrets};
use icesift_table::FileFormat;

use self::hive::Partitions;
use crate::read::decode_footer;

/// A path, with its size if a store's listing gave that.
pub(crate) type Listed = (String, Option<u64>);

pub(crate) struct FileSet {
    pub storage: Storage,
    /// Each path, with its value for each of `keys`.
    pub files: Vec<(Arc<str>, Arc<[Scalar]>)>,
    pub fields: Arc<[Field]>,
    /// The fields that folders are named by.
    pub keys: Vec<Field>,
    pub warnings: Vec<Warning>,
    sizes: HashMap<String, u64>,
    /// Of the first file's columns. Files are matched by name, whatever ids they have.
    ids: HashMap<Vec<String>, i32>,
    first_schema: Vec<FieldRef>,
}

/// Whether `source` means plain files rather than an Iceberg table.
pub(crate) fn are_plain(storage: &Storage, source: &str) -> Result<bool> {
    if is_url(source) { objects::are_plain(storage, source) } else { Ok(listing::are_plain(source)) }
}

/// The files that these files, globs and folders mean. Each one's come in the order of their names.
pub(crate) fn expand(storage: &Storage, sources: &[String]) -> Result<Vec<Listed>> {
    let mut paths = Vec::new();
    for source in sources {
        let found = match is_url(source) {
            true => objects::expand(storage, source)?,
            false => listing::expand(source).context(|| source.clone())?.into_iter().map(|path| (path, None)).collect(),
        };
        ensure!(!found.is_empty(), NotFound, "{source}: there are no Parquet or Vortex files there");
        paths.extend(found);
    }
    Ok(paths)
}

impl FileSet {
    pub fn open(listed: Vec<Listed>, storage: Storage) -> Result<Self> {
        let sizes: HashMap<_, _> =
            listed.iter().filter_map(|(path, size)| size.map(|size| (path.clone(), size))).collect();
        let paths: Vec<_> = listed.into_iter().map(|(path, _)| path).collect();
        ensure!(!paths.is_empty(), InvalidArgument, "no files were given");
        let footer = decode_footer(
            &storage,
            &paths[0],
            FileFormat::of_plain_file(&paths[0]),
            storage.start_opening(&paths[0], sizes.get(&paths[0]).copied()),
        )?;
        let (mut ids, mut repeated) = (HashMap::default(), None);
        let mut fields = footer.fields(&mut |path| {
            let id = ids.len() as i32;
            if ids.insert(path.iter().map(|name| name.to_string()).collect(), id).is_some() {
                repeated = Some(path.join("."));
            }
            id
        });
        ensure!(
            repeated.is_none(),
            Unsupported,
            "{} has two columns named {}",
            without_secrets(&paths[0]),
            repeated.unwrap_or_default()
        );
        let Partitions { keys, values } = Partitions::of(&paths, &fields, ids.len() as i32);
        fields.extend_from_slice(&keys);
        let files = paths.into_iter().map(Arc::from).zip(values).collect();
        Ok(Self {
            storage,
            files,
            fields: fields.into(),
            keys,
            warnings: Vec::new(),
            sizes,
            ids,
            first_schema: footer.stored_fields(),
        })
    }

    /// Refuses a file whose values the first file's types can't hold. They would be cut short, or missed by a filter
    /// that was bound to those types.
    pub fn check_types(&self, footer: &dyn Footer, path: &str) -> Result<()> {
        if footer.stored_fields() == self.first_schema {
            return Ok(());
        }
        let stored = footer.fields(&mut |path| self.field_id(path).unwrap_or(-1));
        types::check(&stored, &self.fields, "").context(|| without_secrets(path))
    }

    pub fn listed_size(&self, path: &str) -> Option<u64> {
        self.sizes.get(path).copied()
    }

    pub fn field_id(&self, path: &[&str]) -> Option<i32> {
        self.ids.get(&path.iter().map(|name| name.to_string()).collect::<Vec<_>>()).copied()
    }
}
