//! From a value in a run to the key that a membership filter holds for it.

use icesift_expr::Value;
use xxhash_rust::xxh3::xxh3_64;

/// The most bits of a key that choose its bucket.
pub(crate) const BUCKET_BITS: u32 = 12;

pub(crate) fn hash(value: Value<'_>) -> u64 {
    match value {
        Value::Int(int) => xxh3_64(&int.to_le_bytes()),
        Value::Float(float) => xxh3_64(&float.to_le_bytes()),
        Value::Bytes(bytes) => xxh3_64(bytes),
    }
}

/// The run changes only the low bits, so that a value is in the same bucket for every run. The filter mixes them further.
pub(crate) fn key(hash: u64, run: u64) -> u64 {
    hash ^ (run.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> BUCKET_BITS)
}

/// `buckets` is a power of two.
pub(crate) fn bucket_of(key_or_hash: u64, buckets: usize) -> usize {
    ((key_or_hash >> (u64::BITS - BUCKET_BITS)) as usize * buckets) >> BUCKET_BITS
}
