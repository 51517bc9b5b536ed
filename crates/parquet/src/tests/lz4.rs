//! The three forms that writers have put under the codec `LZ4`.

use std::io::Write;

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use icesift_error::ErrorKind::Corrupt;
use parquet::basic::{CompressionCodec, Type as Physical};

use super::support::assert_fails;
use super::support::handmade::{Handmade, Page, ints};

const ROWS: i32 = 1000;

fn values() -> Vec<i32> {
    (0..ROWS).map(|row| row / 7).collect()
}

fn file_of(compressed: Vec<u8>) -> Handmade {
    Handmade::required(Physical::INT32, [Page::plain(ROWS, compressed).with(2, 4 * ROWS)])
        .with_codec(CompressionCodec::LZ4)
}

fn assert_reads(compressed: Vec<u8>) {
    assert_eq!(file_of(compressed).read().unwrap().as_primitive::<Int32Type>().values()[..], values());
}

fn hadoop(block_len: usize, chunk_len: usize) -> Vec<u8> {
    let mut framed = Vec::new();
    for block in ints(&values()).chunks(block_len) {
        framed.extend((block.len() as u32).to_be_bytes());
        for chunk in block.chunks(chunk_len).map(lz4_flex::block::compress) {
            framed.extend((chunk.len() as u32).to_be_bytes());
            framed.extend(chunk);
        }
    }
    framed
}

#[test]
fn hadoop_writes_any_number_of_blocks_and_of_chunks_in_each() {
    for (block_len, chunk_len) in [(4000, 4000), (4000, 999), (1500, 1500), (1500, 700), (3, 1)] {
        assert_reads(hadoop(block_len, chunk_len));
    }
}

#[test]
fn hadoop_may_write_an_empty_block() {
    assert_reads([hadoop(4000, 999), vec![0; 4]].concat());
    assert_reads([vec![0; 4], hadoop(4000, 999)].concat());
}

#[test]
fn a_page_may_be_raw_or_a_frame() {
    assert_reads(lz4_flex::block::compress(&ints(&values())));
    let mut frame = lz4_flex::frame::FrameEncoder::new(Vec::new());
    frame.write_all(&ints(&values())).unwrap();
    assert_reads(frame.finish().unwrap());
}

#[test]
fn blocks_that_are_cut_short_or_go_on_too_long_are_corrupt() {
    let whole = hadoop(1500, 700);
    for len in 0..whole.len() {
        assert_fails(file_of(whole[..len].to_vec()).read(), Corrupt, "does not decompress");
    }
    assert_fails(file_of(whole.repeat(2)).read(), Corrupt, "does not decompress");
}
