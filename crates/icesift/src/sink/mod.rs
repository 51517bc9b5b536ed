//! What becomes of the rows that pass a scan's filter.
//!
//! To add a sink, implement [`Sink`] in a module here, and have a method of `Scan` run it.

mod count;
mod interface;
mod limit;
mod rows;

pub(crate) use self::count::Count;
pub(crate) use self::interface::Sink;
pub(crate) use self::limit::Limit;
pub(crate) use self::rows::Rows;
