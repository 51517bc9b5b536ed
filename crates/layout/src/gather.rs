//! Copies strings together, and looks codes up in a dictionary.

use std::mem::MaybeUninit;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, StringArray, UInt32Array, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;
use icesift_error::{Result, ensure};
use icesift_expr::PackedStrings;

/// Builds an array out of strings that lie elsewhere.
pub struct StringGather {
    offsets: Vec<i32>,
    bytes: Vec<u8>,
}

impl StringGather {
    /// For this many strings, of at most this many bytes in all.
    pub fn new(count: usize, max_bytes: usize) -> Result<Self> {
        let mut gather = Self { offsets: Vec::with_capacity(count + 1), bytes: Vec::new() };
        gather.offsets.push(0);
        gather.reserve(max_bytes).map(|()| gather)
    }

    /// Makes room for strings of this many bytes, after those that it has.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        let fits = self.bytes.len() + bytes <= i32::MAX as usize;
        ensure!(fits, LimitExceeded, "one batch of a column has more than 2 GiB of strings");
        self.bytes.reserve(bytes + 64);
        Ok(())
    }

    /// Those of all the strings so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Appends these strings of `source`. One of up to `BLOCK` bytes is copied as a whole block, which is far
    /// quicker than copying its exact length. It writes to spare capacity, since zeroing first would write each byte
    /// twice, and growing the vector would check and store its length for each string.
    #[inline]
    pub fn extend<const BLOCK: usize>(&mut self, source: &PackedStrings<'_>, rows: impl Iterator<Item = usize>) {
        let (bytes, starts, gap) = (source.bytes, source.starts, source.gap);
        let copy = move |target: &mut [MaybeUninit<u8>], len: usize, row: usize| {
            let (start, end) = (starts[row] as usize + gap, starts[row + 1] as usize);
            match (bytes.get(start..start + BLOCK), target.get_mut(len..len + BLOCK)) {
                (Some(block), Some(slot)) if end - start <= BLOCK => slot.write_copy_of_slice(block),
                _ => target[len..][..end - start].write_copy_of_slice(&bytes[start..end]),
            };
            end - start
        };
        self.write(copy, rows);
    }

    /// The same for strings that each lie in a block of at most 64 bytes, whose last byte is their length.
    #[inline]
    fn extend_with_blocks<'a, const BLOCK: usize>(&mut self, blocks: impl Iterator<Item = &'a [u8; BLOCK]>) {
        self.write(
            |target, len, block: &[u8; BLOCK]| {
                target[len..len + BLOCK].write_copy_of_slice(block);
                usize::from(block[BLOCK - 1]) % BLOCK
            },
            blocks,
        );
    }

    /// `copy` writes a string at an offset of its target, and gives the string's length.
    #[inline(always)]
    fn write<T>(&mut self, copy: impl Fn(&mut [MaybeUninit<u8>], usize, T) -> usize, strings: impl Iterator<Item = T>) {
        let (kept, mut len) = (self.bytes.len(), 0);
        let spare = self.bytes.spare_capacity_mut();
        // Whatever the caller promised, no write goes beyond what an offset can express.
        let writable = spare.len().min(i32::MAX as usize - kept);
        let target = &mut spare[..writable];
        self.offsets.extend(strings.map(move |string| {
            len += copy(target, len, string);
            (kept + len) as i32
        }));
        #[allow(unsafe_code)]
        // SAFETY: an offset is pushed only after its string was written to `target`, right behind the one before it,
        // and neither caller gives a length beyond what it wrote. So every byte below the last offset is initialized
        // and within the capacity. That offset has not wrapped, since `target` ends at `i32::MAX` at the latest, and
        // indexing beyond it panics.
        unsafe {
            self.bytes.set_len(self.offsets[self.offsets.len() - 1] as usize);
        }
    }

    /// The strings go in the rows that aren't null.
    pub fn finish(mut self, nulls: Option<NullBuffer>) -> BinaryArray {
        if let Some(nulls) = &nulls {
            let mut taken = 0;
            let ends = nulls.iter().map(|is_valid| {
                taken += usize::from(is_valid);
                self.offsets[taken]
            });
            self.offsets = [0].into_iter().chain(ends).collect();
        }
        if self.bytes.len() < self.bytes.capacity() / 2 {
            self.bytes.shrink_to_fit();
        }
        #[allow(unsafe_code)]
        // SAFETY: the offsets start at zero and never fall.
        let offsets = unsafe { OffsetBuffer::new_unchecked(self.offsets.into()) };
        BinaryArray::new(offsets, self.bytes.into(), nulls)
    }
}

/// Arrow's `take`, but faster for strings.
pub fn gather(values: ArrayRef, indices: &UInt32Array) -> Result<ArrayRef> {
    match values.null_count() {
        0 => Dictionary::new(values).gather(indices),
        _ => Ok(take(&values, indices, None)?),
    }
}

pub(crate) struct Dictionary {
    values: ArrayRef,
    /// For strings and binaries: a padded copy, so that the last ones too can be copied as blocks.
    padded: Option<BinaryArray>,
    longest: usize,
}

impl Dictionary {
    pub fn new(values: ArrayRef) -> Self {
        let parts = match values.data_type() {
            DataType::Utf8 => Some((values.as_string::<i32>().offsets(), values.as_string::<i32>().value_data())),
            DataType::Binary => Some((values.as_binary::<i32>().offsets(), values.as_binary::<i32>().value_data())),
            _ => None,
        };
        let longest = parts.and_then(|(offsets, _)| offsets.lengths().max()).unwrap_or(0);
        let pad = |(offsets, bytes): (&OffsetBuffer<i32>, &[u8])| {
            BinaryArray::new(offsets.clone(), [bytes, &[0; 64]].concat().into(), None)
        };
        Self { padded: parts.map(pad), values, longest }
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The bytes of the strings that these codes stand for.
    pub fn total_len(&self, codes: &UInt32Array) -> usize {
        self.padded
            .as_ref()
            .map_or(0, |values| codes.iter().flatten().map(|code| values.value(code as usize).len()).sum())
    }

    pub fn gather(&self, codes: &UInt32Array) -> Result<ArrayRef> {
        if codes.null_count() == codes.len() {
            return Ok(new_null_array(self.values.data_type(), codes.len()));
        }
        let Some(values) = &self.padded else { return Ok(take(&self.values, codes, None)?) };
        let is_plain = codes.nulls().is_none() && 4 * values.len() <= codes.len();
        let gathered = match self.longest {
            1 if is_plain && values.offsets().lengths().all(|len| len == 1) => single_bytes(values, codes.values()),
            ..8 if is_plain => short_strings::<8>(values, codes.values())?,
            ..32 if is_plain => short_strings::<32>(values, codes.values())?,
            _ => self.any_strings(values, codes)?,
        };
        if *self.values.data_type() == DataType::Binary {
            return Ok(Arc::new(gathered));
        }
        let (offsets, bytes, nulls) = gathered.into_parts();
        #[allow(unsafe_code)]
        // SAFETY: the parts come from a valid array, each of whose values is one of a valid array of strings.
        Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, bytes, nulls) }))
    }

    fn any_strings(&self, values: &BinaryArray, codes: &UInt32Array) -> Result<BinaryArray> {
        let max_bytes = if self.longest <= 32 { codes.len() * self.longest } else { self.total_len(codes) };
        let mut gather = StringGather::new(codes.len(), max_bytes)?;
        let (values, code_at) = (PackedStrings::of(values), |row| codes.values()[row] as usize);
        match codes.nulls() {
            None => gather.extend::<48>(&values, codes.values().iter().map(|code| *code as usize)),
            Some(nulls) => gather.extend::<48>(&values, nulls.valid_indices().map(code_at)),
        }
        Ok(gather.finish(codes.nulls().cloned()))
    }
}

/// For flags, each of which is one letter.
fn single_bytes(values: &BinaryArray, codes: &[u32]) -> BinaryArray {
    let letters = &values.value_data()[values.value_offsets()[0] as usize..];
    let bytes: Vec<_> = codes.iter().map(|code| letters[*code as usize]).collect();
    BinaryArray::new(OffsetBuffer::from_repeated_length(1, codes.len()), bytes.into(), None)
}

/// For strings of fewer than `BLOCK` bytes. Each is laid out as a block that ends in its length, so that a row takes one
/// load and one store.
fn short_strings<const BLOCK: usize>(values: &BinaryArray, codes: &[u32]) -> Result<BinaryArray> {
    let block = |code| {
        let (value, mut block) = (values.value(code), [0; BLOCK]);
        block[..value.len()].copy_from_slice(value);
        block[BLOCK - 1] = value.len() as u8;
        block
    };
    let blocks: Vec<_> = (0..values.len()).map(block).collect();
    let longest = blocks.iter().map(|block| usize::from(block[BLOCK - 1])).max().unwrap_or(0);
    let mut gather = StringGather::new(codes.len(), codes.len() * longest)?;
    gather.extend_with_blocks(codes.iter().map(|code| &blocks[*code as usize]));
    Ok(gather.finish(None))
}
