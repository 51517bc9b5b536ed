//! Processes that share a folder, and those that are killed, are tested in `tests/remote/test_cache_dir.py`.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, SystemTime};

use icesift_error::{ErrorKind, error};
use tempfile::TempDir;

use super::*;

struct Block(usize);

impl Cached for Block {
    fn bytes(&self) -> usize {
        self.0
    }
}

fn key(name: &str) -> Key {
    Key::of(&[&name])
}

fn file_in(memory: &Arc<Memory>, name: &str) -> FileCache {
    FileCache::new(memory, key(name))
}

/// How many of these places had to be loaded.
fn misses(file: &FileCache, places: std::ops::Range<u64>) -> usize {
    let mut loads = 0;
    for place in places {
        file.get_or_load(place, || Ok(Block(10_000)).inspect(|_| loads += 1)).unwrap();
    }
    loads
}

#[test]
fn parts_of_a_key_do_not_run_together() {
    assert_ne!(Key::of(&[&"ab", &"c"]), Key::of(&[&"a", &"bc"]));
    assert_ne!(Key::of(&[&None::<u64>, &Some(0_u64)]), Key::of(&[&Some(0_u64), &None::<u64>]));
    assert_eq!(Key::parse(&key("a").to_string()), Some(key("a")));
    assert_eq!(Key::parse("incoming"), None);
}

#[test]
fn a_large_scan_does_not_flush_what_small_ones_use() {
    let memory = Arc::new(Memory::new(2_000_000));
    let (small, large) = (file_in(&memory, "small"), file_in(&memory, "large"));
    assert_eq!([misses(&small, 0..50), misses(&small, 0..50)], [50, 0]);
    assert_eq!(misses(&large, 0..5000), 5000);
    assert_eq!(misses(&small, 0..50), 0);
    assert!((1_900_000..=2_000_000).contains(&memory.counts().bytes));
}

#[test]
fn what_is_used_again_displaces_an_earlier_large_scan() {
    let memory = Arc::new(Memory::new(2_000_000));
    misses(&file_in(&memory, "large"), 0..5000);
    let rounds = [(); 4].map(|()| misses(&file_in(&memory, "small"), 0..50));
    assert_eq!(rounds[3], 0, "{rounds:?}");
}

#[test]
fn those_who_miss_at_once_share_one_load() {
    let (memory, loads, start) = (Arc::new(Memory::new(1 << 20)), AtomicUsize::new(0), Barrier::new(8));
    let load = || {
        thread::sleep(Duration::from_millis(20));
        Ok(Block(loads.fetch_add(1, SeqCst)))
    };
    thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| (start.wait(), file_in(&memory, "a").get_or_load(0, load).unwrap()));
        }
    });
    assert_eq!((loads.into_inner(), memory.counts().hits, memory.counts().misses), (1, 7, 1));
}

#[test]
fn neither_an_error_nor_a_value_past_the_limit_is_kept() {
    let memory = Arc::new(Memory::new(5000));
    let file = file_in(&memory, "a");
    assert!(file.get_or_load::<Block>(0, || Err(error!(Io, "no"))).is_err());
    assert_eq!([misses(&file, 0..1), misses(&file, 0..1)], [1, 1]);
    assert_eq!(memory.counts().bytes, 0);
}

fn folder_of(limit: u64) -> (TempDir, Folder) {
    let parent = tempfile::tempdir().unwrap();
    let folder = Folder::open(parent.path(), limit).unwrap();
    (parent, folder)
}

fn name(shelf: Shelf, text: &str) -> EntryName {
    EntryName { shelf, group: key("group"), key: key(text) }
}

fn own_folder(folder: &Folder) -> PathBuf {
    private::own_folder(folder.path()).unwrap()
}

fn file_of(folder: &Folder, name: EntryName) -> PathBuf {
    own_folder(folder).join(name.to_string())
}

fn read_all(folder: &Folder, name: EntryName) -> Option<Vec<Vec<u8>>> {
    let mut entry = folder.read(name)?;
    (0..entry.sections().max(1)).map(|number| entry.section(number).map(Vec::from)).collect()
}

#[test]
fn every_changed_byte_and_every_cut_is_noticed() {
    let ((_parent, folder), name) = (folder_of(1 << 20), name(Shelf::RemoteBytes, "a"));
    folder.write(&[(name, &[b"first", b"second"])]).unwrap();
    assert_eq!(read_all(&folder, name).unwrap(), [&b"first"[..], b"second"]);
    let (path, sound) = (file_of(&folder, name), fs::read(file_of(&folder, name)).unwrap());
    for at in 0..sound.len() {
        let changed = [1, 2, 0x80].map(|bit| [&sound[..at], &[sound[at] ^ bit], &sound[at + 1..]].concat());
        for damaged in changed.iter().map(Vec::as_slice).chain([&sound[..at]]) {
            fs::write(&path, damaged).unwrap();
            assert_eq!(read_all(&folder, name), None, "at byte {at}");
        }
    }
}

#[test]
fn an_entry_under_another_name_is_not_believed() {
    let ((_parent, folder), [a, b]) = (folder_of(1 << 20), ["a", "b"].map(|text| name(Shelf::Indexes, text)));
    folder.write(&[(a, &[b"of a"])]).unwrap();
    fs::copy(file_of(&folder, a), file_of(&folder, b)).unwrap();
    assert_eq!(read_all(&folder, b), None);
}

#[test]
fn remote_bytes_go_by_age_and_never_displace_an_index() {
    let (_parent, folder) = folder_of(5 * 4096);
    let [index, other_index] = ["index", "other"].map(|text| name(Shelf::Indexes, text));
    let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|text| name(Shelf::RemoteBytes, text));
    for (age, name) in [(9, index), (8, a), (7, b), (6, c), (5, d)] {
        folder.write(&[(name, &[b"x"])]).unwrap();
        let written = fs::File::options().write(true).open(file_of(&folder, name)).unwrap();
        written.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    }
    folder.read(a).unwrap().mark_as_used();
    folder.write(&[(e, &[b"x"])]).unwrap();
    assert_eq!([index, a, b, c, d, e].map(|name| folder.read(name).is_some()), [true, true, false, false, true, true]);

    let large: &[u8] = &[0; 4 * 4096];
    assert_eq!(folder.write(&[(b, &[large])]).unwrap_err().kind(), ErrorKind::LimitExceeded);
    assert!(folder.read(index).is_some());
    folder.write(&[(other_index, &[large])]).unwrap();
    assert_eq!(folder.list(Shelf::Indexes, key("group")), [other_index.key]);
}

#[test]
fn a_lost_count_is_made_again() {
    let (_parent, folder) = folder_of(3 * 4096);
    for text in ["a", "b", "c", "d", "e", "f"] {
        folder.write(&[(name(Shelf::RemoteBytes, text), &[b"x"])]).unwrap();
        fs::write(own_folder(&folder).join("ledger"), [0; 16]).unwrap();
        assert!((4096..=3 * 4096).contains(&folder.usage(Shelf::RemoteBytes)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_no_entry_and_the_next_write_works() {
    let ((_parent, folder), name) = (folder_of(1 << 20), name(Shelf::Indexes, "a"));
    std::os::unix::fs::symlink("/dev/full", own_folder(&folder).join("incoming")).unwrap();
    let error = folder.write(&[(name, &[b"x"])]).unwrap_err().to_string();
    assert!(error.contains("cache folder") && error.contains("No space left"), "{error}");
    assert!(folder.read(name).is_none());
    folder.write(&[(name, &[b"x"])]).unwrap();
    assert_eq!(read_all(&folder, name).unwrap(), [b"x"]);
}

#[test]
fn a_holder_of_the_lock_that_never_lets_go_blocks_no_reader_and_no_writer_for_good() {
    let ((_parent, folder), name) = (folder_of(1 << 20), name(Shelf::Indexes, "a"));
    folder.write(&[(name, &[b"old"])]).unwrap();
    let holder = fs::File::open(own_folder(&folder).join("ledger")).unwrap();
    holder.lock().unwrap();
    assert!(folder.write(&[(name, &[b"new"])]).unwrap_err().to_string().contains("keeps it locked"));
    assert_eq!(read_all(&folder, name).unwrap(), [b"old"]);
    drop(holder);
    folder.write(&[(name, &[b"new"])]).unwrap();
}

#[cfg(unix)]
#[test]
fn only_a_private_subfolder_is_used() {
    use std::os::unix::fs::PermissionsExt;

    let ((parent, folder), name) = (folder_of(1 << 20), name(Shelf::Indexes, "a"));
    fs::write(parent.path().join("notes"), "the user's own").unwrap();
    folder.write(&[(name, &[b"x"])]).unwrap();
    let modes =
        [own_folder(&folder), file_of(&folder, name)].map(|path| fs::metadata(path).unwrap().permissions().mode());
    assert_eq!(modes.map(|mode| mode & 0o777), [0o700, 0o600]);
    folder.clear().unwrap();
    assert!(folder.read(name).is_none() && parent.path().join("notes").exists());

    fs::set_permissions(own_folder(&folder), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(Folder::open(parent.path(), 1).err().unwrap().kind(), ErrorKind::PermissionDenied);
}
