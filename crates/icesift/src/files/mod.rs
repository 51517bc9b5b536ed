//! Plain Parquet files as a table.

mod hive;
mod listing;
mod types;

use std::sync::Arc;

use arrow::datatypes::FieldRef;
use foldhash::HashMap;
use icesift_error::{Context, Result, ensure};
use icesift_expr::{Field, Scalar};
use icesift_parquet::Footer;
use icesift_storage::Storage;
pub(crate) use listing::are_plain;

use self::hive::Partitions;
use crate::read::open_footer;

pub(crate) struct FileSet {
    pub storage: Storage,
    /// Each path, with its value for each of `keys`.
    pub files: Vec<(Arc<str>, Arc<[Scalar]>)>,
    pub fields: Arc<[Field]>,
    /// The fields that folders are named by.
    pub keys: Vec<Field>,
    /// Of the first file's columns. Files are matched by name, whatever ids they have.
    ids: HashMap<Vec<String>, i32>,
    first_schema: Vec<FieldRef>,
}

impl FileSet {
    pub fn open(sources: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut paths = Vec::new();
        for source in sources {
            paths.extend(listing::expand(source.as_ref()).context(|| source.as_ref().to_owned())?);
        }
        ensure!(!paths.is_empty(), InvalidArgument, "no files were given");

        let storage = Storage::local();
        let footer = open_footer(&storage, &paths[0])?;
        let (mut ids, mut repeated) = (HashMap::default(), None);
        let mut fields = footer.fields(&mut |path| {
            let id = ids.len() as i32;
            if ids.insert(path.iter().map(|name| name.to_string()).collect(), id).is_some() {
                repeated = Some(path.join("."));
            }
            id
        });
        ensure!(repeated.is_none(), Unsupported, "{} has two columns named {}", paths[0], repeated.unwrap_or_default());
        let Partitions { keys, values } = Partitions::of(&paths, &fields, ids.len() as i32);
        fields.extend_from_slice(&keys);
        let files = paths.into_iter().map(Arc::from).zip(values).collect();
        Ok(Self {
            storage,
            files,
            fields: fields.into(),
            keys,
            ids,
            first_schema: footer.stored_fields().cloned().collect(),
        })
    }

    /// Refuses a file whose values the first file's types can't hold. They would be cut short, or missed by a filter
    /// that was bound to those types.
    pub fn check_types(&self, footer: &Footer, path: &str) -> Result<()> {
        if footer.stored_fields().eq(&self.first_schema) {
            return Ok(());
        }
        let stored = footer.fields(&mut |path| self.field_id(path).unwrap_or(-1));
        types::check(&stored, &self.fields, "").context(|| path.to_owned())
    }

    pub fn field_id(&self, path: &[&str]) -> Option<i32> {
        self.ids.get(&path.iter().map(|name| name.to_string()).collect::<Vec<_>>()).copied()
    }
}
