//! The loops that this processor is given, which are AVX2's where it has that, against the portable ones.

use fastrand::Rng;

use super::{largest, test_small_codes, unpack, unpack_one};

#[test]
fn every_width_unpacks_alike_from_any_start_to_any_end() {
    let mut random = Rng::with_seed(0);
    for (width, len) in (0..=32).flat_map(|width| [1, 16, 23, 64, 201].map(|len| (width, len))) {
        // No byte follows the last value, so the vector loop has to stop short of it.
        let mut bytes = vec![0; (len * width as usize).div_ceil(8)];
        random.fill(&mut bytes);
        let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
        let value = |index: usize| (0..width as usize).map(|place| bit(index * width as usize + place) << place).sum();
        let expected: Vec<u32> = (0..len).map(value).collect();
        assert_eq!(Vec::from_iter((0..len).map(|index| unpack_one(&bytes, width, index))), expected, "{width} bits");
        for start in 0..len.min(10) {
            for end in [len, random.usize(start..=len)] {
                let mut output = vec![7];
                unpack(&bytes, width, start..end, &mut output);
                assert_eq!(output, [&[7], &expected[start..end]].concat(), "{width} bits, {start}..{end}");
            }
        }
    }
}

#[test]
fn codes_are_tested_and_their_largest_is_found_at_any_length() {
    let mut random = Rng::with_seed(0);
    for len in 0..100 {
        let (codes, mask) = (Vec::from_iter((0..len).map(|_| random.u32(..32))), random.u32(..));
        assert_eq!(test_small_codes(&codes, mask), codes.iter().map(|code| mask >> code & 1 == 1).collect());
        let codes = Vec::from_iter((0..len).map(|_| random.u32(..)));
        assert_eq!(largest(&codes), codes.iter().copied().max().unwrap_or(0));
    }
}
