//! One table's clients, kept in step with its credentials and with where its buckets turn out to be.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use icesift_cache::Key;
use icesift_error::{Context, ErrorKind, Result, error};
use object_store::ObjectStore;
use once_cell::race::OnceBox;
use tokio::sync::{Mutex as AsyncMutex, OnceCell};

use super::address::{Address, Bucket, Home};
use super::connect::{check_names, connect, settings};
use super::connections::Connections;
use super::failure::{explain, explain_callers, has_expired, redacted};
use super::http::observed;
use super::login_key::login_key;
use super::store::Store;
use crate::Secrets;
use crate::access::{Access, Grant, renewal_time};
use crate::counters::Counters;
use crate::per_process::PerProcess;
use crate::relocation::Spelling;

#[derive(Default)]
pub(crate) struct Stores {
    /// As it was given. A forked child starts from these grants again, and renews them itself.
    access: Access,
    first_renewal: Option<SystemTime>,
    connections: Connections,
    login_key: OnceBox<Key>,
    state: PerProcess<Mutex<State>>,
    renewing: PerProcess<AsyncMutex<()>>,
}

#[derive(Default)]
struct State {
    grants: Vec<Grant>,
    /// How often the grants have been replaced.
    generation: u64,
    renew_at: Option<SystemTime>,
    regions: HashMap<Bucket, String>,
    /// By bucket, and by the grants that apply. Requests that find one empty share one login to fill it.
    clients: HashMap<(Bucket, Vec<usize>), Arc<OnceCell<Client>>>,
}

#[derive(Clone)]
struct Client {
    store: Arc<Store>,
    generation: u64,
    region: Option<String>,
    secrets: Arc<Secrets>,
}

impl Stores {
    pub fn new(access: Access) -> Result<Self> {
        check_names(&access.options)?;
        Ok(Self { first_renewal: renewal_time(&access.grants), access, ..Self::default() })
    }

    pub fn with_connections(&self, connections: &Connections) -> Self {
        let (access, first_renewal) = (self.access.clone(), self.first_renewal);
        Self { access, first_renewal, connections: connections.clone(), ..Self::default() }
    }

    pub(super) fn address(&self, path: &str) -> Result<Address> {
        match self.connections.store_for(path) {
            Some(store) => Address::in_store(path, store),
            None => Address::parse(path),
        }
    }

    pub(super) fn login_key(&self) -> Key {
        *self.login_key.get_or_init(|| login_key(&self.access).into())
    }

    /// `object_store` retries what is transient. This tries once more in the right region, and once with new keys.
    pub(super) async fn call<T, Call: Future<Output = object_store::Result<T>>>(
        &self,
        address: &Address,
        counters: &Counters,
        call: impl Fn(Arc<dyn ObjectStore>) -> Call,
    ) -> Result<T> {
        let _turn = self.connections.pool.turn().await;
        let bucket = match &address.home {
            Home::Bucket(bucket) => bucket,
            Home::Callers(store) => {
                counters.add(1, 0);
                return call(store.clone()).await.map_err(|error| explain_callers(&error));
            }
        };
        if let Some(generation) = self.expiring_generation() {
            // The old keys may still work, and if they don't, the second attempt to renew them reports why.
            let _ = self.renew(generation).await;
        }
        let (mut may_move, mut may_renew) = (true, true);
        loop {
            let client = self.client(bucket, &address.path).await?;
            let (result, exchanges) = observed(call(client.store.objects.clone())).await;
            counters.add(exchanges.count, 0);
            let cause = match result {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            let error = explain(&cause, &exchanges, &client.secrets, client.store.identity.as_deref());
            // Without a vendor, logging in again helps only if the credentials are too old.
            let may_help = self.access.vendor.is_some() || has_expired(&cause);
            match exchanges.region.filter(|region| may_move && Some(region) != client.region.as_ref()) {
                Some(region) => {
                    may_move = false;
                    self.move_bucket(bucket, region);
                }
                None if may_renew && may_help && error.kind() == ErrorKind::PermissionDenied => {
                    may_renew = false;
                    self.renew(client.generation).await.context(|| format!("{error}; asking for new keys"))?;
                }
                None => return Err(error),
            }
        }
    }

    async fn client(&self, bucket: &Bucket, path: &str) -> Result<Client> {
        let (cell, grants, generation, region) = {
            let State { grants, generation, regions, clients, .. } = &mut *self.lock();
            let mut applying: Vec<_> = (0..grants.len()).filter(|&at| covers(&grants[at], path)).collect();
            applying.sort_by_key(|&at| grants[at].prefix.len());
            let cell = clients.entry((bucket.clone(), applying.clone())).or_default();
            if let Some(client) = cell.get() {
                return Ok(client.clone());
            }
            let grants: Vec<_> = applying.iter().map(|&at| grants[at].clone()).collect();
            (cell.clone(), grants, *generation, regions.get(bucket).cloned())
        };
        // Boxed, or each request would be as large as a login.
        cell.get_or_try_init(|| Box::pin(self.connect(bucket, &grants, generation, region))).await.cloned()
    }

    async fn connect(
        &self,
        bucket: &Bucket,
        grants: &[Grant],
        generation: u64,
        region: Option<String>,
    ) -> Result<Client> {
        let mut settings = settings(bucket, &self.access, &grants.iter().collect::<Vec<_>>())?;
        region.iter().for_each(|region| settings.set("region", region));
        let mut secrets = Secrets::default();
        secrets.add_from(&settings.values);
        let region = settings.get("region").map(str::to_owned);
        let store = connect(bucket, settings, &self.access, &self.connections.pool).await;
        let store = store.map_err(|error| redacted(&error, &secrets))?;
        Ok(Client { store: Arc::new(store), generation, region, secrets: Arc::new(secrets) })
    }

    fn move_bucket(&self, bucket: &Bucket, region: String) {
        let mut state = self.lock();
        if state.regions.insert(bucket.clone(), region.clone()) != Some(region) {
            state.clients.retain(|(other, _), _| other != bucket);
        }
    }

    /// Only the first request to find the keys expiring renews them.
    fn expiring_generation(&self) -> Option<u64> {
        let mut state = self.lock();
        state.renew_at.take_if(|time| *time <= SystemTime::now()).map(|_| state.generation)
    }

    /// Replaces the grants and the logins of this generation, unless another request has.
    async fn renew(&self, generation: u64) -> Result<()> {
        let _alone = self.renewing.get(AsyncMutex::default).lock().await;
        if self.lock().generation != generation {
            return Ok(());
        }
        let grants = match self.access.vendor.clone() {
            Some(vendor) => {
                let grants = tokio::task::spawn_blocking(move || vendor.renew()).await;
                grants.map_err(|_| error!(Internal, "renewing the keys ended without an answer"))??
            }
            None => self.access.grants.clone(),
        };
        let mut state = self.lock();
        let renew_at = renewal_time(&grants).filter(|_| self.access.vendor.is_some());
        (state.renew_at, state.generation) = (renew_at, generation + 1);
        state.grants = grants;
        state.clients.clear();
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        let first = || State { grants: self.access.grants.clone(), renew_at: self.first_renewal, ..State::default() };
        self.state.get(|| first().into()).lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Stores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stores").finish_non_exhaustive()
    }
}

fn covers(grant: &Grant, path: &str) -> bool {
    match Spelling::of(&grant.prefix) {
        Spelling { scheme: Some(scheme), rest } => path.starts_with(&format!("{scheme}://{rest}")),
        Spelling { rest: start_of_scheme, .. } => path.starts_with(start_of_scheme),
    }
}
