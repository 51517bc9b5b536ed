//! Reads files by the paths that a table records for them, wherever they now are, and counts what it reads.

// Some of what the stores use lies outside their module.
#![cfg_attr(not(feature = "stores"), allow(dead_code))]

mod access;
mod caches;
mod counters;
mod fetch;
mod held;
mod identity;
mod local;
mod metadata_cache;
pub mod needs;
mod per_process;
mod ranges;
mod relocation;
#[cfg_attr(not(feature = "stores"), path = "no_remote.rs")]
mod remote;
mod secrets;
mod signer;
mod source;
mod spill;
mod stop;
mod storage;
#[cfg(test)]
mod tests;

#[cfg(feature = "stores")]
pub use object_store;

pub use crate::access::{Access, Grant, Properties, Vendor};
pub use crate::caches::Caches;
pub use crate::counters::Counts;
pub use crate::fetch::bytes_to_open;
pub use crate::identity::FileId;
pub use crate::per_process::PerProcess;
#[cfg(feature = "stores")]
pub use crate::remote::{AwsLogin, block_on, fits_header};
#[cfg(feature = "stores")]
pub use crate::remote::{Check, Verifier, read_certificates, with_bundle_variables};
pub use crate::remote::{Connections, canonical_url};
#[cfg(feature = "stores")]
pub use crate::remote::{Entra, EntraLogin, GoogleLogin, Tokens};
pub use crate::secrets::{Secrets, names_a_secret, without_secrets};
pub use crate::signer::{RemoteSigner, SignRequest, SignedRequest, SignerAddress};
pub use crate::source::{MIN_ROOM_BYTES, Source};
pub use crate::stop::{is_stopped, unless_stopped};
pub use crate::storage::{Opening, Storage, absolute_local_path, is_url, local_path};
