//! Reads files by the paths that a table records for them, wherever they now are, and counts what it reads.

mod cache;
mod counters;
mod held;
mod local;
mod ranges;
mod relocation;
mod remote;
mod secrets;
mod source;
mod spill;
mod storage;
#[cfg(test)]
mod tests;

pub use crate::counters::Counts;
pub use crate::remote::{
    Access, Grant, PerProcess, Properties, Vendor, aws_credentials, block_on, bytes_to_open, canonical_url,
    fits_header, is_stopped, unless_stopped,
};
pub use crate::secrets::{Secrets, names_a_secret, without_secrets};
pub use crate::source::{MIN_ROOM_BYTES, Source};
pub use crate::storage::{Opening, Storage, absolute_local_path, is_url, local_path};
