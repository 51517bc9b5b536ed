//! Files and folders that only their owner can use. On Windows they inherit their permissions.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// This user's own folder in `parent`, which may be anybody's and may hold other things.
pub(crate) fn own_folder(parent: &Path) -> io::Result<PathBuf> {
    #[cfg(unix)]
    let user = rustix::process::geteuid().as_raw();
    #[cfg(not(unix))]
    let user = "cache";
    let folder = parent.join(format!("icesift-{user}"));
    create_folders(&folder)?;
    let metadata = fs::symlink_metadata(&folder)?;
    let is_private = metadata.is_dir();
    // Whoever else can write to it could change our answers.
    #[cfg(unix)]
    let is_private = is_private && metadata.uid() == user && metadata.mode() & 0o077 == 0;
    let refusal = || format!("{} must be a folder that only its owner, this user, can use", folder.display());
    if is_private { Ok(folder) } else { Err(io::Error::new(io::ErrorKind::PermissionDenied, refusal())) }
}

pub(crate) fn create_folders(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Options that open a file for writing, and create it if need be.
pub(crate) fn for_writing() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true).create(true);
    options
}
