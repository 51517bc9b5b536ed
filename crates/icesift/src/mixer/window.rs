//! One window's rows in a random order.
//!
//! Fetching each value from anywhere in a window would miss the processor's cache every time. So blocks of
//! neighbouring rows are dealt out to *chunks* at random, and the rows of each chunk are then shuffled.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, MutableArrayData, RecordBatch, UInt32Array, make_array};
use arrow::compute::interleave_record_batch;
use icesift_error::Result;
use icesift_layout::gather;

use crate::random::Random;
use crate::scheduler::{Job, Outlet, Resources};

/// These two decide the order, and so must never change.
const BLOCK_ROWS: usize = 64;
const CHUNK_BLOCKS: usize = 512;
/// A chunk of wide rows is handed on as several batches.
const BATCH_BYTES: usize = 16 << 20;

pub(super) struct Window {
    pieces: Vec<RecordBatch>,
    /// The first row of each piece, and then the number of rows.
    starts: Vec<usize>,
    /// The first row of each block, chunk by chunk. The last block may be short.
    blocks: Vec<usize>,
    /// That of the chunks.
    seed: u64,
    /// As many as take `BATCH_BYTES`.
    batch_rows: usize,
}

impl Window {
    /// There is at least one piece, and none is empty.
    pub fn new(pieces: Vec<RecordBatch>, mut random: Random) -> Self {
        let mut starts = vec![0];
        pieces.iter().for_each(|piece| starts.push(starts[starts.len() - 1] + piece.num_rows()));
        let (rows, bytes) =
            (starts[pieces.len()], pieces.iter().map(RecordBatch::get_array_memory_size).sum::<usize>());
        let batch_rows = (BATCH_BYTES / bytes.div_ceil(rows).max(1)).max(1);
        let mut blocks: Vec<_> = (0..rows).step_by(BLOCK_ROWS).collect();
        random.shuffle(&mut blocks);
        blocks.chunks_mut(CHUNK_BLOCKS).for_each(<[_]>::sort_unstable);
        Self { pieces, starts, blocks, seed: random.below(u64::MAX), batch_rows }
    }

    /// A job for each chunk, which sends its rows, but for the first `rows_to_skip` of the whole window.
    pub fn into_jobs(self, mut rows_to_skip: usize) -> Vec<Job<RecordBatch>> {
        let (window, mut jobs) = (Arc::new(self), Vec::new());
        for (chunk, blocks) in window.blocks.chunks(CHUNK_BLOCKS).enumerate() {
            let rows: usize = blocks.iter().map(|start| window.block(*start).len()).sum();
            let (window, skipped) = (window.clone(), rows.min(rows_to_skip));
            rows_to_skip -= skipped;
            if skipped < rows {
                jobs.push(Job::new(move |outlet| window.send(chunk, rows, skipped, outlet).map(|()| Vec::new())));
            }
        }
        jobs
    }

    fn rows(&self) -> usize {
        self.starts[self.pieces.len()]
    }

    fn block(&self, start: usize) -> Range<usize> {
        start..self.rows().min(start + BLOCK_ROWS)
    }

    fn send(&self, chunk: usize, rows: usize, skipped: usize, outlet: &Outlet<'_, RecordBatch>) -> Result<()> {
        outlet.take_core()?;
        let mut order: Vec<_> = (0..rows as u32).collect();
        Random::new(self.seed, chunk as u64).shuffle(&mut order);
        let (order, stretches) = (order.split_off(skipped), self.stretches_of(chunk));

        if rows <= self.batch_rows {
            return outlet.send(self.copied_and_gathered(&stretches, rows, &order.into())?);
        }
        // Wide rows fill cache lines by themselves.
        let places: Vec<_> =
            stretches.into_iter().flat_map(|(piece, rows)| rows.map(move |row| (piece, row))).collect();
        order.chunks(self.batch_rows).try_for_each(|order| {
            let places: Vec<_> = order.iter().map(|row| places[*row as usize]).collect();
            outlet.send(interleave_record_batch(&Vec::from_iter(&self.pieces), &places)?)
        })
    }

    /// A chunk's blocks, each as a piece and some of its rows. A block may span several pieces.
    fn stretches_of(&self, chunk: usize) -> Vec<(usize, Range<usize>)> {
        let blocks = self.blocks.iter().skip(chunk * CHUNK_BLOCKS).take(CHUNK_BLOCKS);
        let stretches = blocks.map(|start| self.block(*start)).flat_map(|Range { start, end }| {
            let pieces = self.starts.partition_point(|first| *first <= start) - 1..;
            pieces.take_while(move |piece| self.starts[*piece] < end).map(move |piece| {
                let (first, past_last) = (self.starts[piece], self.starts[piece + 1]);
                (piece, start.max(first) - first..end.min(past_last) - first)
            })
        });
        stretches.collect()
    }

    /// Each column of a chunk is first copied to one place, where it is in the cache while it is shuffled.
    fn copied_and_gathered(
        &self,
        stretches: &[(usize, Range<usize>)],
        rows: usize,
        order: &UInt32Array,
    ) -> Result<RecordBatch> {
        let column = |index| {
            let sources: Vec<ArrayData> = self.pieces.iter().map(|piece| piece.column(index).to_data()).collect();
            let mut copy = MutableArrayData::new(sources.iter().collect(), false, rows);
            stretches.iter().try_for_each(|(piece, rows)| copy.try_extend(*piece, rows.start, rows.end))?;
            gather(make_array(copy.freeze()), order)
        };
        let schema = self.pieces[0].schema();
        let columns = (0..schema.fields().len()).map(column).collect::<Result<_>>()?;
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}
