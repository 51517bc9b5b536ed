//! What many scans share.

use std::fmt;
use std::path::PathBuf;
#[cfg(feature = "stores")]
use std::sync::Arc;

use icesift_error::{Result, ensure};
#[cfg(feature = "stores")]
use icesift_storage::object_store::ObjectStore;
use icesift_storage::{Caches, Connections};

use crate::cache::{CacheDir, CacheStats};
use crate::capacity::{Capacity, DEFAULT_MEMORY_BUDGET, check_threads, cores};

/// One set of threads, one memory budget, one set of connections and the caches, for all the scans of the tables
/// opened in it.
///
/// Outside a session each run of a scan has its own. Clones are the same session.
///
/// ```
/// let session = icesift::Session::builder().threads(4).memory_budget(256 << 20).build()?;
/// let scan = session.open("../../examples/trips")?.scan().filter("fare > 20").build()?;
/// let counts = std::thread::scope(|threads| {
///     let scans = [(); 8].map(|()| threads.spawn(|| scan.count()));
///     scans.map(|scan| scan.join().unwrap())
/// });
/// assert!(counts.into_iter().all(|count| count.is_ok()));
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone)]
pub struct Session {
    pub(crate) capacity: Capacity,
    pub(crate) connections: Connections,
    pub(crate) caches: Caches,
}

/// Builds a [`Session`].
#[derive(Clone, Default)]
#[must_use]
pub struct SessionBuilder {
    threads: Option<usize>,
    memory_budget: Option<usize>,
    cache_size: usize,
    cache_dir: Option<PathBuf>,
    cache_dir_size: Option<u64>,
    #[cfg(feature = "stores")]
    stores: Vec<(String, Arc<dyn ObjectStore>)>,
}

impl Session {
    /// Starts from the defaults.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// What the caches have done so far.
    ///
    /// ```
    /// let session = icesift::Session::builder().cache_size(64 << 20).build()?;
    /// let scan = session.open("../../examples/trips")?.scan().filter("fare > 20").build()?;
    /// scan.collect()?;
    /// let misses = session.cache_stats().misses;
    /// scan.collect()?;
    /// assert_eq!(session.cache_stats().misses, misses);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn cache_stats(&self) -> CacheStats {
        let icesift_cache::Counts { hits, misses, bytes } = self.caches.counts();
        CacheStats { hits, misses, bytes }
    }
}

impl SessionBuilder {
    /// How many threads decode at once, for all scans together. The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// About the most bytes that all scans together hold, beyond the rows that they have returned. The default is
    /// 128 MiB for each thread.
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.memory_budget = Some(bytes);
        self
    }

    /// How many bytes of decoded manifests, footers, deletes, dictionaries and pages to keep for later scans, beyond the
    /// memory budget. The default is 0.
    pub fn cache_size(mut self, bytes: usize) -> Self {
        self.cache_size = bytes;
        self
    }

    /// Where to keep what is fetched from stores, and indexes. See [`CacheDir`]. By default nothing is kept on disk.
    pub fn cache_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(path.into());
        self
    }

    /// The most bytes to keep in the [`cache_dir`](Self::cache_dir). The default is 10 GiB.
    pub fn cache_dir_size(mut self, bytes: u64) -> Self {
        self.cache_dir_size = Some(bytes);
        self
    }

    /// Reads the files under a URL such as `s3://bucket` or `memory://lake` from this store, whatever the storage options
    /// say. A file's key is all that follows the bucket or host. Of several prefixes, the longest applies.
    #[cfg(feature = "stores")]
    pub fn object_store(mut self, url_prefix: impl Into<String>, store: Arc<dyn ObjectStore>) -> Self {
        self.stores.push((url_prefix.into(), store));
        self
    }

    /// No thread is started until a scan needs it.
    pub fn build(self) -> Result<Session> {
        let threads = self.threads.unwrap_or_else(cores);
        check_threads(threads)?;
        let memory_budget = self.memory_budget.unwrap_or(threads.saturating_mul(DEFAULT_MEMORY_BUDGET));
        let connections = Connections::for_session();
        #[cfg(feature = "stores")]
        let connections =
            self.stores.into_iter().try_fold(connections, |all, (url, store)| all.with_store(&url, store))?;
        let is_consistent = self.cache_dir.is_some() || self.cache_dir_size.is_none();
        ensure!(is_consistent, InvalidArgument, "`cache_dir_size` is of no use without a `cache_dir`");
        let open = |path| CacheDir::open_with_size(path, self.cache_dir_size.unwrap_or(CacheDir::DEFAULT_SIZE));
        let caches = Caches::new(self.cache_size, self.cache_dir.map(open).transpose()?.map(|folder| folder.0));
        Ok(Session { capacity: Capacity::shared(threads, memory_budget), connections, caches })
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("threads", &self.capacity.threads).finish_non_exhaustive()
    }
}

impl fmt::Debug for SessionBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threads, memory_budget, cache_size, cache_dir, .. } = self;
        f.debug_struct("SessionBuilder")
            .field("threads", threads)
            .field("memory_budget", memory_budget)
            .field("cache_size", cache_size)
            .field("cache_dir", cache_dir)
            .finish_non_exhaustive()
    }
}
