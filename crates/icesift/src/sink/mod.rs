//! What becomes of the rows that pass a scan's filter.
//!
//! To add a sink, implement [`Sink`] in a module here, and have a method of `Scan` run it.

mod column_groups;
mod count;
mod dictionaries;
mod groups;
mod index_keys;
mod interface;
mod keys;
mod limit;
mod positions;
mod rows;
mod steered;
mod top;

pub(crate) use self::column_groups::ColumnGroups;
pub(crate) use self::count::Count;
pub(crate) use self::dictionaries::Dictionaries;
pub(crate) use self::groups::{Aggregate, Function, Groups};
pub(crate) use self::index_keys::IndexKeys;
pub(crate) use self::interface::{Guidance, Sink};
pub(crate) use self::limit::Limit;
pub(crate) use self::positions::Positions;
pub(crate) use self::rows::Rows;
pub(crate) use self::steered::Steered;
pub(crate) use self::top::{RowAddress, Top};
