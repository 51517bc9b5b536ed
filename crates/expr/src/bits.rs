//! Making bitmaps, and moving them between "a bit for each row" and "a bit for each selected row".
//!
//! Arrow uses AVX2 and BMI2 only if the whole build may assume them. A wheel can't, so here they are chosen at run time.

use std::array::from_fn;
use std::sync::LazyLock;

use arrow::buffer::{BooleanBuffer, Buffer};
use arrow::util::bit_chunk_iterator::UnalignedBitChunk;
use arrow::util::bit_util::{compress, expand};

/// One bit for each value.
#[inline]
pub fn collect<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
            use std::arch::x86_64::{__m256i, _mm256_movemask_epi8};
            collect_with(values, test, |bytes| {
                #[allow(unsafe_code)]
                // SAFETY: any 32 bytes are a vector.
                let halves = unsafe { std::mem::transmute::<[u8; 64], [__m256i; 2]>(bytes) };
                let [low, high] = halves.map(|half| u64::from(_mm256_movemask_epi8(half) as u32));
                low | high << 32
            })
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has the feature that the function was compiled for.
        return unsafe { with_avx2(values, test) };
    }
    collect_with(values, test, highest_bits)
}

/// Tests 64 values into as many bytes, which compilers vectorize well. `to_word` gives the highest bit of each.
#[inline(always)]
fn collect_with<T: Copy>(values: &[T], test: impl Fn(T) -> bool, to_word: impl Fn([u8; 64]) -> u64) -> BooleanBuffer {
    let (whole, rest) = values.as_chunks::<64>();
    let mut words = vec![0_u64; whole.len() + 1];
    for (word, values) in words.iter_mut().zip(whole) {
        *word = to_word(from_fn(|index| u8::from(test(values[index])).wrapping_neg()));
    }
    words[whole.len()] = rest.iter().rfold(0, |word, value| word << 1 | u64::from(test(*value)));
    BooleanBuffer::new(Buffer::from_vec(words), 0, values.len())
}

/// A multiplication gathers eight of them.
#[inline(always)]
fn highest_bits(bytes: [u8; 64]) -> u64 {
    let gather =
        |eight: &[u8; 8]| (u64::from_le_bytes(*eight) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081);
    bytes.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | gather(eight) >> 56)
}

/// How many bits are set.
pub fn count(bits: &BooleanBuffer) -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn with_popcnt(bits: &BooleanBuffer) -> usize {
            let words = UnalignedBitChunk::new(bits.values(), bits.offset(), bits.len());
            let mut count =
                (words.prefix().unwrap_or(0).count_ones() + words.suffix().unwrap_or(0).count_ones()) as usize;
            for word in words.chunks() {
                count += word.count_ones() as usize;
            }
            count
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has the feature that the function was compiled for.
        return unsafe { with_popcnt(bits) };
    }
    bits.count_set_bits()
}

/// A `bool` for each bit, eight at a time.
pub fn to_bools(bits: &BooleanBuffer) -> Vec<bool> {
    static BOOLS: LazyLock<[[bool; 8]; 256]> = LazyLock::new(|| from_fn(|byte| from_fn(|bit| byte >> bit & 1 == 1)));
    let table = &*BOOLS;
    let mut bools = bits.sliced().iter().map(|byte| table[usize::from(*byte)]).collect::<Vec<_>>().into_flattened();
    bools.truncate(bits.len());
    bools
}

/// Puts the bits of `packed`, in order, where `mask` is set. Every other bit is clear.
pub fn spread(packed: &BooleanBuffer, mask: &BooleanBuffer) -> BooleanBuffer {
    #[cfg(target_arch = "x86_64")]
    if has_fast_bmi2() {
        #[target_feature(enable = "bmi2,popcnt")]
        fn with_bmi2(packed: &BooleanBuffer, mask: &BooleanBuffer) -> BooleanBuffer {
            spread_with(packed, mask, |bits, mask| std::arch::x86_64::_pdep_u64(bits, mask))
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has the features that the function was compiled for.
        return unsafe { with_bmi2(packed, mask) };
    }
    spread_with(packed, mask, expand)
}

/// The bits of `bits` at which `mask` is set, packed together.
pub fn pack(bits: &BooleanBuffer, mask: &BooleanBuffer) -> BooleanBuffer {
    #[cfg(target_arch = "x86_64")]
    if has_fast_bmi2() {
        #[target_feature(enable = "bmi2,popcnt")]
        fn with_bmi2(bits: &BooleanBuffer, mask: &BooleanBuffer) -> BooleanBuffer {
            pack_with(bits, mask, |bits, mask| std::arch::x86_64::_pext_u64(bits, mask))
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has the features that the function was compiled for.
        return unsafe { with_bmi2(bits, mask) };
    }
    pack_with(bits, mask, compress)
}

/// Before Zen 3, AMD's processors run these instructions as microcode, which takes some cycles for each bit of the mask.
#[cfg(target_arch = "x86_64")]
fn has_fast_bmi2() -> bool {
    use std::arch::x86_64::__cpuid;
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

    const AMD: u32 = u32::from_le_bytes(*b"Auth");
    const ZEN_3_EXTENDED_FAMILY: u32 = 0x0a;
    // 0 until it is known. Asking is slow in a virtual machine, and a lock could be copied by a fork.
    static ANSWER: AtomicU8 = AtomicU8::new(0);
    if ANSWER.load(Relaxed) == 0 {
        let is_slow = __cpuid(0).ebx == AMD && (__cpuid(1).eax >> 20 & 0xff) < ZEN_3_EXTENDED_FAMILY;
        let is_fast = is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt") && !is_slow;
        ANSWER.store(1 + u8::from(is_fast), Relaxed);
    }
    ANSWER.load(Relaxed) == 2
}

#[inline(always)]
fn spread_with(packed: &BooleanBuffer, mask: &BooleanBuffer, spread_word: impl Fn(u64, u64) -> u64) -> BooleanBuffer {
    let packed: Vec<u64> = packed.bit_chunks().iter_padded().chain([0, 0]).collect();
    let mut result: Vec<u64> = mask.bit_chunks().iter_padded().collect();
    let mut taken = 0;
    for word in &mut result {
        let pair = u128::from(packed[taken / 64]) | u128::from(packed[taken / 64 + 1]) << 64;
        let count = word.count_ones() as usize;
        *word = spread_word((pair >> (taken % 64)) as u64, *word);
        taken += count;
    }
    BooleanBuffer::new(Buffer::from_vec(result), 0, mask.len())
}

#[inline(always)]
fn pack_with(bits: &BooleanBuffer, mask: &BooleanBuffer, pack_word: impl Fn(u64, u64) -> u64) -> BooleanBuffer {
    let mut result = vec![0_u64; mask.len() / 64 + 2];
    let mut len = 0;
    for (bits, mask) in bits.bit_chunks().iter_padded().zip(mask.bit_chunks().iter_padded()) {
        let pair = u128::from(pack_word(bits, mask)) << (len % 64);
        result[len / 64] |= pair as u64;
        result[len / 64 + 1] = (pair >> 64) as u64;
        len += mask.count_ones() as usize;
    }
    BooleanBuffer::new(Buffer::from_vec(result), 0, len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_implementations_do_as_a_plain_loop_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (len, offset, density) = (random.usize(..300), random.usize(..9), random.f32() * 1.2);
            let bits = BooleanBuffer::collect_bool(offset + len, |_| random.bool()).slice(offset, len);
            let mask = BooleanBuffer::collect_bool(offset + len, |_| random.f32() < density).slice(offset, len);
            let packed: BooleanBuffer = mask.set_indices().map(|row| bits.value(row)).collect();
            assert_eq!(to_bools(&bits), Vec::from_iter(&bits));
            assert_eq!(collect(&to_bools(&bits), |bit| bit), bits);
            assert_eq!(collect_with(&to_bools(&bits), |bit| bit, highest_bits), bits);
            assert_eq!(count(&mask), packed.len());
            assert_eq!(pack(&bits, &mask), packed);
            assert_eq!(pack_with(&bits, &mask, compress), packed);
            assert_eq!(spread(&packed, &mask), &bits & &mask);
            assert_eq!(spread_with(&packed, &mask, expand), &bits & &mask);
        }
    }
}
