//! From the URL of a file, a glob or a folder to the objects that it means.

use std::ffi::OsStr;
use std::path::Path;

use foldhash::HashSet;
use glob::{MatchOptions, Pattern};
use icesift_error::{Result, error};
use icesift_storage::{Storage, without_secrets};

use super::found::Found;
use super::names::{
    WILDCARDS, check_not_a_table, has_data_extension, is_data_file, is_glob, is_hidden, is_iceberg_metadata,
};

pub(super) fn are_plain(storage: &Storage, url: &str) -> Result<bool> {
    let url = without_secrets(url);
    Ok(match &*url {
        _ if icesift_table::is_metadata_file(&url) => false,
        _ if is_one_file(&url) || is_glob(&url) => true,
        _ => storage.list(&url)?.is_some_and(|names| !names.iter().any(|name| is_iceberg_metadata(name))),
    })
}

pub(super) fn expand(storage: &Storage, url: &str) -> Result<Found> {
    if is_one_file(url) {
        return Ok(Found::one_file(url));
    }
    let (folder, pattern) = match url.find(WILDCARDS).and_then(|at| url[..at].rfind('/')) {
        Some(slash) => (&url[..slash], url[slash + 1..].trim_end_matches('/')),
        None => (url.trim_end_matches('/'), ""),
    };
    let glob = Pattern::new(pattern).map_err(|cause| error!(InvalidArgument, "{cause}"))?;
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let is_shown = |name: &str| !is_hidden(OsStr::new(name)) || pattern.split('/').any(|spelled| spelled == name);

    let objects = storage.list_objects(folder)?;
    let parents: HashSet<_> =
        objects.iter().flat_map(|(key, _)| key.match_indices('/').map(|(at, _)| &key[..at])).collect();
    let mut found = Found::default();
    for (key, size) in &objects {
        // As on a disk, a pattern stands for the files that it matches and for what is in the folders that it does.
        let mut ends = [0].into_iter().chain(key.match_indices('/').map(|(at, _)| at)).chain([key.len()]);
        let Some(root) = ends.find(|end| glob.matches_with(&key[..*end], options) && (*end > 0) != pattern.is_empty())
        else {
            continue;
        };
        let (folders, _) = key[root..].rsplit_once('/').unwrap_or_default();
        check_not_a_table(&format!("{folder}/{}", &key[..root]), |marker| folders.split('/').any(|it| it == marker))?;
        // An empty object may only stand for a folder.
        let is_folder = *size == 0 && (!key.contains('.') || parents.contains(&**key));
        if is_folder || !key.split('/').all(is_shown) {
            continue;
        }
        match format!("{folder}/{key}") {
            path if root == key.len() || is_data_file(Path::new(key)) => found.files.push((path, Some(*size))),
            path => found.skipped.push(path),
        }
    }
    found.files.sort_by(|a, b| Path::new(&a.0).cmp(Path::new(&b.0)));
    // With nothing below it, it can only be a file.
    Ok(if objects.is_empty() && pattern.is_empty() { Found::one_file(url) } else { found })
}

/// A web server has no folders to list, and a `?` in its URLs begins a query.
fn is_one_file(url: &str) -> bool {
    url.starts_with("http://")
        || url.starts_with("https://")
        || !is_glob(url) && !url.ends_with('/') && has_data_extension(Path::new(url))
}
