//! As much of FlatBuffers as a footer takes. Every access is checked against the buffer.

use icesift_error::{Error, Result, error};

/// Fields go by their place in the schema, and one that is absent is zero or empty.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    buffer: &'a [u8],
    start: usize,
}

impl<'a> Table<'a> {
    pub fn root(buffer: &'a [u8]) -> Result<Self> {
        let origin = Self { buffer, start: 0 };
        Ok(Self { buffer, start: origin.follow(0)? })
    }

    /// An unsigned integer of `WIDTH` bytes.
    pub fn integer<const WIDTH: usize>(self, field: usize) -> Result<u64> {
        self.find(field)?.map_or(Ok(0), |place| Ok(little_endian(self.slice(place, WIDTH)?)))
    }

    pub fn table(self, field: usize) -> Result<Option<Self>> {
        self.find(field)?.map(|place| Ok(Self { start: self.follow(place)?, ..self })).transpose()
    }

    /// A string, or a vector of integers or structs that are `WIDTH` bytes each.
    pub fn vector<const WIDTH: usize>(self, field: usize) -> Result<&'a [[u8; WIDTH]]> {
        let (start, len) = self.elements(field)?;
        Ok(self.slice(start, len.saturating_mul(WIDTH))?.as_chunks().0)
    }

    pub fn bytes(self, field: usize) -> Result<&'a [u8]> {
        Ok(self.vector::<1>(field)?.as_flattened())
    }

    pub fn tables(self, field: usize) -> Result<Vec<Self>> {
        let (start, len) = self.elements(field)?;
        (0..len).map(|index| Ok(Self { start: self.follow(start + 4 * index)?, ..self })).collect()
    }

    /// Where a vector's elements start, and how many it claims.
    fn elements(self, field: usize) -> Result<(usize, usize)> {
        let Some(place) = self.find(field)? else { return Ok((0, 0)) };
        let start = self.follow(place)?;
        Ok((start + 4, self.size_at(start, 4)?))
    }

    fn find(self, field: usize) -> Result<Option<usize>> {
        let distance = self.size_at(self.start, 4)? as i32;
        let vtable = self.start.checked_add_signed(-(distance as isize)).ok_or_else(malformed)?;
        let entry = 4 + 2 * field;
        let offset = if entry < self.size_at(vtable, 2)? { self.size_at(vtable + entry, 2)? } else { 0 };
        Ok((offset > 0).then_some(self.start + offset))
    }

    fn follow(self, place: usize) -> Result<usize> {
        place.checked_add(self.size_at(place, 4)?).ok_or_else(malformed)
    }

    fn size_at(self, place: usize, width: usize) -> Result<usize> {
        Ok(little_endian(self.slice(place, width)?) as usize)
    }

    fn slice(self, start: usize, len: usize) -> Result<&'a [u8]> {
        self.buffer.get(start..).and_then(|rest| rest.get(..len)).ok_or_else(malformed)
    }
}

pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, byte| high << 8 | u64::from(*byte))
}

fn malformed() -> Error {
    error!(Corrupt, "its footer is malformed")
}
