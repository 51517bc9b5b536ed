//! Avro's primitive encodings.

use icesift_error::{Error, error};

/// Bytes that are not Avro. It has no size, which keeps the results of the hot loops in registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Malformed;

impl From<Malformed> for Error {
    fn from(_: Malformed) -> Self {
        error!(Corrupt, "the Avro data is cut short or malformed")
    }
}

/// A place in some bytes.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(data: &'a [u8], position: usize) -> Self {
        Self { data, position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_at_end(&self) -> bool {
        self.position == self.data.len()
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        let byte = *self.data.get(self.position).ok_or(Malformed)?;
        self.position += 1;
        Ok(byte)
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        let bytes = self.data[self.position..].get(..len).ok_or(Malformed)?;
        self.position += len;
        Ok(bytes)
    }

    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().map_err(|_| Malformed)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<u64, Malformed> {
        let first = self.byte()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let mut value = u64::from(first & 0x7f);
        let mut shift = 7;
        while shift < 64 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(Malformed)
    }

    #[inline(always)]
    pub fn long(&mut self) -> Result<i64, Malformed> {
        let zigzag = self.varint()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A long that can't be negative.
    #[inline(always)]
    pub fn size(&mut self) -> Result<usize, Malformed> {
        let zigzag = self.varint()?;
        if zigzag & 1 == 0 { usize::try_from(zigzag >> 1).map_err(|_| Malformed) } else { Err(Malformed) }
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let len = self.size()?;
        self.take(len)
    }

    /// The head of the next run of an array or map: its items, and their bytes if the writer gave them.
    /// `None` at the end.
    #[inline(always)]
    pub fn run(&mut self) -> Result<Option<(u64, Option<usize>)>, Malformed> {
        Ok(match self.long()? {
            0 => None,
            count @ 1.. => Some((count.unsigned_abs(), None)),
            count => Some((count.unsigned_abs(), Some(self.size()?))),
        })
    }

    /// Passes `count` longs, eight bytes at a time: each ends at a byte whose high bit is clear.
    #[inline(always)]
    pub fn skip_longs(&mut self, mut count: u64) -> Result<(), Malformed> {
        const LOW_BITS: u64 = 0x0101_0101_0101_0101;
        while count > 0
            && let Some(word) = self.data[self.position..].first_chunk()
        {
            let ends = !u64::from_le_bytes(*word) >> 7 & LOW_BITS;
            // Byte n of the product is the number of ends in bytes 0 to n.
            let ends_so_far = ends.wrapping_mul(LOW_BITS);
            if ends_so_far >> 56 >= count {
                let reached = (ends_so_far + (0x80 - count) * LOW_BITS) & LOW_BITS << 7;
                self.position += reached.trailing_zeros() as usize / 8 + 1;
                return Ok(());
            }
            count -= ends_so_far >> 56;
            self.position += 8;
        }
        while count > 0 {
            count -= u64::from(self.byte()? < 0x80);
        }
        Ok(())
    }
}
