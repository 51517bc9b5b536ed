//! A remote file, whose requests the caches answer where they can.
//!
//! The answer that opens a file is kept as it came. All later ranges are widened to whole blocks, so that scans which
//! want different bytes still share what they overlap in.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::try_join_all;
use icesift_cache::{Folder, Key, Lookup};
use icesift_error::Result;

use super::Object;
use super::kept::{Slot, Unfilled, UsedAnswers, fill_from_folder, fill_from_store};
use crate::caches::Caches;
use crate::fetch::{Fetched, Piece, Version, Wanted};

/// Fetching this much more takes less time than a request does. It is part of the stored format.
const BLOCK_BYTES: u64 = 256 << 10;
/// The places of an object's first answers. That of a range is its start.
const WHOLE: u64 = u64::MAX;
const TAIL: u64 = u64::MAX - 1;

#[derive(Clone)]
pub(crate) struct CachedObject {
    object: Object,
    caches: Caches,
    used: Arc<UsedAnswers>,
    /// That of the table's metadata, if this is one of its files.
    recorded_key: Option<Key>,
    recorded_size: Option<u64>,
}

impl CachedObject {
    pub fn new(
        object: Object,
        caches: &Caches,
        used: &Arc<UsedAnswers>,
        recorded_key: Option<Key>,
        recorded_size: Option<u64>,
    ) -> Self {
        Self { object, caches: caches.clone(), used: used.clone(), recorded_key, recorded_size }
    }

    /// Stands for the URL and what a table records of it, whoever asks.
    pub fn name_key(&self) -> Key {
        Key::of(&[&self.object.path(), &self.recorded_key])
    }

    /// Stands for the contents without a request. `None` unless it is a table's file.
    pub fn trusted_key(&self) -> Option<Key> {
        self.recorded_key.map(|_| self.key())
    }

    /// `None` if nothing would tell this version from the next.
    pub fn version_key(&self, Version { len, tag }: &Version) -> Option<Key> {
        (self.recorded_key.is_some() || tag.is_some()).then(|| Key::of(&[&self.key(), len, tag]))
    }

    pub async fn get_all(self) -> Result<Fetched> {
        self.first_answer(WHOLE, self.object.clone().get(Wanted::All)).await
    }

    /// See [`Object::get_tail`]. An answer that was kept may have another length.
    pub async fn get_tail(self, len: u64) -> Result<Fetched> {
        self.first_answer(TAIL, self.object.clone().get_tail(self.recorded_size, len)).await
    }

    /// One range of a file that is not opened.
    pub async fn get_range(self, range: Range<u64>) -> Result<Fetched> {
        let (place, len) = (range.start.min(TAIL - 1), range.end.saturating_sub(range.start));
        let by_length = Self { recorded_key: self.recorded_key.map(|key| Key::of(&[&key, &len])), ..self.clone() };
        let get = self.object.get(Wanted::Range(range));
        if by_length.recorded_key.is_some() { by_length.first_answer(place, get).await } else { get.await }
    }

    /// Pieces that make up the range, in no order. Fails if the object is no longer the one that was opened.
    pub async fn get_from(self, version: Version, range: Range<u64>) -> Result<Vec<Piece>> {
        let Some(key) = self.caches.are_on().then(|| self.version_key(&version)).flatten() else {
            return Ok(vec![(range.start, self.object.get_from(version, range).await?.bytes)]);
        };
        let blocks = self.get_blocks(key, &version, range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES)).await?;
        let trim = |Fetched { start, bytes, .. }: &Fetched| {
            let [from, to] = [range.start, range.end].map(|at| at.clamp(*start, start + bytes.len() as u64));
            (from, bytes.slice((from - start) as usize..(to - start) as usize))
        };
        Ok(blocks.iter().map(|block| trim(block)).collect())
    }

    /// Has the next opening ask the store.
    pub fn forget_tail(&self) {
        if self.caches.are_on() {
            Slot { object: self.key(), place: TAIL }.forget(&self.caches);
        }
    }

    fn key(&self) -> Key {
        Key::of(&[&"remote file", &self.object.login_key(), &self.name_key()])
    }

    /// Nothing on disk could tell one store of a caller's from another.
    fn folder(&self) -> Option<&Arc<Folder>> {
        self.caches.folder.as_ref().filter(|_| self.object.login_key().is_some())
    }

    /// The answer to a request that tells the object's version.
    async fn first_answer(&self, place: u64, get: impl Future<Output = Result<Fetched>>) -> Result<Fetched> {
        if !self.caches.are_on() {
            return get.await;
        }
        let slot = Slot { object: self.key(), place };
        self.used.add([slot]);
        let unfilled = match self.look_up(slot).await {
            Ok(kept) if self.is_current(&kept.version).await => return Ok(Fetched::clone(&kept)),
            Ok(_) => {
                slot.forget(&self.caches);
                self.look_up(slot).await.err()
            }
            Err(unfilled) => Some(unfilled),
        };
        let answer = get.await?;
        if let Some(unfilled) = unfilled.filter(|_| self.version_key(&answer.version).is_some()) {
            fill_from_store(self.folder(), vec![(unfilled, answer.clone())]).await;
        }
        Ok(answer)
    }

    /// A file that is not of its recorded size may have been damaged, and repaired since.
    async fn is_current(&self, version: &Version) -> bool {
        if self.recorded_key.is_some() && self.recorded_size.is_none_or(|size| size == version.len) {
            return true;
        }
        // Not a HEAD request, for which a signed URL is not good.
        self.object.clone().get(Wanted::First(1)).await.is_ok_and(|answer| answer.version == *version)
    }

    /// Waits if another request is fetching it.
    async fn look_up(&self, slot: Slot) -> Result<Arc<Fetched>, Unfilled<'_>> {
        match self.caches.memory().look_up(slot.object, slot.place).await {
            Lookup::Hit(answer) => Ok(answer),
            Lookup::Miss(claim) => {
                let (mut found, mut unfilled) = fill_from_folder(self.folder(), vec![(slot, claim)]).await;
                found.pop().ok_or_else(|| unfilled.remove(0))
            }
        }
    }

    /// It waits for the blocks that others are fetching only once it has fetched its own, so that no two requests wait
    /// for each other.
    async fn get_blocks(&self, object: Key, version: &Version, blocks: Range<u64>) -> Result<Vec<Arc<Fetched>>> {
        let (memory, mut found, mut claims, mut busy) = (self.caches.memory(), Vec::new(), Vec::new(), Vec::new());
        let slots = blocks.map(|place| Slot { object, place });
        self.used.add(slots.clone());
        for slot in slots {
            match memory.try_look_up(slot.object, slot.place) {
                Some(Lookup::Hit(block)) => found.push(block),
                Some(Lookup::Miss(claim)) => claims.push((slot, claim)),
                None => busy.push(slot),
            }
        }
        let (stored, claims) = fill_from_folder(self.folder(), claims).await;
        found.extend(stored);
        let fetched = try_join_all(consecutive(claims).into_iter().map(|claims| self.fetch_blocks(version, claims)));
        found.extend(fetched.await?.into_iter().flatten());
        for slot in busy {
            match self.look_up(slot).await {
                Ok(block) => found.push(block),
                Err(unfilled) => found.extend(self.fetch_blocks(version, vec![unfilled]).await?),
            }
        }
        Ok(found)
    }

    /// Consecutive ones, in one request.
    async fn fetch_blocks(&self, version: &Version, claims: Vec<Unfilled<'_>>) -> Result<Vec<Arc<Fetched>>> {
        let start = claims[0].0.place * BLOCK_BYTES;
        let end = version.len.min(start + claims.len() as u64 * BLOCK_BYTES);
        let bytes = self.object.clone().get_from(version.clone(), start..end).await?.bytes;
        let blocks = claims.into_iter().zip(bytes.chunks(BLOCK_BYTES as usize)).map(|((slot, claim), block)| {
            // A copy, as a slice would keep all that was fetched with it alive.
            let (start, bytes) = (slot.place * BLOCK_BYTES, Bytes::copy_from_slice(block));
            ((slot, claim), Fetched { version: version.clone(), start, bytes })
        });
        Ok(fill_from_store(self.folder(), blocks.collect()).await)
    }
}

/// Divides claims, which are in order, wherever a block is left out.
fn consecutive(claims: Vec<Unfilled<'_>>) -> Vec<Vec<Unfilled<'_>>> {
    let mut runs = Vec::<Vec<Unfilled<'_>>>::new();
    for (slot, claim) in claims {
        match runs.last_mut() {
            Some(run) if run[0].0.place + run.len() as u64 == slot.place => run.push((slot, claim)),
            _ => runs.push(vec![(slot, claim)]),
        }
    }
    runs
}
