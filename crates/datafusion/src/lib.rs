//! Apache Iceberg tables in [DataFusion](https://datafusion.apache.org), read by [icesift].
//!
//! ```text
//! IcesiftCatalog ─▶ IcesiftTable ──filters, columns, limit──▶ a ScanPlan ─▶ a partition for each of its parts
//!                                                                 ▲                      ▲
//!                                         IcesiftCodec sends it elsewhere      joins and top N tighten it as it runs
//! ```
//!
//! ```
//! use std::sync::Arc;
//!
//! use datafusion::prelude::SessionContext;
//! use icesift_datafusion::IcesiftTable;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let context = SessionContext::new();
//! let trips = icesift::Table::open("../../examples/trips")?;
//! context.register_table("trips", Arc::new(IcesiftTable::new(trips)?))?;
//!
//! let recent = context.sql("SELECT vendor, fare FROM trips WHERE day >= '2024-01-03' AND fare > 20").await?;
//! assert_eq!(recent.count().await?, 6);
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod blocking;
mod catalog;
mod codec;
mod exec;
mod filter;
mod request;
mod statistics;
mod stream;
mod table;

/// Runs the examples of the guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/datafusion.md")]
struct Guide;

pub use catalog::IcesiftCatalog;
pub use codec::IcesiftCodec;
pub use table::IcesiftTable;
