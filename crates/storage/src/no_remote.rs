//! Takes the place of `remote` in a build without the feature `stores`. No [`Object`] can be made, so no request can.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use icesift_cache::Key;
use icesift_error::{Result, bail};

use crate::access::Access;
use crate::caches::Caches;
use crate::counters::Counters;
use crate::fetch::{Fetched, Piece, Version};

/// There is nothing to connect to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Connections {}

impl Connections {
    pub fn for_session() -> Self {
        Self {}
    }
}

#[derive(Debug, Default)]
pub(crate) struct Stores {}

#[derive(Clone)]
pub(crate) struct Object(Infallible);

#[derive(Clone)]
pub(crate) struct CachedObject(Infallible);

#[derive(Debug, Default)]
pub(crate) struct UsedAnswers {}

pub(crate) struct Pending<T>(Infallible, PhantomData<T>);

impl Stores {
    pub fn new(_: Access) -> Result<Self> {
        Ok(Self {})
    }

    pub fn with_connections(&self, _: &Connections) -> Self {
        Self {}
    }
}

impl Object {
    pub fn new(_: &str, _: &Arc<Stores>, _: &Arc<Counters>) -> Result<Self> {
        bail!(
            Unsupported,
            "icesift was built without the Cargo feature `stores`, so it reads no URL; \
             if there is a local copy, map this prefix to it with `relocate`"
        )
    }

    pub fn list(self) -> Pending<Vec<String>> {
        match self.0 {}
    }

    pub fn list_below(self) -> Pending<Vec<(String, u64)>> {
        match self.0 {}
    }
}

impl UsedAnswers {
    pub fn forget(&self, _: &Caches) {}
}

impl CachedObject {
    pub fn new(object: Object, _: &Caches, _: &Arc<UsedAnswers>, _: Option<Key>, _: Option<u64>) -> Self {
        match object.0 {}
    }

    pub fn name_key(&self) -> Key {
        match self.0 {}
    }

    pub fn trusted_key(&self) -> Option<Key> {
        match self.0 {}
    }

    pub fn version_key(&self, _: &Version) -> Option<Key> {
        match self.0 {}
    }

    pub fn get_all(self) -> Pending<Fetched> {
        match self.0 {}
    }

    pub fn get_tail(self, _: u64) -> Pending<Fetched> {
        match self.0 {}
    }

    pub fn get_range(self, _: Range<u64>) -> Pending<Fetched> {
        match self.0 {}
    }

    pub fn get_from(self, _: Version, _: Range<u64>) -> Pending<Vec<Piece>> {
        match self.0 {}
    }

    pub fn forget_tail(&self) {
        match self.0 {}
    }
}

impl<T> Pending<T> {
    pub fn wait(self) -> Result<T> {
        match self.0 {}
    }
}

pub(crate) fn spawn<T>(request: Pending<T>) -> Pending<T> {
    request
}

/// No URL names an object.
pub fn canonical_url(_: &str) -> Option<String> {
    None
}
