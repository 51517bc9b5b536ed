//! Reads files by the paths that a table records for them, wherever they now are, and counts what it reads.

mod counters;
mod local;
mod relocation;
mod source;

use std::sync::Arc;

use bytes::Bytes;
use icesift_error::{Context, MAX_DECODED_BYTES, Result, bail, ensure};

use crate::counters::Counters;
pub use crate::counters::Counts;
use crate::local::LocalFile;
use crate::relocation::{Relocation, Spelling};
pub use crate::source::Source;

/// Access to files. Clones share their counters.
#[derive(Clone, Debug)]
pub struct Storage {
    relocation: Arc<Relocation>,
    counters: Arc<Counters>,
}

impl Storage {
    /// The local file system, with every path read where it says.
    pub fn local() -> Self {
        Self { relocation: Arc::default(), counters: Arc::default() }
    }

    /// Also reads paths under each first prefix from under the second.
    ///
    /// Within one call the longest prefix wins. Rules from an earlier call beat those from a later one.
    pub fn with_relocation(&self, rules: &[(String, String)]) -> Self {
        Self { relocation: Arc::new(self.relocation.then(rules)), counters: self.counters.clone() }
    }

    /// The same files, counted from zero.
    pub fn with_fresh_counters(&self) -> Self {
        Self { relocation: self.relocation.clone(), counters: Arc::default() }
    }

    /// What has been read so far.
    pub fn counts(&self) -> Counts {
        self.counters.counts()
    }

    /// Opens a file to read ranges of it.
    pub fn open(&self, path: &str) -> Result<Source> {
        self.at(path, |local| self.open_local(local))
    }

    /// Reads a whole file, of at most [`MAX_DECODED_BYTES`].
    pub fn read(&self, path: &str) -> Result<Bytes> {
        self.at(path, |local| {
            let source = self.open_local(local)?;
            let len = source.len();
            ensure!(len <= MAX_DECODED_BYTES as u64, LimitExceeded, "its {len} bytes are past the limit of 1 GiB");
            source.read(0..len)
        })
    }

    /// The names in a folder, in no order, or `None` if there is no such folder.
    pub fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        self.at(folder, local::list)
    }

    /// Names a file for an error: where it is, and also where the table says it is if that differs.
    pub fn describe(&self, path: &str) -> String {
        match self.relocation.apply(path) {
            Some(actual) if Spelling::of(&actual) != Spelling::of(path) => format!("{actual} (recorded as {path})"),
            _ => path.to_owned(),
        }
    }

    fn open_local(&self, path: &str) -> Result<Source> {
        Ok(Source::new(LocalFile::open(path)?, self.counters.clone()))
    }

    /// Runs `action` on the place where `recorded` now is.
    fn at<T>(&self, recorded: &str, action: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let moved = self.relocation.apply(recorded);
        local_path(moved.as_deref().unwrap_or(recorded)).and_then(action).context(|| self.describe(recorded))
    }
}

/// The absolute form of a path on the local file system, or `None` for any other path.
pub fn absolute_local_path(path: &str) -> Option<String> {
    std::path::absolute(local_path(path).ok()?).ok()?.into_os_string().into_string().ok()
}

fn local_path(path: &str) -> Result<&str> {
    match Spelling::of(path) {
        Spelling { scheme: None, rest } => Ok(rest),
        Spelling { scheme: Some(scheme), .. } => bail!(
            Unsupported,
            "{scheme} storage is not supported; if there is a local copy, map this prefix to it with `relocate`"
        ),
    }
}

#[cfg(test)]
mod tests {
    use icesift_error::ErrorKind;

    use super::*;

    fn folder_with_digits() -> (tempfile::TempDir, String) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("digits"), "0123456789").unwrap();
        let path = folder.path().to_str().unwrap().to_owned();
        (folder, path)
    }

    #[test]
    fn reads_ranges_and_counts_them() {
        let (_guard, folder) = folder_with_digits();
        let storage = Storage::local();
        let source = storage.open(&format!("file://{folder}/digits")).unwrap();
        assert_eq!(source.len(), 10);
        assert_eq!(source.read(3..6).unwrap(), "345");
        assert_eq!(storage.read(&format!("file:{folder}/digits")).unwrap(), "0123456789");
        assert_eq!(storage.counts(), Counts { requests: 2, bytes: 13 });
        assert_eq!(storage.with_fresh_counters().counts(), Counts::default());
    }

    #[test]
    fn a_range_outside_the_file_is_corrupt() {
        let (_guard, folder) = folder_with_digits();
        let source = Storage::local().open(&format!("{folder}/digits")).unwrap();
        for (start, end) in [(0, 11), (0, u64::MAX), (6, 3)] {
            assert_eq!(source.read(start..end).unwrap_err().kind(), ErrorKind::Corrupt);
        }
    }

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let (_guard, folder) = folder_with_digits();
        let path = format!("{folder}/digits");
        let source = Storage::local().open(&path).unwrap();
        std::fs::write(&path, "01").unwrap();
        assert_eq!(source.read(0..10).unwrap_err().kind(), ErrorKind::Io);
    }

    #[test]
    fn errors_name_the_recorded_and_the_actual_path() {
        let (_guard, folder) = folder_with_digits();
        let storage = Storage::local().with_relocation(&[("s3://bucket/t".into(), folder.clone())]);
        assert_eq!(storage.read("s3a://bucket/t/digits").unwrap().len(), 10);

        let missing = storage.read("s3://bucket/t/gone").unwrap_err();
        assert_eq!(missing.kind(), ErrorKind::NotFound);
        assert!(missing.to_string().starts_with(&format!("{folder}/gone (recorded as s3://bucket/t/gone): ")));

        let remote = storage.read("s3://bucket/other").unwrap_err();
        assert_eq!(remote.kind(), ErrorKind::Unsupported);
        assert!(remote.to_string().contains("`relocate`"));
    }

    #[test]
    fn only_folders_are_listed_and_only_files_are_read() {
        let (_guard, folder) = folder_with_digits();
        let storage = Storage::local();
        assert_eq!(storage.list(&folder).unwrap().unwrap(), ["digits"]);
        assert_eq!(storage.list(&format!("{folder}/digits")).unwrap(), None);
        assert_eq!(storage.list(&format!("{folder}/gone")).unwrap(), None);
        assert_eq!(storage.read(&folder).unwrap_err().kind(), ErrorKind::Io);
    }
}
