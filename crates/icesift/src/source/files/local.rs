//! From a local file, a glob or a folder to the data files that it means.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use icesift_error::{Result, ensure, error};
use icesift_storage::{is_stopped, local_path};

use super::found::Found;
use super::names::{check_not_a_table, has_data_extension, is_data_file, is_glob, is_hidden, is_iceberg_metadata};

const MAX_FOLDER_DEPTH: usize = 64;

pub(super) fn are_plain(source: &str) -> bool {
    let path = Path::new(local_path(source));
    match fs::read_dir(path) {
        Ok(entries) => !entries.flatten().any(|entry| is_iceberg_metadata(&entry.file_name().to_string_lossy())),
        Err(_) if path.exists() => !icesift_table::is_metadata_file(source),
        Err(_) => is_glob(source) || has_data_extension(path),
    }
}

pub(super) fn expand(source: &str) -> Result<Found> {
    let (path, mut walk) = (local_path(source), Walk::default());
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => walk.folder(Path::new(path))?,
        Err(_) if is_glob(path) => walk.matches(path)?,
        _ => return Ok(Found::one_file(source)),
    }
    walk.files.sort();
    walk.skipped.sort();
    let listed = |path: PathBuf| match path.into_os_string().into_string() {
        Ok(path) => Ok((path, None)),
        Err(path) => Err(error!(Unsupported, "{path:?} is not UTF-8")),
    };
    Ok(Found { files: walk.files.into_iter().map(listed).collect::<Result<_>>()?, skipped: walk.skipped })
}

#[derive(Default)]
struct Walk {
    files: Vec<PathBuf>,
    skipped: Vec<String>,
    /// The folders that the walk is in, with links resolved.
    ancestors: Vec<PathBuf>,
}

impl Walk {
    fn matches(&mut self, pattern: &str) -> Result<()> {
        // A wildcard stands for nothing hidden, but the pattern may spell such a folder out.
        let is_shown = |name: &OsStr| !is_hidden(name) || Path::new(pattern).iter().any(|spelled| spelled == name);
        for path in glob::glob(pattern).map_err(|cause| error!(InvalidArgument, "{cause}"))? {
            check_wanted()?;
            match path.map_err(|cause| error!(Io, "{cause}"))? {
                path if !path.iter().all(is_shown) => {}
                path if path.is_dir() => self.folder(&path)?,
                path => self.files.push(path),
            }
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        let resolved = fs::canonicalize(folder)?;
        // A link back up leads to no other files.
        if self.ancestors.contains(&resolved) {
            return Ok(());
        }
        let depth = self.ancestors.len();
        ensure!(depth < MAX_FOLDER_DEPTH, LimitExceeded, "folders nest more than {MAX_FOLDER_DEPTH} levels deep");
        check_not_a_table(&folder.to_string_lossy(), |marker| folder.join(marker).is_dir())?;
        self.ancestors.push(resolved);
        for entry in fs::read_dir(folder)? {
            check_wanted()?;
            match entry?.path() {
                path if path.file_name().is_some_and(is_hidden) => {}
                path if path.is_dir() => self.folder(&path)?,
                path if is_data_file(&path) => self.files.push(path),
                path => self.skipped.push(path.to_string_lossy().into()),
            }
        }
        self.ancestors.pop();
        Ok(())
    }
}

pub(super) fn check_wanted() -> Result<()> {
    ensure!(!is_stopped(), Cancelled, "the listing was interrupted");
    Ok(())
}
