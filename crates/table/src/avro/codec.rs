//! Decompression of Avro blocks.

use std::io::Read;

use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure, error};
use libdeflater::{DecompressionError, Decompressor};
use zstd::zstd_safe::DCtx;

/// Java closes a block at the first entry past 64 kB, so most blocks inflate at the first try.
const FIRST_INFLATE_BYTES: usize = 96 << 10;
/// Snappy spends at least three bytes on a copy of at most 64.
const MAX_SNAPPY_RATIO: usize = 22;

/// A codec with the state that it keeps from block to block: some writers make a block of every entry.
pub(super) enum Codec {
    Null,
    Deflate(Decompressor),
    Snappy,
    Zstandard(DCtx<'static>),
}

impl Codec {
    pub fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"null" => Self::Null,
            b"deflate" => Self::Deflate(Decompressor::new()),
            b"snappy" => Self::Snappy,
            b"zstandard" => Self::Zstandard(DCtx::create()),
            _ => bail!(Unsupported, "the Avro codec {} is not supported", name.escape_ascii()),
        })
    }

    pub fn decompress<'a>(&mut self, block: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let len = match self {
            Self::Null => return check_size(block.len()).map(|()| block),
            Self::Deflate(decompressor) => inflate(decompressor, block, buffer)?,
            Self::Snappy => unsnap(block, buffer)?,
            Self::Zstandard(context) => {
                buffer.clear();
                let mut decoder =
                    zstd::stream::read::Decoder::with_context(block, context).take(MAX_DECODED_BYTES as u64 + 1);
                decoder.read_to_end(buffer).map_err(|cause| error!(Corrupt, "bad zstandard block: {cause}"))?
            }
        };
        check_size(len)?;
        Ok(&buffer[..len])
    }
}

fn check_size(len: usize) -> Result<()> {
    ensure!(len <= MAX_DECODED_BYTES, LimitExceeded, "a block decompresses to more than the limit of 1 GiB");
    Ok(())
}

/// A block doesn't record its inflated size, so the buffer grows until the block fits.
fn inflate(decompressor: &mut Decompressor, block: &[u8], buffer: &mut Vec<u8>) -> Result<usize> {
    loop {
        match decompressor.deflate_decompress(block, buffer) {
            Ok(len) => return Ok(len),
            Err(DecompressionError::BadData) => bail!(Corrupt, "bad deflate block"),
            Err(DecompressionError::InsufficientSpace) => {
                check_size(buffer.len() + 1)?;
                let len = (buffer.len() * 2).max(block.len() * 2).clamp(FIRST_INFLATE_BYTES, MAX_DECODED_BYTES);
                *buffer = vec![0; len];
            }
        }
    }
}

fn unsnap(block: &[u8], buffer: &mut Vec<u8>) -> Result<usize> {
    let bad = |cause| error!(Corrupt, "bad snappy block: {cause}");
    let (compressed, checksum) = block.split_last_chunk().ok_or_else(|| bad(snap::Error::Empty))?;
    let len = snap::raw::decompress_len(compressed).map_err(bad)?;
    ensure!(len / MAX_SNAPPY_RATIO <= compressed.len(), Corrupt, "a snappy block claims more bytes than it can hold");
    check_size(len)?;
    buffer.resize(len, 0);
    snap::raw::Decoder::new().decompress(compressed, buffer).map_err(bad)?;
    ensure!(crc32fast::hash(buffer) == u32::from_be_bytes(*checksum), Corrupt, "a snappy block fails its checksum");
    Ok(len)
}
