//! A Parquet file as a layout plan, the leaves that decode it, and the facts that its indexes give.
//!
//! A [`Footer`] is matched to a scan's fields as a [`ParquetFile`], which any thread can take a [`RowGroup`] from.

mod columns;
mod conform;
mod facts;
mod file;
mod footer;
mod leaves;
mod pages;
mod ranges;
mod row_group;
mod stock;
mod stock_pages;
mod stored;
mod thrift;

pub use columns::Binding;
pub use file::{PageCounts, ParquetFile};
pub use footer::Footer;
pub use row_group::RowGroup;

fn corrupt(error: parquet::errors::ParquetError) -> icesift_error::Error {
    match error {
        parquet::errors::ParquetError::NYI(what) => icesift_error::error!(Unsupported, "{what}"),
        other => icesift_error::error!(Corrupt, "{other}"),
    }
}

#[cfg(test)]
mod tests;
