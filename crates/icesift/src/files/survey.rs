//! Settles the columns of a set of files, from their footers and their folders, before any filter is bound.

use foldhash::HashSet;
use icesift_error::{Context, Error, ErrorKind, Result, bail};
use icesift_expr::Field;
use icesift_storage::{Storage, without_secrets};
use icesift_table::FileFormat;
use serde::{Deserialize, Serialize};

use super::found::Listed;
use super::hive::{Folders, infer_type};
use super::schema::Schema;
use super::{fields, parallel};
use crate::columns::flat_field;
use crate::read::decode_footer;

/// Where the columns come from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum SchemaSource {
    AllFiles,
    FirstFile,
    Caller(Schema),
}

/// What opening has found out. It is pickled, so that no other process need read the footers again.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(super) schema: Schema,
    /// The columns that come from the folders' names alone.
    pub(super) keys: Vec<String>,
    /// For each file.
    pub(super) fits: Vec<Fit>,
}

/// Whether a file's types widen to the schema's.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Fit {
    Yes,
    No,
    Unknown,
}

/// What the caller should be warned of.
#[derive(Default)]
pub(super) struct Omissions {
    /// Why each footer that could not be read was not.
    pub unread: Vec<String>,
    /// The stored columns that give way to a folder's name.
    pub overridden: Vec<String>,
}

impl Survey {
    pub(super) fn of(files: &[Listed], source: &SchemaSource, storage: &Storage) -> Result<(Self, Omissions)> {
        let folders: Vec<_> = files.iter().map(|(path, _)| Folders::of(path)).collect();
        let mut footers =
            read_fields(if matches!(source, SchemaSource::AllFiles) { files } else { &files[..1] }, storage);
        let Some(first) = footers.next().transpose()?.transpose()? else { bail!(Internal, "no footer was read") };

        // The folders give a column that the first file lacks, as long as they can for every file.
        let is_key =
            |key: &&str| first.iter().all(|field| field.name() != *key) && folders.iter().all(|it| it.has(key));
        let sure_keys: HashSet<_> = folders[0].keys().filter(is_key).collect();
        let (mut stored, mut fits, mut omissions) = (Schema::default(), Vec::new(), Omissions::default());
        for ((path, _), fields) in files.iter().zip([Ok(Ok(first))].into_iter().chain(footers)) {
            let path = without_secrets(path);
            fits.push(match fields? {
                Ok(fields) => {
                    let (keys, columns): (Vec<_>, _) = fields.iter().partition(|it| sure_keys.contains(it.name()));
                    omissions.overridden.extend(keys.iter().map(|key| format!("{} in {path}", key.name())));
                    if stored.add(columns, Some(&path)) { Fit::Yes } else { Fit::No }
                }
                Err(error) => {
                    omissions.unread.push(error.to_string());
                    Fit::Unknown
                }
            });
        }

        let mut seen = HashSet::default();
        let keys =
            folders.iter().flat_map(Folders::keys).filter(|key| seen.insert(*key) && stored.id(&[key]).is_none());
        let keys: Vec<String> = keys.map(Into::into).collect();
        let mut schema = match source {
            SchemaSource::Caller(given) => {
                fits.clear();
                given.clone()
            }
            _ => stored,
        };
        for key in &keys {
            if schema.id(&[key]).is_none() {
                schema.add([&flat_field(0, key, infer_type(key, &folders), true)], None);
            }
        }
        fits.resize(files.len(), Fit::Unknown);
        Ok((Self { schema, keys, fits }, omissions))
    }
}

/// Each file's columns, or what is wrong with that file. The outer error is one that the next try may not meet.
fn read_fields(files: &[Listed], storage: &Storage) -> impl Iterator<Item = Result<Result<Vec<Field>>>> {
    let (is_remote, storage) = (files.iter().any(|(path, _)| storage.is_remote(path)), storage.clone());
    let may_pass = |error: &Error| matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled);
    parallel::map(files.iter().cloned(), is_remote, move |(path, size)| {
        let opening = storage.start_opening_end(&path, size);
        match decode_footer(&storage, &path, FileFormat::of_plain_file(&path), opening) {
            Err(error) if may_pass(&error) => Err(error),
            footer => {
                Ok(footer.and_then(|footer| fields::of_file(footer.columns()).context(|| without_secrets(&path))))
            }
        }
    })
}
