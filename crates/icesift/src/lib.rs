//! Reads the rows of an Apache Iceberg table that match a filter, and touches as little else as it can.
//!
//! ```
//! use icesift::Table;
//!
//! let table = Table::open("../../examples/trips")?;
//! let scan = table.scan().filter("day >= '2024-01-03' AND fare > 20").select(["vendor", "fare"]).build()?;
//! for batch in scan.batches() {
//!     println!("{} rows", batch?.num_rows());
//! }
//! println!("{}", scan.explain()?);
//! # Ok::<(), icesift::Error>(())
//! ```
//!
//! A filter is a SQL `WHERE` clause. A scan that can't be completed fails; it never returns fewer rows.

#![warn(missing_docs)]

mod aggregation;
mod arrange;
mod batches;
mod bound_scan;
mod builder;
mod cache;
mod capacity;
mod catalog;
mod changes;
mod clauses;
mod columns;
mod derived;
#[doc(hidden)]
pub mod engine;
mod footers;
mod indexes;
mod indexing;
mod inspect;
mod matching;
mod mixer;
mod open;
mod ordered;
mod param;
mod plan;
mod planner;
mod predicate;
mod progress;
mod provenance;
mod random;
mod reader;
mod rebatch;
mod refresh;
mod report;
mod run;
mod scan;
mod scheduler;
mod serialized;
mod session;
mod sink;
mod source;
mod start;
mod stored_plan;
mod stream;
mod table;
mod tally;
mod task;
#[cfg(test)]
mod tests;

/// Runs the examples of the guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;

pub use aggregation::Aggregation;
/// The version of Arrow that batches are made with.
pub use arrow;
pub use batches::Batches;
pub use builder::{ScanBuilder, parse_instant};
pub use cache::{CacheDir, CacheDirUsage, CacheStats};
pub use catalog::{Catalog, Identifier};
pub use icesift_error::{Error, ErrorKind, Result, Warning};
/// The version of `object_store` that [`SessionBuilder::object_store`] takes.
#[cfg(feature = "stores")]
pub use icesift_storage::object_store;
#[doc(hidden)]
pub use icesift_storage::unless_stopped;
pub use indexing::IndexSummary;
pub use inspect::{Inspect, MetadataTable};
pub use open::{FileSchema, OpenOptions};
pub use param::Param;
pub use plan::ScanPlan;
pub use predicate::{Expression, Predicate};
pub use progress::Progress;
pub use report::{Description, Explanation};
pub use scan::Scan;
pub use session::{Session, SessionBuilder};
pub use table::Table;
pub use task::{FileTask, Residual};
