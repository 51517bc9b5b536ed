//! An index says which runs of a file's rows may hold a value of one column. It lives in a cache folder.
//!
//! ```text
//! index      the segments of one column
//!   segment    one entry of the folder, which covers a few million rows and is written at once
//!     spans      which rows of which files those are; their runs are numbered through the segment
//!     buckets    each is a membership filter of pairs of a value and a run
//! ```
//!
//! A value's hash chooses its bucket, whatever its run. So a lookup reads one bucket of each segment, which is some
//! tens of kilobytes, and asks that about each run. Small files share their filters, and so cost no more than others.
//!
//! All of this is a stored format. A change to a constant or to a hash takes a new version of the folder's entries.

mod bucket;
mod hash;
mod index;
mod segment;
mod span;
#[cfg(test)]
mod tests;

pub use crate::bucket::BucketKeys;
pub use crate::index::{Index, RunSieve};
pub use crate::segment::SegmentBuilder;
pub use crate::span::{RUN_ROWS, Span};
