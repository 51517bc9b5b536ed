//! Where a scan's files come from: an Iceberg snapshot, the appends or the changes after one, or plain files.
//!
//! To add a source, implement [`Source`] and [`Planning`] in a module here, and give [`Origin`] a way to make it.

mod changelog;
mod field_key;
pub(crate) mod files;
mod iceberg;
mod interface;
mod manifests;
mod origin;

pub(crate) use self::changelog::{ChangedFile, Changelog, Commit};
pub use self::interface::Totals;
pub(crate) use self::interface::{Plan, PlanOrder, Planned, Planning, Source, Step};
pub(crate) use self::origin::{Origin, TimeTravel};
