//! One decompressed page of a leaf column. Any of its values can be reached, in any order.

use std::ops::Range;
use std::sync::OnceLock;

use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use icesift_cache::Cached;
use icesift_error::{Result, bail};
use icesift_expr::{PackedStrings, bits};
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
    /// Whether it has further values, which have not been decompressed.
    is_partial: bool,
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
        let count = validity.as_ref().map_or(rows, bits::count);
        let (validity, dictionary_len) = (validity.filter(|_| count < rows), chunk.dictionary_len());
        let decoded = Self {
            repetition,
            levels,
            validity,
            bytes,
            count,
            is_partial: false,
            dictionary_len,
            decompressed_len: decompressed.len(),
            codes: OnceLock::new(),
            starts: OnceLock::new(),
        };
        // A cached page must not grow. What is wrong with its values is for their reader to say.
        if chunk.has_cache() && page.uses_dictionary() && page.version != PageKind::Dictionary {
            let _ = decoded.codes();
        } else if chunk.has_cache() && chunk.column.physical_type() == Physical::BYTE_ARRAY {
            let _ = decoded.strings();
        }
        Ok(decoded)
    }

    /// A page of plain values of which only the start has been decompressed. It has those values that are whole.
    pub fn start_of(chunk: &ColumnChunk, page: &PageEntry, start: &Bytes) -> Result<Self> {
        let page = Self { is_partial: true, ..Self::new(chunk, page, start)? };
        if chunk.column.physical_type() != Physical::BYTE_ARRAY {
            return Ok(Self { count: page.count.min(8 * page.bytes.len() / chunk.least_value_bits()), ..page });
        }
        let starts = string_starts(&page.bytes, page.count);
        Ok(Self { count: starts.len() - 1, starts: Some(starts).into(), ..page })
    }

    /// Whether it has the values of its first so many rows.
    pub fn has_rows(&self, rows: usize) -> bool {
        !self.is_partial || self.values_before(rows) <= self.count
    }

    pub fn values_before(&self, row: usize) -> usize {
        self.validity.as_ref().map_or(row, |validity| bits::count(&validity.slice(0, row)))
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
        let find = || Some(string_starts(&self.bytes, self.count)).filter(|starts| starts.len() == self.count + 1);
        match self.starts.get_or_init(find) {
            Some(starts) => Ok(PackedStrings { bytes: &self.bytes, starts, gap: 4 }),
            None => bail!(Corrupt, "a page ends before its values do"),
        }
    }
}

/// Where each of the first `count` strings starts, and where the last ends, as far as they are whole.
fn string_starts(bytes: &[u8], count: usize) -> Vec<i32> {
    let mut starts = vec![0; count.min(bytes.len() / 4) + 1];
    let (mut end, mut found) = (0, 1);
    for start in &mut starts[1..] {
        let Some(len) = bytes.get(end..end + 4) else { break };
        end += 4 + u32::from_le_bytes(len.try_into().expect("four bytes")) as usize;
        (*start, found) = (end as i32, found + 1);
    }
    starts.truncate(found - usize::from(end > bytes.len()));
    starts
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
