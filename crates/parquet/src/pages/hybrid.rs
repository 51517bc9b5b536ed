//! Parquet's hybrid of run-length encoding and bit-packing, indexed by run so that any stretch can be decoded.

use std::ops::Range;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use icesift_error::{Result, ensure, error};
use icesift_expr::bits;

use super::simd::{unpack, unpack_one};
use crate::thrift::varint;

pub(crate) struct Hybrid {
    bytes: Bytes,
    pub width: u32,
    runs: Vec<(Range<usize>, Run)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    Repeated(u32),
    /// Packed from this byte on.
    Packed(usize),
}

impl Hybrid {
    /// Indexes the first `len` values, each of `width` bits.
    pub fn new(bytes: Bytes, width: u32, len: usize) -> Result<Self> {
        ensure!(width <= 32, Corrupt, "a page claims values of {width} bits");
        let mut runs = Vec::new();
        let (mut rest, mut end) = (&bytes[..], 0);
        let mut next_run = |missing: usize| {
            let header = varint(&mut rest)?;
            let (count, position) = (usize::try_from(header >> 1).ok()?, bytes.len() - rest.len());
            if header & 1 == 0 {
                let value = rest.split_off(..width.div_ceil(8) as usize)?;
                return Some((
                    count.min(missing),
                    Run::Repeated(value.iter().rfold(0, |sum, byte| sum << 8 | u32::from(*byte))),
                ));
            }
            // The last group of eight may lack its padding.
            let count = count.saturating_mul(8).min(missing);
            rest.split_off(..(count * width as usize).div_ceil(8))?;
            Some((count, Run::Packed(position)))
        };
        while end < len {
            let (count, run) = next_run(len - end).ok_or_else(|| error!(Corrupt, "a page ends before its runs do"))?;
            runs.extend((count > 0).then_some((end..end + count, run)));
            end += count;
        }
        Ok(Self { bytes, width, runs })
    }

    /// Values that are all packed, with no header, as levels are in the deprecated `BIT_PACKED` encoding.
    pub fn packed(bytes: Bytes, width: u32, len: usize) -> Result<Self> {
        ensure!(len * width as usize <= 8 * bytes.len(), Corrupt, "a page ends before its levels do");
        Ok(Self { bytes, width, runs: vec![(0..len, Run::Packed(0))] })
    }

    pub fn is_all(&self, value: u32) -> bool {
        self.runs.iter().all(|(_, run)| *run == Run::Repeated(value))
    }

    /// The runs that `range` meets, each with the part of it that does, counted from the run's start.
    pub(super) fn runs_in(&self, range: Range<usize>) -> impl Iterator<Item = (Run, Range<usize>)> {
        let first = self.runs.partition_point(|(values, _)| values.end <= range.start);
        let met = self.runs[first..].iter().take_while(move |(values, _)| values.start < range.end);
        met.map(move |(values, run)| {
            (*run, range.start.max(values.start) - values.start..range.end.min(values.end) - values.start)
        })
    }

    /// Appends the values in `range`.
    pub fn decode(&self, range: Range<usize>, output: &mut Vec<u32>) {
        output.reserve(range.len());
        for (run, part) in self.runs_in(range) {
            match run {
                Run::Repeated(value) => output.resize(output.len() + part.len(), value),
                Run::Packed(start) => unpack(&self.bytes[start..], self.width, part, output),
            }
        }
    }

    /// Appends the values at these ascending indices.
    pub fn decode_each(&self, indices: impl Iterator<Item = usize>, output: &mut Vec<u32>) {
        let mut runs = &self.runs[..];
        output.extend(indices.map(|index| {
            if runs[0].0.end <= index {
                runs = &runs[runs.iter().take_while(|(values, _)| values.end <= index).count()..];
            }
            match &runs[0] {
                (_, Run::Repeated(value)) => *value,
                (values, Run::Packed(start)) => unpack_one(&self.bytes[*start..], self.width, index - values.start),
            }
        }));
    }

    pub fn at_least(&self, level: u32) -> BooleanBuffer {
        self.at_least_in(level, 0..self.runs.last().map_or(0, |(values, _)| values.end))
    }

    /// Which values in `range` are at least `level`, which is not zero.
    pub fn at_least_in(&self, level: u32, range: Range<usize>) -> BooleanBuffer {
        let mut reached = BooleanBufferBuilder::new(range.len());
        let mut levels = Vec::new();
        for (run, part) in self.runs_in(range) {
            match run {
                Run::Repeated(value) => reached.append_n(part.len(), value >= level),
                // Levels of one bit are the bitmap already.
                Run::Packed(start) if self.width == 1 => reached.append_packed_range(part, &self.bytes[start..]),
                Run::Packed(start) => {
                    levels.clear();
                    unpack(&self.bytes[start..], self.width, part, &mut levels);
                    reached.append_buffer(&bits::collect(&levels, |value| value >= level));
                }
            }
        }
        reached.finish()
    }
}
