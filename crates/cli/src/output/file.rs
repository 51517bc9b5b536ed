//! Output files that are either complete or left as they were.

use std::fs::{self, File};
use std::path::Path;
use std::{iter, process};

use crate::Result;

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Has `write` fill a draft beside `path`, which then takes its place.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let failed = |error| format!("can't write {}: {error}", path.display());
    let existing = fs::metadata(path).ok();
    // A device, a named pipe or a file that the shell holds open must be written to, never replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file() || is_descriptor(path)) {
        return write(&File::options().append(true).open(path).map_err(failed)?);
    }

    let target = if existing.is_some() { fs::canonicalize(path) } else { std::path::absolute(path) }.map_err(failed)?;
    let draft = tempfile::Builder::new()
        .prefix(".icesift-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))
        .map_err(failed)?;
    let draft_path = draft.path().to_owned();
    ctrlc::set_handler(move || {
        let _ = fs::remove_file(&draft_path);
        process::exit(INTERRUPTED);
    })?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }

    write(draft.as_file())?;
    draft.persist(&target).map_err(|failure| failed(failure.error))?;
    Ok(())
}

/// Whether the path leads to one of the process's open files, as `/dev/stdout` and `/dev/fd/3` do.
fn is_descriptor(path: &Path) -> bool {
    let Ok(descriptors) = fs::canonicalize("/dev/fd") else { return false };
    let links = iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(fs::read_link(link).ok()?)));
    links.take(MAX_LINKS).filter_map(|link| link.parent()?.canonicalize().ok()).any(|folder| folder == descriptors)
}
