//! Output files that are either complete or left as they were.

use std::fs::{self, File};
use std::path::Path;
use std::process;

use crate::Result;

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Has `write` fill a draft beside `path`, which then takes its place.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let failed = |error| format!("can't write {}: {error}", path.display());
    let existing = fs::metadata(path).ok();
    // A device or a named pipe must be written to, never replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&File::create(path).map_err(failed)?);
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
