//! Page headers, in Thrift's compact protocol.
//!
//! The `parquet` crate shows a page's encoding only after decompressing it, and a layout plan needs it before.

use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure, error};
use parquet::basic::Encoding;

const MAX_THRIFT_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct PageHeader {
    /// The bytes of the header itself.
    pub len: usize,
    pub compressed_len: usize,
    pub uncompressed_len: usize,
    pub checksum: Option<u32>,
    /// `None` for the kinds of page that readers skip.
    pub contents: Option<Contents>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    /// A dictionary's values, or a data page's levels.
    pub count: u32,
    pub encoding: Encoding,
    pub version: Version,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Version {
    Dictionary,
    /// The levels are compressed with the values.
    One {
        definition: Encoding,
        repetition: Encoding,
    },
    /// The levels come first, uncompressed.
    Two {
        nulls: u32,
        rows: u32,
        definition_len: u32,
        repetition_len: u32,
        is_compressed: bool,
    },
}

impl PageHeader {
    /// `None` if `bytes` end before the header does.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut thrift = Thrift { rest: bytes };
        let mut inner = [Integers::default(); 9];
        let outer = match thrift
            .structure(0, &mut |id, fields| inner.get_mut(id).into_iter().for_each(|slot| *slot = fields))
        {
            Ok(outer) => outer,
            Err(Stop::CutShort) => return Ok(None),
            Err(Stop::Malformed) => bail!(Corrupt, "a page header is malformed"),
        };
        let contents = |fields: &Integers, encoding, version| {
            Ok::<_, icesift_error::Error>(Contents {
                count: fields.count(1)?,
                encoding: fields.encoding(encoding)?,
                version,
            })
        };
        let (one, dictionary, two) = (&inner[5], &inner[7], &inner[8]);
        let contents = match outer.count(1)? {
            0 => Some(contents(one, 2, Version::One { definition: one.encoding(3)?, repetition: one.encoding(4)? })?),
            2 => Some(contents(dictionary, 2, Version::Dictionary)?),
            3 => {
                let (nulls, rows, is_compressed) = (two.count(2)?, two.count(3)?, two.0[7] != Some(0));
                let (definition_len, repetition_len) = (two.count(5)?, two.count(6)?);
                Some(contents(two, 4, Version::Two { nulls, rows, definition_len, repetition_len, is_compressed })?)
            }
            _ => None,
        };
        let (uncompressed_len, compressed_len) = (outer.count(2)? as usize, outer.count(3)? as usize);
        let claimed = uncompressed_len.max(compressed_len);
        ensure!(claimed <= MAX_DECODED_BYTES, LimitExceeded, "a page of {claimed} bytes is past the limit of 1 GiB");
        let (len, checksum) = (bytes.len() - thrift.rest.len(), outer.0[4].map(|crc| crc as u32));
        Ok(Some(Self { len, compressed_len, uncompressed_len, checksum, contents }))
    }
}

/// The length of the bloom filter that starts here, with its header.
pub(crate) fn bloom_filter_len(bytes: &[u8]) -> Option<u64> {
    let mut thrift = Thrift { rest: bytes };
    let bitset_len = thrift.structure(0, &mut |_, _| ()).ok()?.count(1).ok()?;
    Some((bytes.len() - thrift.rest.len()) as u64 + u64::from(bitset_len))
}

/// A struct's integers and booleans by field id, which are all that a header has of use.
#[derive(Clone, Copy, Default)]
struct Integers([Option<i64>; 8]);

impl Integers {
    fn count(&self, id: usize) -> Result<u32> {
        let value = self.0[id].and_then(|value| i32::try_from(value).ok()?.try_into().ok());
        value.ok_or_else(|| error!(Corrupt, "a page header lacks a count, or has a negative one"))
    }

    fn encoding(&self, id: usize) -> Result<Encoding> {
        let number = self.count(id)?;
        let known = Encoding::VARIANTS.iter().find(|encoding| **encoding as u32 == number);
        known.copied().ok_or_else(|| error!(Unsupported, "Parquet encoding {number} is not supported"))
    }
}

enum Stop {
    CutShort,
    Malformed,
}

struct Thrift<'a> {
    rest: &'a [u8],
}

impl Thrift<'_> {
    fn structure(&mut self, depth: usize, on_struct: &mut dyn FnMut(usize, Integers)) -> Result<Integers, Stop> {
        let mut integers = Integers::default();
        let mut id = 0_usize;
        loop {
            let (delta, kind) = self.nibbles()?;
            if kind == 0 {
                return Ok(integers);
            }
            id = if delta == 0 { self.signed()? as usize } else { id.saturating_add(delta.into()) };
            let value = match kind {
                1 | 2 => Some((kind == 1).into()),
                4..=6 => Some(self.signed()?),
                12 if depth == 0 => {
                    self.structure(1, &mut |_, _| ()).map(|fields| on_struct(id, fields)).map(|()| None)?
                }
                _ => self.skip(kind, depth).map(|()| None)?,
            };
            integers.0.get_mut(id).into_iter().for_each(|slot| *slot = value);
        }
    }

    /// Every value takes at least a byte, so no count can keep this going for longer than the input.
    fn skip(&mut self, kind: u8, depth: usize) -> Result<(), Stop> {
        match kind {
            _ if depth > MAX_THRIFT_DEPTH => Err(Stop::Malformed),
            1..=3 => self.advance(1),
            4..=6 => self.unsigned().map(drop),
            7 => self.advance(8),
            8 => self.unsigned().and_then(|len| self.advance(len)),
            9 | 10 => {
                let (len, element) = self.nibbles()?;
                let len = if len == 15 { self.unsigned()? } else { len.into() };
                (0..len).try_for_each(|_| self.skip(element, depth + 1))
            }
            11 => {
                let len = self.unsigned()?;
                let (key, value) = if len == 0 { (0, 0) } else { self.nibbles()? };
                (0..len).try_for_each(|_| self.skip(key, depth + 1).and_then(|()| self.skip(value, depth + 1)))
            }
            12 => self.structure(depth + 1, &mut |_, _| ()).map(drop),
            13 => self.advance(16),
            _ => Err(Stop::Malformed),
        }
    }

    fn advance(&mut self, len: u64) -> Result<(), Stop> {
        self.rest.split_off(..len as usize).map(drop).ok_or(Stop::CutShort)
    }

    fn nibbles(&mut self) -> Result<(u8, u8), Stop> {
        self.rest.split_off_first().map(|byte| (byte >> 4, byte & 15)).ok_or(Stop::CutShort)
    }

    fn unsigned(&mut self) -> Result<u64, Stop> {
        varint(&mut self.rest).ok_or(if self.rest.is_empty() { Stop::CutShort } else { Stop::Malformed })
    }

    fn signed(&mut self) -> Result<i64, Stop> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }
}

/// Takes a ULEB128 number off the front.
#[inline]
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}
