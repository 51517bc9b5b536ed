//! Settles the columns of a set of files, from their footers and their folders, before any filter is bound.

use std::iter::once_with;

use foldhash::{HashMap, HashSet};
use icesift_error::{Error, ErrorKind, Result, error};
use icesift_expr::{Field, parse_scalar};
use icesift_storage::{FileId, bytes_to_open, without_secrets};
use icesift_table::FileFormat;
use serde::{Deserialize, Serialize};

use super::fields;
use super::found::Listed;
use super::hive::{Folders, distinct_keys, infer_type, spelled_type};
use super::opener::Opener;
use super::schema::Schema;
use crate::columns::flat_field;
use crate::footers::decode_footer;

/// Where the columns come from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum SchemaSource {
    AllFiles,
    FirstFile,
    Caller(Schema),
}

/// What opening has found out. It is pickled, so that no other process need read the footers again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(super) schema: Schema,
    /// The columns that come from the folders' names alone.
    pub(super) keys: Vec<String>,
    /// The places of the files that are known not to fit the schema.
    pub(super) misfits: HashSet<usize>,
    /// In version 0.1.0 a key came from the folders even in a file outside them, and no folder filled in for a stored
    /// column. The tables that it pickled keep those rules.
    pub(super) is_of_version_0_1: bool,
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
    pub(super) fn of(files: &[Listed], source: &SchemaSource, opener: &Opener) -> Result<(Self, Omissions)> {
        let folders: Vec<_> = files.iter().map(|(path, _)| Folders::of(path)).collect();
        let (mut survey, omissions) = match source {
            SchemaSource::AllFiles => Self::of_footers(files, &folders, read_fields(files, opener))?,
            SchemaSource::FirstFile => Self::of_footers(files, &folders, read_fields(&files[..1], opener))?,
            SchemaSource::Caller(given) => {
                let keys = keys_lacking_in(&first_readable(files, opener)?, &folders);
                (Self { schema: given.clone(), keys, ..Self::default() }, Omissions::default())
            }
        };
        for key in &survey.keys {
            if survey.schema.id(&[key]).is_none() {
                let data_type = infer_type(folders.iter().filter_map(|folders| folders.text(key)));
                survey.schema.add([&flat_field(0, key, data_type, true)], None);
            }
        }
        Ok((survey, omissions))
    }

    /// The columns that version 0.1.0 gave these files, to which its pickled filters are bound again.
    pub fn of_version_0_1(files: &[Listed], opener: &Opener) -> Result<Self> {
        let folders: Vec<_> = files.iter().map(|(path, _)| Folders::of(path)).collect();
        let first = first_readable(&files[..files.len().min(1)], opener)?;
        let (mut schema, keys) = (Schema::default(), keys_lacking_in(&first, &folders));
        schema.add(&first, Some(&without_secrets(&files[0].0)));
        for key in &keys {
            let data_type = spelled_type(&folders.iter().filter_map(|folders| folders.text(key)).collect());
            schema.add([&flat_field(0, key, data_type, true)], None);
        }
        Ok(Self { schema, keys, misfits: HashSet::default(), is_of_version_0_1: true })
    }

    /// `footers` are those of the leading files. The schema gets only the columns that files store.
    fn of_footers(
        files: &[Listed],
        folders: &[Folders],
        mut footers: impl Iterator<Item = Result<Result<Vec<Field>>>>,
    ) -> Result<(Self, Omissions)> {
        let first = footers.next().ok_or_else(no_files)???;
        // The folders give a column that the first file lacks, as long as they can for every file.
        let is_key = |key: &&str| lacks(&first, key) && folders.iter().all(|it| it.has(key));
        let sure_keys: HashSet<_> = folders[0].keys().filter(is_key).collect();

        let (mut survey, mut omissions) = (Self::default(), Omissions::default());
        let mut footers = [Ok(Ok(first))].into_iter().chain(footers).fuse();
        let mut fills = HashMap::<_, Vec<_>>::default();
        for (place, ((path, _), folders)) in files.iter().zip(folders).enumerate() {
            let path = without_secrets(path);
            let fields = footers.next().transpose()?.transpose().unwrap_or_else(|error| {
                omissions.unread.push(error.to_string());
                None
            });
            let (keys, columns): (Vec<_>, Vec<_>) =
                fields.into_iter().flatten().partition(|field| sure_keys.contains(field.name()));
            omissions.overridden.extend(keys.iter().map(|key| format!("{} in {path}", key.name())));
            if !survey.schema.add(&columns, Some(&path)) || fields::repeated_name(&columns).is_some() {
                survey.misfits.insert(place);
            }
            // A file whose footer was not read may lack any column.
            for key in folders.keys().filter(|key| !sure_keys.contains(key) && lacks(&columns, key)) {
                fills.entry(key).or_default().extend(folders.text(key).map(|text| (text, &*files[place].0)));
            }
        }
        for key in distinct_keys(folders) {
            match survey.schema.id(&[key]) {
                Some(_) => widen_for_folders(&mut survey.schema, key, &fills.remove(key).unwrap_or_default()),
                None => survey.keys.push(key.into()),
            }
        }
        Ok((survey, omissions))
    }
}

/// Widens a stored column to hold the folders' values that fill in for it. Each comes with its file's path.
fn widen_for_folders(schema: &mut Schema, key: &str, fills: &[(&str, &str)]) {
    for (text, path) in fills {
        let data_type = match schema.flat_type(key) {
            Some(stored) if stored.is_null() => infer_type(fills.iter().map(|(text, _)| *text)),
            Some(stored) if parse_scalar(text, stored).is_none() => infer_type([*text]),
            _ => continue,
        };
        // If no type holds both, the scans that reach the file say so.
        schema.add([&flat_field(0, key, data_type, true)], Some(&without_secrets(path)));
    }
}

fn keys_lacking_in(fields: &[Field], folders: &[Folders]) -> Vec<String> {
    distinct_keys(folders).filter(|key| lacks(fields, key)).map(Into::into).collect()
}

fn lacks(fields: &[Field], name: &str) -> bool {
    fields.iter().all(|field| field.name() != name)
}

/// The columns of the first file that can be read, or else what is wrong with the very first.
fn first_readable(files: &[Listed], opener: &Opener) -> Result<Vec<Field>> {
    let (first, others) = files.split_at_checked(1).ok_or_else(no_files)?;
    let mut first_error = None;
    for fields in read_fields(first, opener).chain(once_with(|| read_fields(others, opener)).flatten()) {
        match fields? {
            Ok(fields) => return Ok(fields),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(no_files))
}

fn no_files() -> Error {
    error!(Internal, "no footer was read")
}

/// Each file's columns, or what is wrong with that file. The outer error is one that the next try may not meet.
fn read_fields(files: &[Listed], opener: &Opener) -> impl Iterator<Item = Result<Result<Vec<Field>>>> {
    let is_remote = files.iter().any(|(path, _)| opener.storage.is_remote(path));
    opener.map(files.iter().cloned(), is_remote, |storage, (path, size), resources| {
        resources.reserve(bytes_to_open(size) as usize)?;
        let opening = storage.start_opening_end(FileId { size, ..FileId::at(&path) });
        match decode_footer(storage, &path, FileFormat::of_plain_file(&path), opening, resources) {
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled) => Err(error),
            footer => Ok(footer.map(|footer| fields::of_file(footer.columns()))),
        }
    })
}
