//! What tells a file from another that had the same path at another time.
//!
//! A table never changes a file that a snapshot has added, so its metadata is enough for that, and no store need be
//! asked. Any other file is known by its ETag or its times, which are checked whenever it is opened.

use std::fs::Metadata;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use icesift_cache::Key;

/// File times come from a clock that stands still for up to this long.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// The same on a file system that records only seconds.
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

/// A file, with what a manifest or a listing says of it.
#[derive(Clone, Copy)]
pub struct FileId<'a> {
    pub path: &'a str,
    /// It may be wrong.
    pub size: Option<u64>,
    /// The snapshot that added it to its table.
    pub added_by: Option<i64>,
}

impl<'a> FileId<'a> {
    /// One of which nothing else is known.
    pub fn at(path: &'a str) -> Self {
        Self { path, size: None, added_by: None }
    }

    pub(crate) fn recorded_key(self, table_uuid: &str) -> Option<Key> {
        Some(Key::of(&[&"table file", &table_uuid, &self.path, &self.size, &self.added_by?]))
    }
}

/// Stands for what a read of the file gives once this has returned. `None` if its times can't tell.
pub(crate) fn local_key(path: &Path, metadata: &Metadata) -> Option<Key> {
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    // Anybody can set the time of modification, but not that of the last change.
    #[cfg(unix)]
    let (changed, inode) =
        (Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32), metadata.ino());
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0_u64);

    // Another write within the same tick would leave the times as they are.
    let age = SystemTime::now().duration_since(UNIX_EPOCH + changed).unwrap_or_default();
    if changed.subsec_nanos() == 0 && age < COARSE_CLOCK_TICK {
        return None;
    }
    if age < CLOCK_TICK {
        thread::sleep(CLOCK_TICK - age);
    }
    let (path, [modified, changed]) =
        (std::path::absolute(path).ok()?, [modified, changed].map(|it| it.as_nanos() as u64));
    Some(Key::of(&[&"local file", &path.as_os_str().as_encoded_bytes(), &inode, &metadata.len(), &modified, &changed]))
}
