//! What a file format implements.

use std::fmt::Display;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::UInt32Type;
use icesift_error::Result;
use icesift_expr::{Expr, Selection, bits};

/// Decodes one stretch of one column. Its `Display` is its line in a printed plan.
///
/// Windows come in order, and the same one may come again under another selection.
pub trait Leaf: Display {
    /// One value for each selected row, of which there is at least one.
    fn read(&self, rows: &Selection) -> Result<ArrayRef>;

    /// About how many bytes [`Leaf::read`] would return. It may stop counting once it is past `max_bytes`.
    ///
    /// It comes before the rows are read, so what a leaf decodes in order to tell can be kept for that.
    fn weigh(&self, rows: &Selection, max_bytes: usize) -> Result<usize>;

    /// The work for a row, in units of about one decompressed byte.
    fn cost(&self) -> f64;

    /// The selected rows for which a filter of `$` is true, if that can be told from the stored form.
    fn select_where(&self, _filter: &Expr, _rows: &Selection) -> Result<Option<Selection>> {
        Ok(None)
    }

    /// For a dictionary's codes: the selected rows that have a code whose entry in `truths` is true.
    fn select_codes(&self, truths: &[bool], rows: &Selection) -> Result<Selection> {
        Ok(rows.narrowed(&test_codes(&self.read(rows)?, truths)))
    }
}

pub(crate) fn test_codes(codes: &ArrayRef, truths: &[bool]) -> BooleanBuffer {
    let is_true = |code: u32| truths.get(code as usize).is_some_and(|truth| *truth);
    let found = bits::collect(codes.as_primitive::<UInt32Type>().values(), is_true);
    match codes.nulls() {
        Some(nulls) => &found & nulls.inner(),
        None => found,
    }
}
