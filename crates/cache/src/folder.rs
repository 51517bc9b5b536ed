//! Entries on disk, under a size limit, for any number of threads and processes.
//!
//! An entry is written under a temporary name and then renamed, so nobody sees half of one. It is not synced: what a
//! power cut damages fails its checksum, like any other damage.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;
use std::{fmt, io};

use icesift_error::{Context, Error, Result, ensure};

use crate::ledger::Ledger;
use crate::{EntryReader, Key, entry, private};

/// Most file systems give a file whole blocks of this size.
const BLOCK_BYTES: u64 = 4 << 10;
/// Only the holder of the lock writes, so one name will do. What a killed process left there is overwritten.
const INCOMING: &str = "incoming";
const LEDGER: &str = "ledger";

pub struct Folder {
    /// As the user named it, but absolute. Only `own` is ever changed.
    path: PathBuf,
    own: PathBuf,
    limit: u64,
    is_stuck: AtomicBool,
}

/// The kinds of entries, in the order in which they are evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    RemoteBytes,
    /// These took a scan to build, and only the user builds them again.
    Indexes,
}

/// The entries of one group can be listed.
#[derive(Clone, Copy, Debug)]
pub struct EntryName {
    pub shelf: Shelf,
    pub group: Key,
    pub key: Key,
}

/// An entry that was found on disk.
struct Found {
    shelf: Shelf,
    last_used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl Folder {
    /// Creates it if need be.
    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        let open = || -> Result<Self> {
            let path = std::path::absolute(path)?;
            Ok(Self { own: private::own_folder(&path)?, path, limit, is_stuck: false.into() })
        };
        open().context(|| describe(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// `None` if there is no such entry of this version.
    pub fn read(&self, name: EntryName) -> Option<EntryReader> {
        EntryReader::new(File::open(self.path_of(name)).ok()?, name.to_string())
    }

    /// The keys of a group's entries, sorted.
    pub fn list(&self, shelf: Shelf, group: Key) -> Vec<Key> {
        let files = children(&self.own.join(shelf.name()).join(group.to_string()));
        let mut keys: Vec<_> = files.filter_map(|file| Key::parse(file.file_name().to_str()?)).collect();
        keys.sort_unstable();
        keys
    }

    /// Adds or replaces entries, each given by its sections. To make room it evicts others, but none from a later shelf.
    pub fn write(&self, entries: &[(EntryName, &[&[u8]])]) -> Result<()> {
        let write = || -> Result<()> {
            let mut ledger = self.lock()?;
            entries.iter().try_for_each(|(name, sections)| {
                self.make_room(&mut ledger, name.shelf, size_on_disk(entry::encoded_len(sections)))?;
                let incoming = self.own.join(INCOMING);
                let written = self.write_by_way_of(&incoming, *name, sections);
                written.inspect_err(|_| _ = fs::remove_file(&incoming)).map_err(Error::from)
            })
        };
        write().context(|| describe(&self.path))
    }

    pub fn remove(&self, name: EntryName) {
        let _ = fs::remove_file(self.path_of(name));
    }

    /// The bytes on a shelf.
    pub fn usage(&self, shelf: Shelf) -> u64 {
        self.entries(shelf).iter().map(|entry| entry.bytes).sum()
    }

    pub fn clear(&self) -> Result<()> {
        let clear = || -> Result<()> {
            let mut ledger = self.lock()?;
            Shelf::ALL.into_iter().flat_map(|shelf| self.entries(shelf)).try_for_each(|entry| entry.remove())?;
            let _ = fs::remove_file(self.own.join(INCOMING));
            Ok(ledger.set_count(0)?)
        };
        clear().context(|| describe(&self.path))
    }

    fn lock(&self) -> io::Result<Ledger> {
        // Deleting the folder is a way to clear it too.
        private::own_folder(&self.path)?;
        Ledger::lock(&self.own.join(LEDGER), &self.is_stuck)
    }

    fn write_by_way_of(&self, incoming: &Path, name: EntryName, sections: &[&[u8]]) -> io::Result<()> {
        let path = self.path_of(name);
        entry::write(private::for_writing().truncate(true).open(incoming)?, &name.to_string(), sections)?;
        path.parent().map_or(Ok(()), private::create_folders)?;
        fs::rename(incoming, path)
    }

    /// Counts `bytes` more. Going through the folder is slow, so when that is needed it frees a tenth of the limit.
    fn make_room(&self, ledger: &mut Ledger, shelf: Shelf, bytes: u64) -> Result<()> {
        let limit = self.limit;
        let too_small = format_args!(
            "{bytes} more bytes don't fit in its limit of {limit} bytes; raise `cache_dir_size` (--cache-dir-size)"
        );
        ensure!(bytes <= limit, LimitExceeded, "{too_small}");
        let mut count = ledger.count().unwrap_or(u64::MAX);
        if count > limit - bytes {
            let mut entries: Vec<_> = Shelf::ALL.into_iter().flat_map(|shelf| self.entries(shelf)).collect();
            entries.sort_unstable_by_key(|entry| (entry.shelf, entry.last_used));
            count = entries.iter().map(|entry| entry.bytes).sum();
            for entry in entries.iter().filter(|entry| entry.shelf <= shelf) {
                let wanted = bytes + if entry.shelf == Shelf::Indexes { 0 } else { limit / 10 };
                if count + wanted > limit && entry.remove().is_ok() {
                    count -= entry.bytes;
                }
            }
            ensure!(count + bytes <= limit, LimitExceeded, "{too_small}");
        }
        Ok(ledger.set_count(count + bytes)?)
    }

    fn entries(&self, shelf: Shelf) -> Vec<Found> {
        let found = |file: fs::DirEntry| {
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            let (last_used, bytes) = (metadata.modified().ok()?, size_on_disk(metadata.len()));
            Some(Found { shelf, last_used, bytes, path: file.path() })
        };
        children(&self.own.join(shelf.name())).flat_map(|group| children(&group.path())).filter_map(found).collect()
    }

    fn path_of(&self, EntryName { shelf, group, key }: EntryName) -> PathBuf {
        [&self.own, Path::new(shelf.name()), group.to_string().as_ref(), key.to_string().as_ref()].iter().collect()
    }
}

fn describe(path: &Path) -> String {
    format!("the cache folder {}", path.display())
}

/// A folder that can't be listed counts as empty.
fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn size_on_disk(len: u64) -> u64 {
    len.next_multiple_of(BLOCK_BYTES)
}

impl Found {
    /// Its group's folder goes with the last entry.
    fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => self.path.parent().map(fs::remove_dir),
        };
        Ok(())
    }
}

impl Shelf {
    const ALL: [Self; 2] = [Self::RemoteBytes, Self::Indexes];

    fn name(self) -> &'static str {
        match self {
            Self::RemoteBytes => "bytes",
            Self::Indexes => "indexes",
        }
    }
}

impl fmt::Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.shelf.name(), self.group, self.key)
    }
}
