//! The two places where icesift keeps what files contain. Neither knows what it holds.
//!
//! [`Memory`] holds decoded values under a byte limit. A [`Folder`] holds checksummed entries on disk, and any number
//! of processes may share it. Both go by a [`Key`], which stands for one version of one file. So an entry is never out
//! of date: when a file changes, its old entries are no longer asked for, and in time they are evicted.

mod entry;
mod folder;
mod key;
mod ledger;
mod memory;
mod private;
#[cfg(test)]
mod tests;

pub use crate::entry::EntryReader;
pub use crate::folder::{EntryName, Folder, Shelf};
pub use crate::key::{Key, KeyPart};
pub use crate::memory::{Cached, Claim, Counts, FileCache, Lookup, Memory};
