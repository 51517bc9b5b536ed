//! From a recorded path to its bytes.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use icesift_cache::Key;
use icesift_error::{Context, MAX_DECODED_BYTES, Result, ensure};

use crate::access::Access;
use crate::caches::Caches;
use crate::counters::{Counters, Counts};
use crate::fetch::{Fetched, footer_len, tail_len};
use crate::identity::{FileId, local_key};
use crate::local::{self, LocalFile};
use crate::metadata_cache::{MetadataCache, Part};
use crate::relocation::{Relocation, Spelling};
use crate::remote::{CachedObject, Connections, Object, Pending, Stores, UsedAnswers, spawn};
use crate::secrets::without_secrets;
use crate::source::{File, Source};

/// Access to files. Clones share their counters.
#[derive(Clone, Debug)]
pub struct Storage {
    relocation: Arc<Relocation>,
    stores: Arc<Stores>,
    metadata_cache: Arc<MetadataCache>,
    caches: Caches,
    /// That of the table whose files are read, if it has one.
    table_uuid: Option<Arc<str>>,
    counters: Arc<Counters>,
    used_answers: Arc<UsedAnswers>,
    /// What relative paths start from.
    directory: Arc<Path>,
    is_confined: bool,
}

/// A file whose first request may be under way. Dropping it calls that off.
pub struct Opening(Box<dyn FnOnce() -> Result<Source>>);

type Finish = dyn FnOnce(&Storage) -> Result<Source>;

enum Place {
    Local(PathBuf),
    Remote(Object),
}

impl Storage {
    /// Local files, and the object stores that the environment gives access to.
    pub fn local() -> Self {
        Self::with_stores(Stores::default())
    }

    pub fn new(access: Access) -> Result<Self> {
        Stores::new(access).map(Self::with_stores)
    }

    fn with_stores(stores: Stores) -> Self {
        let (relocation, metadata_cache, caches, counters, used_answers) = Default::default();
        Self {
            relocation,
            stores: Arc::new(stores),
            metadata_cache,
            caches,
            table_uuid: None,
            counters,
            used_answers,
            directory: Path::new("").into(),
            is_confined: false,
        }
    }

    /// Reaches stores through these connections, and no longer through some of its own.
    pub fn with_connections(&self, connections: &Connections) -> Self {
        Self { stores: Arc::new(self.stores.with_connections(connections)), ..self.clone() }
    }

    /// Also reads paths under each first prefix from under the second.
    ///
    /// Within one call the longest prefix wins. Rules from an earlier call beat those from a later one.
    pub fn with_relocation(&self, rules: &[(String, String)]) -> Self {
        Self { relocation: Arc::new(self.relocation.then(rules)), ..self.clone() }
    }

    /// Takes relative paths to start from here, wherever the process moves to.
    pub fn within(&self, directory: &str) -> Self {
        Self { directory: Path::new(directory).into(), ..self.clone() }
    }

    /// Keeps up to this many bytes of remote manifests and footers, which must never change.
    pub fn with_metadata_cache(&self, bytes: usize) -> Self {
        Self { metadata_cache: Arc::new(MetadataCache::new(bytes)), ..self.clone() }
    }

    /// Starts from the manifests and footers that `older` has kept.
    pub fn with_metadata_cache_of(&self, older: &Self) -> Self {
        Self { metadata_cache: older.metadata_cache.clone(), ..self.clone() }
    }

    pub fn with_caches(&self, caches: &Caches) -> Self {
        Self { caches: caches.clone(), ..self.clone() }
    }

    /// For the files of the table with this UUID. Without one, they are checked as any other files are.
    pub fn for_table(&self, uuid: Option<&str>) -> Self {
        Self { table_uuid: uuid.map(Arc::from), ..self.clone() }
    }

    /// The same files, counted from zero.
    pub fn with_fresh_counters(&self) -> Self {
        Self { counters: Arc::default(), used_answers: Arc::default(), ..self.clone() }
    }

    /// Removes the remote bytes that have been read since the counters were fresh from the caches.
    pub fn forget_what_was_read(&self) {
        self.used_answers.forget(&self.caches);
    }

    /// Refuses local files, except within the folders that paths are relocated to.
    pub fn confined(&self) -> Self {
        Self { is_confined: true, ..self.clone() }
    }

    /// What has been read so far.
    pub fn counts(&self) -> Counts {
        self.counters.counts()
    }

    /// The time spent in reading local files, summed over threads.
    pub fn disk_time(&self) -> Duration {
        self.counters.disk_time()
    }

    pub fn is_remote(&self, path: &str) -> bool {
        is_url(self.relocation.apply(path).as_deref().unwrap_or(path))
    }

    pub fn caches(&self) -> &Caches {
        &self.caches
    }

    /// Stands for a file's contents by what its table records, wherever the file now is. `None` if that is too little.
    pub fn recorded_key(&self, file: FileId<'_>) -> Option<Key> {
        file.recorded_key(self.table_uuid.as_deref()?)
    }

    /// Stands for a file's contents, without opening it or making a request. `None` if they can't be told that way.
    pub fn key_of(&self, file: FileId<'_>) -> Option<Key> {
        match self.place(file.path).ok()? {
            Place::Local(path) => local_key(&path, &std::fs::metadata(&path).ok()?),
            Place::Remote(object) => self.cached(object, file).trusted_key(),
        }
    }

    /// Opens a file to read ranges of it. A remote one comes with its end in memory.
    pub fn open(&self, path: &str) -> Result<Source> {
        self.start_opening(FileId::at(path)).wait()
    }

    /// [`open`](Self::open), without waiting.
    pub fn start_opening(&self, file: FileId<'_>) -> Opening {
        self.start_opening_with(file, tail_len(file.size))
    }

    /// [`start_opening`](Self::start_opening) for the footer alone, so that a small file is not fetched whole.
    pub fn start_opening_end(&self, file: FileId<'_>) -> Opening {
        self.start_opening_with(file, footer_len(file.size))
    }

    fn start_opening_with(&self, file: FileId<'_>, tail_len: u64) -> Opening {
        let (storage, recorded) = (self.clone(), file.path.to_owned());
        let finish: Box<Finish> = match self.place(file.path) {
            Ok(Place::Remote(object)) => {
                let object = self.cached(object, file);
                let footer = self.metadata_cache.get(&object, Part::Footer);
                let tail = footer.ok_or_else(|| spawn(object.clone().get_tail(tail_len)));
                Box::new(move |Self { caches, metadata_cache, .. }| {
                    let Fetched { version, start, bytes } = tail.or_else(Pending::wait)?;
                    let key = caches.are_on().then(|| object.version_key(&version)).flatten();
                    let file = File::Remote(object, version, metadata_cache.clone());
                    Ok(Source::new(file, key, caches).with_span(start, bytes))
                })
            }
            Ok(Place::Local(path)) => Box::new(move |storage| storage.open_local(&path, &storage.caches)),
            Err(error) => Box::new(move |_| Err(error)),
        };
        Opening(Box::new(move || finish(&storage).context(|| storage.describe(&recorded))))
    }

    /// Reads a whole file, of at most [`MAX_DECODED_BYTES`]. No cache is asked, so this proves the login.
    pub fn read(&self, path: &str) -> Result<Bytes> {
        let uncached = Self { caches: Caches::default(), metadata_cache: Arc::default(), ..self.clone() };
        uncached.read_immutable(FileId::at(path))
    }

    /// [`read`](Self::read) for a file that never changes, and so may be cached.
    pub fn read_immutable(&self, file: FileId<'_>) -> Result<Bytes> {
        self.at(file.path, |place| match place {
            Place::Local(path) => {
                let source = self.open_local(&path, &Caches::default())?;
                check_size(source.len())?;
                source.read(0..source.len())
            }
            Place::Remote(object) => {
                let object = self.cached(object, file);
                if let Some(cached) = self.metadata_cache.get(&object, Part::Whole) {
                    return Ok(cached.bytes);
                }
                let fetched = spawn(object.clone().get_all()).wait()?;
                self.metadata_cache.put(&object, Part::Whole, fetched.clone());
                Ok(fetched.bytes)
            }
        })
    }

    /// Reads one range of a file, in one request.
    pub fn read_range(&self, file: FileId<'_>, range: Range<u64>) -> Result<Bytes> {
        self.at(file.path, |place| {
            check_size(range.end.saturating_sub(range.start))?;
            match place {
                Place::Local(path) => self.open_local(&path, &Caches::default())?.read(range),
                Place::Remote(object) => Ok(spawn(self.cached(object, file).get_range(range)).wait()?.bytes),
            }
        })
    }

    /// The names in a folder, in no order, or `None` if there is no such folder.
    pub fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        self.at(folder, |place| match place {
            Place::Local(folder) => local::list(&folder),
            Place::Remote(folder) => Ok(Some(spawn(folder.list()).wait()?).filter(|names| !names.is_empty())),
        })
    }

    /// The objects at any depth below a remote folder: the rest of each one's path, and its size.
    pub fn list_objects(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let list = || spawn(Object::new(folder, &self.stores, &self.counters)?.list_below()).wait();
        list().context(|| self.describe(folder))
    }

    /// Names a file for an error: where it is, and also where the table says it is if that differs.
    pub fn describe(&self, path: &str) -> String {
        let recorded = without_secrets(path);
        match self.relocation.apply(path) {
            Some(actual) if Spelling::of(&actual) != Spelling::of(path) => {
                format!("{} (recorded as {recorded})", without_secrets(&actual))
            }
            _ => recorded,
        }
    }

    fn open_local(&self, path: &Path, caches: &Caches) -> Result<Source> {
        let file = LocalFile::open(path)?;
        let key = caches.are_on().then(|| file.key(path)).flatten();
        Ok(Source::new(File::Local(file, self.counters.clone()), key, caches))
    }

    fn cached(&self, object: Object, file: FileId<'_>) -> CachedObject {
        CachedObject::new(object, &self.caches, &self.used_answers, self.recorded_key(file), file.size)
    }

    fn at<T>(&self, recorded: &str, action: impl FnOnce(Place) -> Result<T>) -> Result<T> {
        self.place(recorded).and_then(action).context(|| self.describe(recorded))
    }

    /// Where `recorded` now is.
    fn place(&self, recorded: &str) -> Result<Place> {
        let moved = self.relocation.apply(recorded);
        let path = moved.as_deref().unwrap_or(recorded);
        let Spelling { scheme: None, rest } = Spelling::of(path) else {
            return Object::new(path, &self.stores, &self.counters).map(Place::Remote);
        };
        let stays_in_folder = || moved.is_some() && recorded.split(['/', '\\']).all(|name| name != "..");
        ensure!(
            !self.is_confined || stays_in_folder(),
            PermissionDenied,
            "a table from a remote place may not read local files; if you trust it, pass `allow_local_files`"
        );
        Ok(Place::Local(self.directory.join(rest)))
    }
}

impl Opening {
    pub fn wait(self) -> Result<Source> {
        self.0()
    }
}

pub(crate) fn check_size(len: u64) -> Result<()> {
    ensure!(len <= MAX_DECODED_BYTES as u64, LimitExceeded, "its {len} bytes are past the limit of 1 GiB");
    Ok(())
}

/// Whether a path names something other than a local file.
pub fn is_url(path: &str) -> bool {
    Spelling::of(path).scheme.is_some()
}

/// A local file's path without any `file:` before it.
pub fn local_path(path: &str) -> &str {
    Spelling::of(path).rest
}

/// The absolute form of a path on the local file system, or `None` for any other path.
pub fn absolute_local_path(path: &str) -> Option<String> {
    let Spelling { scheme: None, rest } = Spelling::of(path) else { return None };
    std::path::absolute(rest).ok()?.into_os_string().into_string().ok()
}
