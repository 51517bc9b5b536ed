//! Where a scan's files come from: an Iceberg snapshot, the appends after one, or plain files.
//!
//! To add a source, implement [`Source`] and [`Planning`] in a module here, and give [`Origin`] a way to make it.

mod field_key;
pub(crate) mod files;
mod iceberg;
mod interface;
mod origin;

pub use self::interface::Totals;
pub(crate) use self::interface::{PlanOrder, Planned, Planning, Source, Step};
pub(crate) use self::origin::{Origin, TimeTravel};
