//! Parquet's codecs.

use std::cell::RefCell;
use std::io::{self, Read};

use icesift_error::{Result, bail, ensure, error};
use parquet::basic::CompressionCodec;

/// Raw LZ4 can't start so, since it would refer back before its start. Hadoop's would need a block of 66 MiB.
const LZ4_FRAME_MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];

thread_local! {
    /// Setting one up takes longer than a small page does.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    static GZIP: RefCell<libdeflater::Decompressor> = RefCell::default();
}

/// Appends exactly `len` bytes to `output`.
pub(super) fn decompress(codec: CompressionCodec, input: &[u8], len: usize, output: &mut Vec<u8>) -> Result<()> {
    let start = output.len();
    let stream = |decoder: &mut dyn Read, output: &mut Vec<u8>| decoder.take(len as u64 + 1).read_to_end(output);
    // These codecs write into zeroed memory, so a claim beyond their best ratio is refused before it is allocated.
    let block = |ratio: usize, output: &mut Vec<u8>, decode: &dyn Fn(&mut [u8]) -> io::Result<usize>| {
        output.resize(start + len.min(input.len().saturating_mul(ratio)), 0);
        decode(&mut output[start..])
    };
    let lz4 =
        |input: &[u8], output: &mut [u8]| lz4_flex::block::decompress_into(input, output).map_err(io::Error::other);
    let written = match codec {
        // A page of nulls may have no bytes at all, which no codec accepts.
        _ if len == 0 => Ok(0),
        CompressionCodec::UNCOMPRESSED => stream(&mut { input }, output),
        CompressionCodec::SNAPPY => {
            block(32, output, &|output| Ok(snap::raw::Decoder::new().decompress(input, output)?))
        }
        CompressionCodec::GZIP => {
            let first_member = |output: &mut [u8]| {
                GZIP.with_borrow_mut(|gzip| gzip.gzip_decompress(input, output)).map_err(io::Error::other)
            };
            match block(1032, output, &first_member) {
                // A page may have several members. The faster decoder doesn't say where the first one ends.
                Ok(written) if written < len => {
                    output.truncate(start);
                    stream(&mut flate2::bufread::MultiGzDecoder::new(input), output)
                }
                outcome => outcome,
            }
        }
        CompressionCodec::BROTLI => stream(&mut brotli_decompressor::Decompressor::new(input, 4096), output),
        CompressionCodec::LZ4_RAW => block(256, output, &|output| lz4(input, output)),
        // Writers disagreed on what this codec meant, which is why it is deprecated. Java writes Hadoop's blocks, and old
        // versions of other writers used LZ4's own frames, or what is now LZ4_RAW.
        CompressionCodec::LZ4 if input.starts_with(&LZ4_FRAME_MAGIC) => {
            stream(&mut lz4_flex::frame::FrameDecoder::new(input), output)
        }
        CompressionCodec::LZ4 => {
            block(256, output, &|output| hadoop_blocks(input, output).map_or_else(|| lz4(input, output), Ok))
        }
        CompressionCodec::ZSTD => {
            output.reserve_exact(len);
            let mut end = io::Cursor::new(&mut *output);
            end.set_position(start as u64);
            ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(input, &mut end))
        }
        CompressionCodec::LZO => bail!(Unsupported, "LZO compression is not supported"),
    };
    let written = written.map_err(|cause| error!(Corrupt, "a page does not decompress as {codec:?}: {cause}"))?;
    ensure!(written == len, Corrupt, "a page does not decompress to the {len} bytes that its header claims");
    Ok(())
}

/// Hadoop's framing, in which every length is big-endian. A block gives its uncompressed length, and then has as many
/// chunks as it takes to fill that. A chunk gives its compressed length, and is raw LZ4.
fn hadoop_blocks(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let length = |input: &mut &[u8]| Some(u32::from_be_bytes(input.split_off(..4)?.try_into().ok()?) as usize);
    let mut unwritten = &mut *output;
    while !unwritten.is_empty() {
        let mut block = unwritten.split_off_mut(..length(&mut input)?)?;
        while !block.is_empty() {
            let compressed_len = length(&mut input)?;
            let written = lz4_flex::block::decompress_into(input.split_off(..compressed_len)?, block).ok()?;
            block = &mut block[written..];
        }
    }
    // Old versions of Hadoop may end with an empty block.
    input.iter().all(|byte| *byte == 0).then_some(output.len())
}
