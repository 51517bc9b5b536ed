//! From a table's folder to its newest metadata file.

use bytes::Bytes;
use icesift_error::{Context, Result, bail, ensure};
use icesift_storage::{Storage, absolute_local_path, without_secrets};

const VERSION_HINT: &str = "version-hint.text";
const SUFFIXES: [&str; 3] = [".gz.metadata.json", ".metadata.json.gz", ".metadata.json"];

/// The path and bytes of the metadata file that `source` means: that file, the table's folder, or its `metadata` one.
pub fn find_metadata(storage: &Storage, source: &str, relocate: &[(String, String)]) -> Result<(String, Bytes)> {
    // A local source is where the table is, not where it was, so no rule applies to it.
    let (storage, source) = match absolute_local_path(source) {
        Some(local) => (storage.clone(), local),
        None => (storage.with_relocation(relocate), source.to_owned()),
    };
    let path = if is_metadata_file(&source) { source } else { locate(&storage, &source)? };
    storage.read(&path).map(|file| (path, file))
}

/// By its name, which saves asking a store.
pub fn is_metadata_file(path: &str) -> bool {
    let path = without_secrets(path);
    path.ends_with(".json") || path.ends_with(".json.gz")
}

fn locate(storage: &Storage, source: &str) -> Result<String> {
    let own = source.trim_end_matches('/');
    let nested = format!("{own}/metadata");
    let (folder, names) = match storage.list(&nested)? {
        Some(names) => (&*nested, names),
        None if let Some(names) = storage.list(source)? => (own, names),
        None => return Ok(source.to_owned()),
    };
    let hint = match names.iter().any(|name| name == VERSION_HINT) {
        true => String::from_utf8_lossy(&storage.read(&format!("{folder}/{VERSION_HINT}"))?).into_owned(),
        false => String::new(),
    };
    let name = newest(&names, hint.trim()).context(|| folder.to_owned())?;
    Ok(format!("{folder}/{name}"))
}

/// A hint is written after its commit and may lag behind it, so it decides only what the names leave open.
fn newest<'a>(names: &'a [String], hint: &str) -> Result<&'a str> {
    let mut files: Vec<(&str, &str)> = names.iter().filter_map(|name| Some((name.as_str(), stem(name)?))).collect();
    ensure!(!files.is_empty(), NotFound, "not an Iceberg table: there is no *.metadata.json file");
    let hint = stem(hint).unwrap_or(hint);
    let is_hinted = |stem: &str| stem == hint || stem.strip_prefix('v') == Some(hint);

    // A hinted file without a version number can't be shown to lag.
    if !files.iter().any(|(_, stem)| is_hinted(stem) && version(stem).is_none()) {
        let newest = files.iter().filter_map(|(_, stem)| version(stem)).max();
        ensure!(version(hint) <= newest, NotFound, "{VERSION_HINT} names {hint}, but that metadata file is missing");
        files.retain(|(_, stem)| version(stem) == newest);
    }
    if files.iter().any(|(_, stem)| is_hinted(stem)) {
        files.retain(|(_, stem)| is_hinted(stem));
    }
    let mut names: Vec<&str> = files.into_iter().map(|(name, _)| name).collect();
    names.sort_unstable();
    match names[..] {
        [only] => Ok(only),
        _ => bail!(InvalidArgument, "each of {} may be the newest version; open one of them", names.join(", ")),
    }
}

fn stem(name: &str) -> Option<&str> {
    SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))
}

/// The 3 of `v3`, `3` or `00003-<uuid>`.
fn version(stem: &str) -> Option<u64> {
    // A commit in progress is named by a bare UUID, which may begin with digits alone.
    if stem.split('-').map(str::len).eq([8, 4, 4, 4, 12]) {
        return None;
    }
    stem.strip_prefix('v').unwrap_or(stem).split('-').next()?.parse().ok()
}
