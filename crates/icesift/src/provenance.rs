//! How a table was opened, so that it can be opened again: as it now is, or as it was but in another process.
//!
//! These types are pickled, and pickles outlive releases. A field or a variant keeps its serialized name for good.

use std::sync::Arc;

use icesift_error::Result;
use icesift_storage::{Access, Caches, Grant, Properties, Storage, Vendor, needs};
use serde::{Deserialize, Serialize};

use crate::cache::CacheDir;
use crate::capacity::Capacity;
use crate::session::Session;
use crate::source::files::{Opener, SchemaSource};

const DEFAULT_METADATA_CACHE_SIZE: usize = 64 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub name: TableName,
    #[serde(rename = "reach")]
    pub access: StorageAccess,
    #[serde(rename = "issued")]
    pub vended: VendedCredentials,
}

/// What leads to the table's latest state.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum TableName {
    Source(String),
    /// Only in the pickles of version 0.1.0.
    Files(Vec<String>),
    FilesWithSchema {
        sources: Vec<String>,
        schema: SchemaSource,
        variants: bool,
    },
    InCatalog {
        catalog: String,
        identifier: Vec<String>,
    },
    Unknown,
}

/// What came with the table from its catalog.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct VendedCredentials {
    pub properties: Properties,
    pub grants: Vec<Grant>,
    pub is_from_server: bool,
}

/// The caller's say in how a table's files are reached.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StorageAccess {
    /// The working directory, which another process may not share.
    directory: String,
    pub relocations: Vec<(String, String)>,
    pub storage_options: Properties,
    pub allows_local_files: bool,
    pub metadata_cache_size: Option<usize>,
    #[serde(default, with = "crate::cache::pickled")]
    pub cache_dir: Option<CacheDir>,
    /// It stays in its process.
    #[serde(skip)]
    session: Option<Session>,
}

impl Provenance {
    pub fn without_catalog(name: TableName, access: &StorageAccess) -> Self {
        Self { name, access: access.clone(), vended: VendedCredentials::default() }
    }

    /// With only the secrets that scans need. The catalog's login is one if the catalog renews keys or signs requests.
    pub fn for_scans(&self) -> Self {
        let mut kept = self.clone();
        let VendedCredentials { properties, grants, .. } = &mut kept.vended;
        grants.iter_mut().for_each(|grant| grant.properties = needs::for_stores(&grant.properties));
        // Without its properties, the catalog's name could lead to another login.
        if matches!(kept.name, TableName::InCatalog { .. })
            && !needs::logs_in_to_catalog(properties, grants, &self.access.storage_options)
        {
            kept.name = TableName::Unknown;
        }
        *properties = needs::for_reading(properties, grants, &self.access.storage_options);
        kept
    }

    pub fn storage(&self, vendor: Option<Arc<dyn Vendor>>) -> Result<Storage> {
        let VendedCredentials { properties, grants, .. } = self.vended.clone();
        let signer = icesift_catalog::remote_signer(&properties);
        self.access.storage(Access { inherited: properties, grants, vendor, signer, ..Access::default() })
    }
}

impl Default for StorageAccess {
    fn default() -> Self {
        Self {
            directory: icesift_storage::absolute_local_path(".").unwrap_or_default(),
            relocations: Vec::new(),
            storage_options: Properties::new(),
            allows_local_files: false,
            metadata_cache_size: None,
            cache_dir: None,
            session: None,
        }
    }
}

impl StorageAccess {
    pub fn storage(&self, access: Access) -> Result<Storage> {
        let storage = Storage::new(Access { options: self.storage_options.clone(), ..access })?.within(&self.directory);
        let (storage, mut caches) = match &self.session {
            Some(session) => (storage.with_connections(&session.connections), session.caches.clone()),
            None => (storage, Caches::default()),
        };
        caches.folder = self.cache_dir.as_ref().map(|folder| folder.0.clone());
        Ok(storage.with_caches(&caches))
    }

    /// Its cache folder counts unless another has been named.
    pub fn join(&mut self, session: &Session) {
        self.cache_dir = self.cache_dir.take().or_else(|| session.caches.folder.clone().map(CacheDir));
        self.session = Some(session.clone());
    }

    pub fn has_session(&self) -> bool {
        self.session.is_some()
    }

    pub fn capacity(&self) -> Capacity {
        self.session.as_ref().map(|session| session.capacity.clone()).unwrap_or_default()
    }

    pub fn opener(&self, storage: Storage) -> Opener {
        Opener { storage, capacity: self.capacity() }
    }

    /// The storage for a table's own files. `is_from_afar` if someone else's machine said which those are.
    pub fn for_table(&self, storage: &Storage, is_from_afar: bool) -> Storage {
        let storage = storage.with_metadata_cache(self.metadata_cache_size.unwrap_or(DEFAULT_METADATA_CACHE_SIZE));
        if is_from_afar && !self.allows_local_files { storage.confined() } else { storage }
    }
}
