//! What the names of metadata files say about their versions.

use icesift_error::{Result, bail, ensure};

pub(super) const VERSION_HINT: &str = "version-hint.text";
const SUFFIXES: [&str; 3] = [".gz.metadata.json", ".metadata.json.gz", ".metadata.json"];

/// A hint is written after its commit and may lag behind it, so it decides only what the names leave open.
pub(super) fn newest<'a>(names: &'a [String], hint: &str) -> Result<&'a str> {
    let mut files: Vec<&str> = names.iter().map(String::as_str).filter(|name| stem(name).is_some()).collect();
    ensure!(!files.is_empty(), NotFound, "not an Iceberg table: there is no *.metadata.json file");

    // A hinted file without a version number can't be shown to lag.
    if !files.iter().any(|name| is_hinted(name, hint) && version(name).is_none()) {
        let newest = files.iter().filter_map(|name| version(name)).max();
        let hint = stem(hint).unwrap_or(hint);
        ensure!(number(hint) <= newest, NotFound, "{VERSION_HINT} names {hint}, but that metadata file is missing");
        files.retain(|name| version(name) == newest);
    }
    if files.iter().any(|name| is_hinted(name, hint)) {
        files.retain(|name| is_hinted(name, hint));
    }
    files.sort_unstable();
    match files[..] {
        [only] => Ok(only),
        _ => bail!(InvalidArgument, "each of {} may be the newest version; open one of them", files.join(", ")),
    }
}

/// The metadata files that have a version, highest first.
pub(super) fn by_version(names: &[String]) -> Vec<(u64, &str)> {
    let mut files: Vec<_> = names.iter().filter_map(|name| Some((version(name)?, name.as_str()))).collect();
    files.sort_unstable_by(|a, b| b.cmp(a));
    files
}

pub(super) fn is_hinted(name: &str, hint: &str) -> bool {
    let hint = stem(hint).unwrap_or(hint);
    stem(name).is_some_and(|stem| stem == hint || stem.strip_prefix('v') == Some(hint))
}

fn stem(name: &str) -> Option<&str> {
    SUFFIXES.iter().find_map(|suffix| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    })
}

fn version(name: &str) -> Option<u64> {
    number(stem(name)?)
}

/// The 3 of `v3`, `3` or `00003-<uuid>`.
fn number(stem: &str) -> Option<u64> {
    // A commit in progress is named by a bare UUID, which may begin with digits alone.
    if stem.split('-').map(str::len).eq([8, 4, 4, 4, 12]) {
        return None;
    }
    stem.strip_prefix('v').unwrap_or(stem).split('-').next()?.parse().ok()
}
