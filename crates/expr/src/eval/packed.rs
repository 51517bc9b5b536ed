//! Tests strings where they lie, in an Arrow array or in a file's page, without copying them out.

use arrow::array::{BooleanBufferBuilder, GenericByteArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::ByteArrayType;
use memchr::memmem::Finder;

use crate::{Expr, Op, Selection};

/// With fewer than one row in this many selected, each is tested on its own.
const SPARSE: usize = 4;
/// How much of the bytes is searched to see which needle is the rarest.
const SAMPLE_BYTES: usize = 4096;

/// Strings in one buffer. String `i` lies from `starts[i] + gap` to `starts[i + 1]`.
#[derive(Clone, Copy)]
pub struct PackedStrings<'a> {
    pub bytes: &'a [u8],
    pub starts: &'a [i32],
    pub gap: usize,
}

impl<'a> PackedStrings<'a> {
    pub fn of<T: ByteArrayType<Offset = i32>>(array: &'a GenericByteArray<T>) -> Self {
        Self { bytes: array.value_data(), starts: array.value_offsets(), gap: 0 }
    }

    /// Whether [`test`](Self::test) takes this filter of `$`. All that it takes are unknown for null.
    pub fn can_test(filter: &Expr) -> bool {
        let is_on_input = || filter.args()[0].as_column().is_some_and(|column| column.path.is_empty());
        matches!(filter.op(), Op::In(_) | Op::Like(_) | Op::Regex(_)) && is_on_input() && filter.is_strict()
    }

    /// A bit for each selected string.
    pub fn test(&self, filter: &Expr, rows: &Selection) -> BooleanBuffer {
        match filter.op() {
            Op::In(set) => super::membership::byte_strings(set, rows, |row| self.get(row)),
            Op::Like(pattern) => pattern.test(self, rows),
            Op::Regex(regex) => regex.test(self, rows),
            _ => unreachable!("see can_test"),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &'a [u8] {
        &self.bytes[self.starts[row] as usize + self.gap..self.starts[row + 1] as usize]
    }

    /// Which selected strings pass `test`, given that each of those holds all of `needles`.
    pub(super) fn search(
        &self,
        needles: &[Finder<'_>],
        rows: &Selection,
        test: impl Fn(&[u8]) -> bool,
    ) -> BooleanBuffer {
        let window = rows.window();
        if needles.is_empty() || rows.count() * SPARSE <= window.len() {
            return rows.test_each(|row| test(self.get(row)));
        }
        // One search through all the strings is much quicker than one in each.
        let starts = &self.starts[window.start..=window.end];
        let haystack = &self.bytes[..starts[window.len()] as usize];
        let sample = &haystack[starts[0] as usize..];
        let hits_in_sample = |needle: &&Finder<'_>| needle.find_iter(&sample[..sample.len().min(SAMPLE_BYTES)]).count();
        let needle = needles.iter().take(4).min_by_key(hits_in_sample).expect("there is a needle");

        let mut passed = BooleanBufferBuilder::new(window.len());
        passed.append_n(window.len(), false);
        let mut row = 0;
        while let Some(distance) = needle.find(&haystack[starts[row] as usize..]) {
            let hit = starts[row] + distance as i32;
            row += strings_before(&starts[row + 1..], hit);
            passed.set_bit(row, test(self.get(window.start + row)));
            row += 1;
        }
        rows.pick(passed.finish())
    }
}

/// How many of these ascending ends are at or before `position`. It takes longer and longer strides, as hits may be
/// in neighbouring strings or far apart.
fn strings_before(ends: &[i32], position: i32) -> usize {
    let mut reach = 4;
    while reach < ends.len() && ends[reach] <= position {
        reach *= 4;
    }
    ends[..reach.min(ends.len())].partition_point(|end| *end <= position)
}
