//! A store's answers as the caches hold them: in memory, and behind that in the cache folder.

use std::collections::HashSet;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::{Buf, Bytes};
use icesift_cache::{Cached, Claim, EntryName, Folder, Key, Shelf};
use tokio::task::spawn_blocking;

use crate::caches::Caches;
use crate::fetch::{Fetched, Version};

/// Names one answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub object: Key,
    /// What was asked of the object.
    pub place: u64,
}

pub(super) type Unfilled<'a> = (Slot, Claim<'a, Fetched>);

/// The answers that one run has used, or has put in the caches.
#[derive(Debug, Default)]
pub(crate) struct UsedAnswers(Mutex<HashSet<Slot>>);

impl UsedAnswers {
    pub(super) fn add(&self, slots: impl IntoIterator<Item = Slot>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(slots);
    }

    pub fn forget(&self, caches: &Caches) {
        let slots = mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        slots.into_iter().for_each(|slot| slot.forget(caches));
    }
}

impl Cached for Fetched {
    fn bytes(&self) -> usize {
        self.bytes.len() + self.version.tag.as_ref().map_or(0, String::len)
    }
}

/// Fills the claims whose answers are in the folder. It gives those answers, and the other claims.
pub(super) async fn fill_from_folder<'a>(
    folder: Option<&Arc<Folder>>,
    claims: Vec<Unfilled<'a>>,
) -> (Vec<Arc<Fetched>>, Vec<Unfilled<'a>>) {
    let Some(folder) = folder.filter(|_| !claims.is_empty()).cloned() else { return (Vec::new(), claims) };
    let slots: Vec<_> = claims.iter().map(|(slot, _)| *slot).collect();
    let stored = spawn_blocking(move || Vec::from_iter(slots.into_iter().map(|slot| slot.read(&folder)))).await;
    let (mut stored, mut found, mut unfilled) = (stored.into_iter().flatten(), Vec::new(), Vec::new());
    for (slot, claim) in claims {
        match stored.next().flatten() {
            Some(answer) => found.push(claim.fill_from_folder(answer)),
            None => unfilled.push((slot, claim)),
        }
    }
    (found, unfilled)
}

/// Fills claims with what the store has answered. A folder that is full or can't be written to is no reason to fail.
pub(super) async fn fill_from_store(
    folder: Option<&Arc<Folder>>,
    answered: Vec<(Unfilled<'_>, Fetched)>,
) -> Vec<Arc<Fetched>> {
    if let Some(folder) = folder.cloned() {
        let answers: Vec<_> =
            answered.iter().map(|((slot, _), it)| (slot.name(), header(it), it.bytes.clone())).collect();
        let write = move || {
            let sections: Vec<_> = answers.iter().map(|(name, header, bytes)| (*name, [&header[..], bytes])).collect();
            folder.write(&Vec::from_iter(sections.iter().map(|(name, sections)| (*name, &sections[..]))))
        };
        let _ = spawn_blocking(write).await;
    }
    answered.into_iter().map(|((_, claim), answer)| claim.fill(answer)).collect()
}

impl Slot {
    /// An object's blocks are many, and are never listed. A byte of the key spreads them over groups of a fair size.
    pub fn name(self) -> EntryName {
        let key = Key::of(&[&self.object, &self.place]);
        EntryName { shelf: Shelf::RemoteBytes, group: Key(u128::from(key.0[0] % 64).to_be_bytes()), key }
    }

    pub fn forget(self, caches: &Caches) {
        caches.memory().remove::<Fetched>(self.object, self.place);
        caches.folder.iter().for_each(|folder| folder.remove(self.name()));
    }

    fn read(self, folder: &Folder) -> Option<Fetched> {
        let mut entry = folder.read(self.name())?;
        let (mut header, bytes) = (entry.section(0)?, entry.section(1)?);
        entry.mark_as_used();
        let (start, len, has_tag) =
            (header.try_get_u64_le().ok()?, header.try_get_u64_le().ok()?, header.try_get_u8().ok()?);
        let tag = String::from_utf8(header.into()).ok()?;
        Some(Fetched { version: Version { len, tag: (has_tag != 0).then_some(tag) }, start, bytes })
    }
}

/// The first section of an entry: where the bytes start, the object's length, whether it has an ETag, and that.
fn header(Fetched { version: Version { len, tag }, start, .. }: &Fetched) -> Bytes {
    let tag_bytes = tag.as_deref().unwrap_or_default().as_bytes();
    [&start.to_le_bytes()[..], &len.to_le_bytes(), &[tag.is_some().into()], tag_bytes].concat().into()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_entry_of_the_first_format_is_found_and_read() {
        const NAME: &str = "bytes/00000000000000000000000000000020/604a3f1b50441528bad403fc11f4e4d2";
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::open(scratch.path(), 1 << 20).unwrap();
        let path = fs::read_dir(scratch.path()).unwrap().next().unwrap().unwrap().path().join(NAME);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(format!("../../tests/released/cache-v1/{NAME}"), path).unwrap();

        let Fetched { version, start, bytes } =
            Slot { object: Key::of(&[&"an object"]), place: 3 }.read(&folder).unwrap();
        assert_eq!((version.len, version.tag.as_deref(), start), (786_437, Some("\"etag\""), 786_432));
        assert_eq!(bytes, "hello");
    }
}
