//! Puffin deletion vectors. An input is the bitmap, which gets a right length and checksum around it.

#![no_main]

use icesift_fuzz::{accepted, plant};
use icesift_table::decode_deletion_vector;
use roaring::RoaringTreemap;

const MAGIC: [u8; 4] = [0xd1, 0xd3, 0x39, 0x64];
/// A few bytes of runs can stand for billions of positions.
const POSITIONS_WALKED: usize = 2000;

libfuzzer_sys::fuzz_target!(init: plant("deletion_vector", seeds()), |bitmap: &[u8]| {
    accepted(decode_deletion_vector(bitmap));
    let body = [&MAGIC, bitmap].concat();
    let blob = [&(body.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat();
    if let Some(positions) = accepted(decode_deletion_vector(&blob)) {
        check(&positions);
    }
});

/// A scan counts the positions, and walks them from the start of each window.
fn check(positions: &RoaringTreemap) {
    let first: Vec<_> = positions.iter().take(POSITIONS_WALKED).collect();
    assert!(first.is_sorted_by(|a, b| a < b));
    assert_eq!(first.len() as u64, positions.len().min(POSITIONS_WALKED as u64));
    for start in first.iter().step_by(first.len() / 8 + 1).flat_map(|start| [*start, start.saturating_add(1)]) {
        let mut rest = positions.iter();
        rest.advance_to(start);
        if let Some(expected) = first.get(first.partition_point(|position| *position < start)) {
            assert_eq!(rest.next(), Some(*expected));
        }
    }
}

/// No container, then arrays, runs and a bitset, in one and in several 32-bit bitmaps.
fn seeds() -> [Vec<u8>; 5] {
    let sets: [Vec<u64>; 5] = [
        Vec::new(),
        vec![1, 5, 70_000, 1 << 32, (1 << 32) + 9, 1 << 40],
        (10..500).chain(900..1000).chain([1 << 33]).collect(),
        (0..5).flat_map(|container| (container << 16)..(container << 16) + 50).collect(),
        (0..5000).map(|index| 3 * index).collect(),
    ];
    sets.map(|set| {
        let (mut positions, mut bytes) = (RoaringTreemap::from_iter(set), Vec::new());
        positions.optimize();
        positions.serialize_into(&mut bytes).unwrap();
        bytes
    })
}
