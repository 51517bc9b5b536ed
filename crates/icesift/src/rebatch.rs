//! Cuts a stream of batches at any row.

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use icesift_error::Result;

pub(crate) struct RowCursor<Batches> {
    batches: Batches,
    /// What is left of the last batch.
    rest: Option<RecordBatch>,
}

impl<Batches: Iterator<Item = Result<RecordBatch>>> RowCursor<Batches> {
    /// No batch may be empty, and they must go on giving `None` once they have ended.
    pub fn new(batches: Batches) -> Self {
        Self { batches, rest: None }
    }

    pub fn source(&self) -> &Batches {
        &self.batches
    }

    /// Just so many rows, or else all that are left, without a copy.
    pub fn next_pieces(&mut self, mut rows: usize) -> Result<Vec<RecordBatch>> {
        let mut pieces = Vec::new();
        while rows > 0
            && let Some(mut piece) = self.rest.take().map(Ok).or_else(|| self.batches.next()).transpose()?
        {
            if piece.num_rows() > rows {
                (self.rest, piece) = (Some(piece.slice(rows, piece.num_rows() - rows)), piece.slice(0, rows));
            }
            rows -= piece.num_rows();
            pieces.push(piece);
        }
        Ok(pieces)
    }

    /// The same as one batch.
    pub fn next_batch(&mut self, rows: usize) -> Result<Option<RecordBatch>> {
        let mut pieces = self.next_pieces(rows)?;
        match &pieces[..] {
            [first, _, ..] => Ok(Some(concat_batches(first.schema_ref(), &pieces)?)),
            _ => Ok(pieces.pop()),
        }
    }
}
