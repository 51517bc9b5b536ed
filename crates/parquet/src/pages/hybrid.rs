//! Parquet's hybrid of run-length encoding and bit-packing, indexed by run so that any stretch can be decoded.

use std::ops::Range;

use arrow::buffer::{BooleanBuffer, Buffer};
use bytes::Bytes;
use icesift_error::{Result, ensure, error};
use icesift_expr::bits;

use super::simd::{unpack, unpack_one, word_at};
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
    /// That fills each byte from its highest bit, so they are packed anew.
    pub fn packed(bytes: Bytes, width: u32, len: usize) -> Result<Self> {
        ensure!(len * width as usize <= 8 * bytes.len(), Corrupt, "a page ends before its levels do");
        let bit = |at: usize| {
            let place = at % width as usize;
            let from = at - place + (width as usize - 1 - place);
            bytes[from / 8] << (from % 8) & 0x80 != 0
        };
        let bytes = Bytes::copy_from_slice(BooleanBuffer::collect_bool(len * width as usize, bit).values());
        Ok(Self { bytes, width, runs: vec![(0..len, Run::Packed(0))] })
    }

    /// The memory that it takes beside its page.
    pub fn index_bytes(&self) -> usize {
        self.runs.capacity() * size_of::<(Range<usize>, Run)>()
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
        let (mut reached, mut levels) = (BitWriter::new(range.len()), Vec::new());
        for (run, part) in self.runs_in(range) {
            match run {
                Run::Repeated(value) => reached.append::<64>(part, |_| if value >= level { u64::MAX } else { 0 }),
                // Levels of one bit are the bitmap already.
                Run::Packed(start) if (self.width, level) == (1, 1) => {
                    reached.append::<56>(part, |first| word_at(&self.bytes, start + first / 8) >> (first % 8));
                }
                // Most lists and maps have levels of two bits.
                Run::Packed(start) if self.width == 2 && level <= 3 => reached.append::<28>(part, |first| {
                    pairs_at_least(word_at(&self.bytes, start + first / 4) >> (2 * (first % 4)), level)
                }),
                Run::Packed(start) => {
                    levels.clear();
                    unpack(&self.bytes[start..], self.width, part, &mut levels);
                    let found = bits::collect(&levels, |value| value >= level);
                    reached.append::<64>(0..found.len(), |first| word_at(found.values(), first / 8));
                }
            }
        }
        BooleanBuffer::new(Buffer::from_vec(reached.words), 0, reached.len)
    }
}

/// A bit for each pair of bits in `word`: whether that number is at least `level`, which is from 1 to 3.
#[inline]
fn pairs_at_least(word: u64, level: u32) -> u64 {
    let (low, high) = (word, word >> 1);
    let mut bits = [low | high, high, low & high][level as usize - 1] & 0x5555_5555_5555_5555;
    // Each round closes the gaps between groups of bits, and so doubles their size.
    bits = (bits | bits >> 1) & 0x3333_3333_3333_3333;
    bits = (bits | bits >> 2) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits >> 4) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits >> 8) & 0x0000_ffff_0000_ffff;
    bits | bits >> 16
}

/// Builds a bitmap of a known length. Runs of levels are often short, and Arrow's builder grows for each of them.
struct BitWriter {
    words: Vec<u64>,
    len: usize,
}

impl BitWriter {
    fn new(capacity: usize) -> Self {
        Self { words: vec![0; capacity / 64 + 2], len: 0 }
    }

    /// Appends a bit for each index in `range`. `bits_from` gives at least `STEP` of them at a time, lowest first.
    #[inline]
    fn append<const STEP: usize>(&mut self, range: Range<usize>, bits_from: impl Fn(usize) -> u64) {
        let mut first = range.start;
        while first < range.end {
            let count = STEP.min(range.end - first);
            let placed = u128::from(bits_from(first) & u64::MAX >> (64 - count)) << (self.len % 64);
            self.words[self.len / 64] |= placed as u64;
            self.words[self.len / 64 + 1] = (placed >> 64) as u64;
            (self.len, first) = (self.len + count, first + count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_compare_alike_whether_or_not_they_are_unpacked() {
        let mut random = fastrand::Rng::with_seed(0);
        for width in (1..=3).cycle().take(300) {
            // One packed run of twelve groups of eight.
            let bytes = Bytes::from_iter([25].into_iter().chain((0..12 * width).map(|_| random.u8(..))));
            let (hybrid, mut levels) = (Hybrid::new(bytes, width, 96).unwrap(), Vec::new());
            let (range, level) = (random.usize(..40)..random.usize(40..=96), random.u32(1..=1 << width));
            hybrid.decode(range.clone(), &mut levels);
            assert_eq!(hybrid.at_least_in(level, range), levels.iter().map(|found| *found >= level).collect());
        }
    }

    #[test]
    fn the_deprecated_encoding_starts_at_the_highest_bit() {
        let (bytes, mut levels) = (Bytes::from_static(&[0b0000_0101, 0b0011_1001, 0b0111_0111]), Vec::new());
        Hybrid::packed(bytes, 3, 8).unwrap().decode(0..8, &mut levels);
        assert_eq!(levels, [0, 1, 2, 3, 4, 5, 6, 7]);
    }
}
