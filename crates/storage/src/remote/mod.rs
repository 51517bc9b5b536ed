//! Object stores. Requests run on an async runtime, and the threads of a scan wait for them.

mod address;
mod authorities;
mod aws;
mod azure;
mod cached;
mod client;
mod connect;
mod connections;
mod echoes;
mod failure;
mod google;
mod http;
mod kept;
mod login_key;
mod object;
mod pool;
mod redirects;
mod runtime;
mod sendable;
mod settings;
mod store;
mod stores;
#[cfg(test)]
mod tests;
mod tls;
mod tokens;
mod trust;
mod verifier;
mod web;

pub use self::address::canonical_url;
pub use self::authorities::{read_certificates, with_bundle_variables};
pub use self::aws::AwsLogin;
pub use self::azure::{Entra, EntraLogin};
pub(crate) use self::cached::CachedObject;
pub use self::connections::Connections;
pub use self::google::GoogleLogin;
pub(crate) use self::kept::UsedAnswers;
pub(crate) use self::object::Object;
pub use self::runtime::block_on;
pub(crate) use self::runtime::{Pending, spawn};
pub use self::sendable::fits_header;
pub(crate) use self::stores::Stores;
pub use self::tokens::Tokens;
pub use self::verifier::{Check, Verifier};
