//! One decompressed page of a leaf column. Any of its values can be reached, in any order.

use std::ops::Range;
use std::sync::OnceLock;

use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use icesift_cache::Cached;
use icesift_error::{Result, bail};
use icesift_expr::PackedStrings;
use parquet::basic::Type as Physical;

use super::codes::Codes;
use super::hybrid::Hybrid;
use super::levels::{EncodedLevels, Sections};
use super::{ColumnChunk, PageEntry, PageKind};

pub(crate) struct DataPage {
    pub(super) repetition: EncodedLevels,
    /// The definition levels, or `None` in a required column.
    pub levels: Option<Hybrid>,
    /// Which rows have a value, unless all do.
    pub validity: Option<BooleanBuffer>,
    /// The values, which leave nulls out, and their number.
    pub bytes: Bytes,
    pub count: usize,
    dictionary_len: usize,
    decompressed_len: usize,
    codes: OnceLock<Result<Codes>>,
    starts: OnceLock<Option<Vec<i32>>>,
}

impl DataPage {
    pub fn new(chunk: &ColumnChunk, page: &PageEntry, decompressed: &Bytes) -> Result<Self> {
        let Sections { repetition, definition, values: bytes, .. } = Sections::of(&chunk.column, page, decompressed)?;
        let (levels, max_level, rows) = (definition.decode()?, chunk.column.max_def_level() as u32, page.levels.len());
        let validity =
            levels.as_ref().filter(|levels| !levels.is_all(max_level)).map(|levels| levels.at_least(max_level));
        let count = validity.as_ref().map_or(rows, BooleanBuffer::count_set_bits);
        let (validity, dictionary_len) = (validity.filter(|_| count < rows), chunk.dictionary_len());
        let decoded = Self {
            repetition,
            levels,
            validity,
            bytes,
            count,
            dictionary_len,
            decompressed_len: decompressed.len(),
            codes: OnceLock::new(),
            starts: OnceLock::new(),
        };
        // A cached page must not grow. What is wrong with its values is for their reader to say.
        if chunk.is_cached() && page.uses_dictionary() && page.version != PageKind::Dictionary {
            let _ = decoded.codes();
        } else if chunk.is_cached() && chunk.column.physical_type() == Physical::BYTE_ARRAY {
            let _ = decoded.strings();
        }
        Ok(decoded)
    }

    /// Which of these rows have a definition level of at least `level`.
    pub fn defined_to(&self, level: u32, rows: Range<usize>) -> BooleanBuffer {
        match &self.levels {
            Some(levels) if level > 0 && self.validity.is_some() => levels.at_least_in(level, rows),
            _ => BooleanBuffer::new_set(rows.len()),
        }
    }

    /// The values of a dictionary-coded page.
    pub fn codes(&self) -> Result<&Codes> {
        self.codes
            .get_or_init(|| Codes::new(&self.bytes, self.count, self.dictionary_len))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The values of a page of plain byte arrays, each of which follows its length.
    pub fn strings(&self) -> Result<PackedStrings<'_>> {
        let find = || {
            let bytes = &self.bytes[..];
            let mut starts = vec![0; self.count.min(bytes.len() / 4) + 1];
            let mut end = 0;
            for start in &mut starts[1..] {
                end += 4 + u32::from_le_bytes(*bytes.get(end..)?.first_chunk()?) as usize;
                *start = end as i32;
            }
            (starts.len() == self.count + 1 && end <= bytes.len()).then_some(starts)
        };
        match self.starts.get_or_init(find) {
            Some(starts) => Ok(PackedStrings { bytes: &self.bytes, starts, gap: 4 }),
            None => bail!(Corrupt, "a page ends before its values do"),
        }
    }
}

impl Cached for DataPage {
    fn bytes(&self) -> usize {
        self.decompressed_len
            + self.levels.as_ref().map_or(0, Hybrid::index_bytes)
            + self.validity.as_ref().map_or(0, |validity| validity.inner().len())
            + self.codes.get().into_iter().flatten().map(Codes::index_bytes).sum::<usize>()
            + self.starts.get().into_iter().flatten().map(|starts| size_of_val(&starts[..])).sum::<usize>()
    }
}
