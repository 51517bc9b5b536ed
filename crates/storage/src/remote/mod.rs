//! Object stores. Requests run on an async runtime, and the threads of a scan wait for them.

mod address;
mod aws;
mod client;
mod connect;
mod http;
mod object;
mod runtime;
mod settings;
mod stores;
mod tls;

pub use self::address::canonical_url;
pub use self::aws::aws_credentials;
pub use self::connect::fits_header;
pub(crate) use self::object::Object;
pub use self::runtime::block_on;
pub(crate) use self::runtime::{Pending, spawn};
pub(crate) use self::stores::Stores;
