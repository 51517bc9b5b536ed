//! From a local file, a glob or a folder to the data files that it means.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use icesift_error::{Result, bail, ensure, error};

const EXTENSIONS: [&str; 4] = ["parquet", "parq", "pq", "vortex"];
/// A table of one of these formats keeps files that are no longer part of it, so its folder can't be read as it is.
const TABLE_MARKERS: [(&str, &str); 3] = [("metadata", "Iceberg"), ("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];
pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];
const MAX_FOLDER_DEPTH: usize = 64;

pub(super) fn are_plain(source: &str) -> bool {
    let path = Path::new(source);
    match fs::read_dir(path) {
        Ok(mut entries) => !entries.any(|entry| {
            entry.is_ok_and(|entry| {
                entry.file_name().to_str().is_some_and(|name| name == "metadata" || name.contains(".metadata.json"))
            })
        }),
        Err(_) if path.exists() => !icesift_table::is_metadata_file(source),
        Err(_) => is_glob(source) || has_data_extension(path),
    }
}

pub(super) fn expand(source: &str) -> Result<Vec<String>> {
    let roots: Vec<PathBuf> = if is_glob(source) && !Path::new(source).exists() {
        let matches = glob::glob(source).map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        let matches = matches.collect::<Result<Vec<_>, _>>().map_err(|cause| error!(Io, "{cause}"))?;
        // A wildcard stands for nothing hidden, but the pattern may spell such a folder out.
        let is_shown = |name: &OsStr| !is_hidden(name) || Path::new(source).iter().any(|spelled| spelled == name);
        matches.into_iter().filter(|path| path.iter().all(is_shown)).collect()
    } else {
        vec![source.into()]
    };
    let mut files = Vec::new();
    for root in roots {
        if root.is_dir() { walk(&root, 0, &mut files)? } else { files.push(root) }
    }
    // `**/*` matches both a folder and the files in it.
    files.sort();
    files.dedup();
    let text = |path: PathBuf| {
        path.into_os_string().into_string().map_err(|path| error!(Unsupported, "{path:?} is not UTF-8"))
    };
    files.into_iter().map(text).collect()
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    ensure!(depth < MAX_FOLDER_DEPTH, LimitExceeded, "folders nest more than {MAX_FOLDER_DEPTH} levels deep");
    check_not_a_table(&folder.to_string_lossy(), |marker| folder.join(marker).is_dir())?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.file_name().is_some_and(is_hidden) {
            continue;
        } else if path.is_dir() {
            walk(&path, depth + 1, files)?;
        } else if is_data_file(&path) {
            files.push(path);
        }
    }
    Ok(())
}

pub(super) fn check_not_a_table(folder: &str, has_folder: impl Fn(&str) -> bool) -> Result<()> {
    match TABLE_MARKERS.iter().find(|(marker, _)| has_folder(marker)) {
        Some((_, format)) => {
            bail!(InvalidArgument, "{folder} looks like a table of {format}, whose files may hold deleted rows")
        }
        None => Ok(()),
    }
}

/// Hive's files have no extension.
pub(super) fn is_data_file(path: &Path) -> bool {
    path.extension().is_none() || has_data_extension(path)
}

/// Writers keep their markers and unfinished files under such names.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

pub(super) fn is_glob(source: &str) -> bool {
    source.contains(WILDCARDS)
}

pub(super) fn has_data_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
