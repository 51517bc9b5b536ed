//! The traits through which a scan reads a file.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use arrow::datatypes::FieldRef;
use icesift_error::Result;
use icesift_expr::{Expr, Facts, Field};
use icesift_layout::LayoutPlan;
use icesift_storage::Source;

use crate::{Columns, Stored, Zones};

/// What a file says about itself.
pub trait Footer: Send + Sync {
    fn rows(&self) -> u64;

    /// The file that it was read from.
    fn source(&self) -> &Source;

    fn columns(&self) -> &[Arc<Stored>];

    /// `columns` were matched to this footer's.
    fn bind(self: Arc<Self>, columns: Columns, counts: Arc<PageCounts>) -> Arc<dyn File>;

    fn has_any_field_id(&self) -> bool {
        self.columns().iter().any(|column| column.written_id().is_some())
    }

    fn has_all_field_ids(&self) -> bool {
        fn all(columns: &[Arc<Stored>]) -> bool {
            columns.iter().all(|column| column.written_id().is_some() && all(&column.children))
        }
        all(self.columns())
    }

    /// Equal for two files with the same schema.
    fn stored_fields(&self) -> Vec<FieldRef> {
        self.columns().iter().map(|column| column.arrow.clone()).collect()
    }

    /// The file's own columns, with the ids that `id_of` gives to their paths.
    fn fields(&self, id_of: &mut dyn FnMut(&[&str]) -> i32) -> Vec<Field> {
        self.columns().iter().map(|column| column.to_field(&[], id_of)).collect()
    }
}

/// A file, matched to the fields of a scan.
pub trait File: Send + Sync {
    fn columns(&self) -> &Columns;

    /// The rows of each part.
    fn parts(&self) -> &[Range<u64>];

    /// Reads nothing yet.
    fn part(self: Arc<Self>, index: usize) -> Box<dyn FilePart>;
}

/// The rows that one job reads, such as a row group, on that job's thread. The plans made from it share what they decode.
pub trait FilePart {
    /// Its rows' numbers in the file.
    fn positions(&self) -> Range<u64>;

    /// What can be known of the filter's columns without reading anything of this part's own.
    fn facts(&self, filter: &Expr) -> Result<Box<dyn Facts>>;

    /// Gives what the indexes leave of the filter, and the stretches of rows, counted in this part, outside which
    /// it is false.
    fn consult_indexes(&self, filter: &Expr, before_data: BeforeData<'_>) -> Result<(Expr, Vec<Range<usize>>)>;

    /// What the indexes say about stretches of the expression's columns, with rows counted in this part.
    fn zones(&self, _columns: &Expr) -> Result<Zones> {
        Ok(Zones::default())
    }

    /// The bytes that [`zones`](Self::zones) will read.
    fn zone_ranges(&self, _columns: &Expr) -> Vec<Range<u64>> {
        Vec::new()
    }

    /// The part's rows as a struct of the scan's fields. Its facts are those for `filter`.
    fn layout(&self, filter: &Expr) -> Result<LayoutPlan>;

    /// Opens the part on another thread, which then shares what has been fetched.
    fn reopener(&self) -> Box<dyn FnOnce() -> Box<dyn FilePart> + Send>;

    /// The bytes that [`consult_indexes`](Self::consult_indexes) will read.
    fn index_ranges(&self, filter: &Expr) -> Vec<Range<u64>>;

    /// Promises that no rows but these sorted stretches will be read from now on, so that less is fetched.
    fn narrow_to(&self, rows: &[Range<usize>]);

    /// The bytes that these expressions will read, as far as what has been fetched tells. Once those have been too,
    /// asking again may give more.
    fn data_ranges(&self, exprs: &[&Expr]) -> Vec<Range<u64>>;

    /// The file, with what has been fetched for this part.
    fn source(&self) -> Source;

    /// Reads from this from now on. It is the same file, with other bytes at hand.
    fn set_source(&self, source: Source);

    /// About the most memory that decoding these expressions' columns takes at one time.
    fn decoding_bytes(&self, exprs: &[&Expr]) -> u64;
}

/// Is told what is left of a filter and of the rows, before any data is read. A dictionary counts as data.
pub type BeforeData<'a> = &'a dyn Fn(&Expr, &[Range<usize>]) -> Result<()>;

/// The pages, or whatever else a format decodes at once, of the columns that were opened, and how many were decoded.
#[derive(Debug, Default)]
pub struct PageCounts {
    pub total: AtomicU64,
    pub decoded: AtomicU64,
    decompression_nanos: AtomicU64,
}

impl PageCounts {
    pub fn total(&self) -> u64 {
        self.total.load(Ordering::Relaxed)
    }

    pub fn decoded(&self) -> u64 {
        self.decoded.load(Ordering::Relaxed)
    }

    pub fn time_decompression<T>(&self, decompress: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), decompress());
        self.decompression_nanos.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        result
    }

    /// Summed over threads.
    pub fn decompression(&self) -> Duration {
        Duration::from_nanos(self.decompression_nanos.load(Ordering::Relaxed))
    }
}
