//! Object stores. Requests run on an async runtime, and the threads of a scan wait for them.

mod access;
mod address;
mod aws;
mod connect;
mod http;
mod object;
mod per_process;
mod runtime;
mod settings;
mod stores;

pub use self::access::{Access, Grant, Properties, Vendor};
pub use self::address::canonical_url;
pub use self::aws::aws_credentials;
pub use self::connect::fits_header;
pub use self::object::bytes_to_open;
pub(crate) use self::object::{Fetched, Object, SMALL_FILE_BYTES, Version, Wanted, footer_len, tail_len};
pub use self::per_process::PerProcess;
pub(crate) use self::runtime::{Pending, spawn};
pub use self::runtime::{block_on, is_stopped, unless_stopped};
pub(crate) use self::stores::Stores;
