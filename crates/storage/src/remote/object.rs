//! The requests that are made of one remote path.

use std::ops::Range;
use std::sync::Arc;

use futures_util::TryStreamExt;
use icesift_cache::Key;
use icesift_error::{ErrorKind, MAX_DECODED_BYTES, Result, bail, ensure};
use object_store::{GetOptions, GetRange, GetResult, ObjectStore};

use super::Stores;
use super::address::{Address, Service};
use crate::counters::Counters;
use crate::fetch::{Fetched, Version, Wanted};
use crate::source::check_within;
use crate::storage::check_size;

/// More than this is allocated only as it arrives.
const MAX_RESERVED_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub(crate) struct Object {
    address: Arc<Address>,
    stores: Arc<Stores>,
    counters: Arc<Counters>,
}

impl Object {
    pub fn new(path: &str, stores: &Arc<Stores>, counters: &Arc<Counters>) -> Result<Self> {
        Ok(Self { address: Arc::new(stores.address(path)?), stores: stores.clone(), counters: counters.clone() })
    }

    pub(super) fn path(&self) -> &str {
        &self.address.path
    }

    /// `None` in a store of the caller's, whose login is not known.
    pub(super) fn login_key(&self) -> Option<Key> {
        self.address.service().map(|_| self.stores.login_key())
    }

    pub(super) async fn get(self, wanted: Wanted) -> Result<Fetched> {
        let range = match &wanted {
            Wanted::All => None,
            Wanted::Range(range) => Some(GetRange::Bounded(range.clone())),
            Wanted::First(len) => Some(GetRange::Bounded(0..*len)),
            Wanted::Last(len) => Some(GetRange::Suffix(*len)),
        };
        let (key, options) = (&self.address.key, &GetOptions { range, ..GetOptions::default() });
        let get = |store: Arc<dyn ObjectStore>| async move { body(store.get_opts(key, options.clone()).await?).await };
        let (fetched, len) = self.stores.call(&self.address, &self.counters, get).await?;
        check_size(len)?;
        let received = fetched.bytes.len() as u64;
        self.counters.add(0, received);
        ensure!(received == len, Io, "the store sent {received} bytes where it had promised {len}");
        if let Wanted::Range(range) = wanted {
            check_within(&range, fetched.version.len)?;
        }
        Ok(fetched)
    }

    /// Fails if the object is no longer the one that was opened.
    pub(super) async fn get_from(self, version: Version, range: Range<u64>) -> Result<Fetched> {
        match self.get(Wanted::Range(range)).await {
            Ok(fetched) if fetched.version == version => Ok(fetched),
            // That kind says the range lies outside the object, which it did not before.
            Err(error) if error.kind() != ErrorKind::Corrupt => Err(error),
            _ => bail!(Io, "it was replaced while it was being read"),
        }
    }

    /// The last `len` bytes, or all of a shorter file. The answer tells the true size, whatever `size` says.
    pub(super) async fn get_tail(self, size: Option<u64>, len: u64) -> Result<Fetched> {
        if !matches!(self.address.service(), Some(Service::Azure | Service::Http)) {
            match self.clone().get(Wanted::Last(len)).await {
                // A store of the caller's may be Azure's.
                Err(error) if error.kind() == ErrorKind::Unsupported && self.address.service().is_none() => {}
                outcome => return outcome,
            }
        }
        // Azure and many web servers can't count from the end, so the size is taken on trust until that fails.
        let tail_of = |size: u64| self.clone().get(Wanted::Range(size.saturating_sub(len)..size));
        if let Some(size) = size.filter(|size| *size > 0) {
            match tail_of(size).await {
                Ok(tail) if tail.version.len == size => return Ok(tail),
                Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
                _ => {}
            }
        }
        // Not a HEAD request, for which a signed URL is not good.
        let start = self.clone().get(Wanted::First(len)).await?;
        if start.version.len <= len { Ok(start) } else { tail_of(start.version.len).await }
    }

    /// The names of the objects and folders directly in this one.
    pub async fn list(self) -> Result<Vec<String>> {
        let key = self.listable_key()?;
        let list = |store: Arc<dyn ObjectStore>| async move { store.list_with_delimiter(Some(key)).await };
        let found = self.stores.call(&self.address, &self.counters, list).await?;
        let paths = found.objects.iter().map(|object| &object.location).chain(&found.common_prefixes);
        Ok(paths.filter(|path| *path != key).filter_map(|path| path.filename().map(str::to_owned)).collect())
    }

    /// The objects at any depth: the rest of each one's key, and its size.
    pub async fn list_below(self) -> Result<Vec<(String, u64)>> {
        let key = self.listable_key()?;
        let list = |store: Arc<dyn ObjectStore>| async move { store.list(Some(key)).try_collect::<Vec<_>>().await };
        let found = self.stores.call(&self.address, &self.counters, list).await?;
        let rest = |path: &str| Some(path.strip_prefix(key.as_ref())?.trim_start_matches('/').to_owned());
        Ok(found.iter().filter_map(|object| Some((rest(object.location.as_ref())?, object.size))).collect())
    }

    fn listable_key(&self) -> Result<&object_store::path::Path> {
        let is_http = self.address.service() == Some(Service::Http);
        ensure!(!is_http, Unsupported, "a folder can't be listed over HTTP; give the URL of a metadata or data file");
        Ok(&self.address.key)
    }
}

/// The bytes, and how many were promised. It stops early where the caller is going to refuse them.
async fn body(response: GetResult) -> object_store::Result<(Fetched, u64)> {
    let version = Version { len: response.meta.size, tag: response.meta.e_tag.clone() };
    let (start, len) = (response.range.start, response.range.end - response.range.start);
    let mut bytes = Vec::with_capacity(len.min(MAX_RESERVED_BYTES) as usize);
    let mut stream = response.into_stream();
    while len <= MAX_DECODED_BYTES as u64
        && bytes.len() as u64 <= len
        && let Some(part) = stream.try_next().await?
    {
        bytes.extend_from_slice(&part);
    }
    Ok((Fetched { version, start, bytes: bytes.into() }, len))
}
