//! A manifest's bytes. With a cache they are kept decompressed, as inflating is most of the work of planning.

use bytes::Bytes;
use icesift_cache::{Cached, FileCache};
use icesift_error::{Context, Result, ensure};
use icesift_storage::Storage;

use super::Manifest;
use crate::avro::{Container, SchemaCache};

/// Writers end a manifest at about 8 MiB, compressed. One that inflates to more than this is kept as it is.
const MAX_INFLATED_BYTES: usize = 256 << 20;

/// A manifest that is ready to be decoded.
#[derive(Clone)]
pub struct ManifestFile {
    contents: Contents,
    /// For what is derived from it.
    pub(crate) cache: FileCache,
}

#[derive(Clone)]
struct Contents {
    /// An Avro file with the manifest's header and entries.
    avro: Bytes,
    stored_len: usize,
}

impl Cached for Contents {
    fn bytes(&self) -> usize {
        self.avro.len()
    }
}

impl ManifestFile {
    /// Calls `on_arrival` when there is no more waiting to do, and before any decoding.
    pub(crate) fn fetch(
        manifest: &Manifest,
        storage: &Storage,
        schemas: &SchemaCache,
        on_arrival: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let path = &manifest.path;
        ensure!(!manifest.encrypted, Unsupported, "manifest {path} is encrypted, and encryption is not supported");
        let cache = storage.caches().of_file(|| storage.key_of(manifest.id()));
        if let Some(contents) = cache.get(0) {
            return on_arrival().map(|()| Self { contents: Contents::clone(&contents), cache });
        }
        let stored = storage.read_immutable(manifest.id()).context(|| "manifest".into())?;
        on_arrival()?;
        let contents = cache.get_or_load(0, || {
            // What is wrong with a damaged one is for decoding to say.
            let inflate =
                || Container::open(&stored, schemas).ok()?.inflated(MAX_INFLATED_BYTES.min(cache.limit() / 4));
            let avro = cache.is_on().then(inflate).flatten().map_or_else(|| stored.clone(), Bytes::from);
            Ok(Contents { avro, stored_len: stored.len() })
        })?;
        Ok(Self { contents: Contents::clone(&contents), cache })
    }

    pub(crate) fn avro(&self) -> &[u8] {
        &self.contents.avro
    }

    /// The length of the file itself.
    pub(crate) fn stored_len(&self) -> usize {
        self.contents.stored_len
    }
}

impl From<Vec<u8>> for ManifestFile {
    fn from(avro: Vec<u8>) -> Self {
        Self { contents: Contents { stored_len: avro.len(), avro: avro.into() }, cache: FileCache::default() }
    }
}
