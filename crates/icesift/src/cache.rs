//! The public side of the caches: a folder to keep things in, and what the caches have done.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use icesift_cache::{Folder, Shelf};
use icesift_error::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A folder on this machine, for bytes that were fetched from stores and for [indexes](crate::Table::build_index).
///
/// Any number of processes may share one. icesift uses only a subfolder that is private to the user.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path();
/// let cache = icesift::CacheDir::open(path)?;
/// icesift::OpenOptions::new().cache_dir(&cache).open("../../examples/trips")?.build_index("id")?;
/// assert!(cache.usage().index_bytes > 0);
/// cache.clear()?;
/// assert_eq!(cache.usage().index_bytes, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct CacheDir(pub(crate) Arc<Folder>);

/// What a [`CacheDir`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheDirUsage {
    /// The size of what was fetched from stores.
    pub remote_bytes: u64,
    /// The size of the indexes.
    pub index_bytes: u64,
}

/// What a [session's](crate::Session::cache_stats) caches have done in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// How often something was found in memory or in the folder, such as a manifest, a page or a block of remote bytes.
    pub hits: u64,
    /// How often something had to be fetched or decoded instead.
    pub misses: u64,
    /// What is in memory now.
    pub bytes: u64,
}

impl CacheDir {
    /// The size limit unless another is given, which is 10 GiB.
    pub const DEFAULT_SIZE: u64 = 10 << 30;

    /// Creates the folder if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_size(path, Self::DEFAULT_SIZE)
    }

    /// The same, with a limit in bytes. What was used longest ago is evicted first, but indexes only for other indexes.
    pub fn open_with_size(path: impl AsRef<Path>, bytes: u64) -> Result<Self> {
        ensure!(!path.as_ref().as_os_str().is_empty(), InvalidArgument, "the path of the cache folder is empty");
        let is_url = path.as_ref().to_str().is_some_and(icesift_storage::is_url);
        ensure!(!is_url, InvalidArgument, "the cache folder must be on this machine, and can't be a URL");
        Folder::open(path.as_ref(), bytes).map(Arc::new).map(Self)
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Goes through the folder.
    pub fn usage(&self) -> CacheDirUsage {
        CacheDirUsage { remote_bytes: self.0.usage(Shelf::RemoteBytes), index_bytes: self.0.usage(Shelf::Indexes) }
    }

    /// Removes all that icesift keeps there, indexes included. Scans that are running are not disturbed.
    pub fn clear(&self) -> Result<()> {
        self.0.clear()
    }
}

impl fmt::Debug for CacheDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CacheDir").field("path", &self.path()).field("size", &self.0.limit()).finish()
    }
}

/// A pickled table names its cache folder, so that worker processes use it too.
pub(crate) mod pickled {
    use super::*;

    pub fn serialize<S: Serializer>(cache: &Option<CacheDir>, serializer: S) -> Result<S::Ok, S::Error> {
        cache.as_ref().and_then(|cache| Some((cache.path().to_str()?, cache.0.limit()))).serialize(serializer)
    }

    /// A worker on another machine may be unable to use that path, and then does without.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CacheDir>, D::Error> {
        let named = Option::<(String, u64)>::deserialize(deserializer)?;
        Ok(named.and_then(|(path, bytes)| CacheDir::open_with_size(path, bytes).ok()))
    }
}
