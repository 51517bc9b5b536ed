//! A bucket is a binary fuse filter with fingerprints of 16 bits. So it lets through one in 65,536 of the keys that it
//! doesn't hold, and it takes about 2.5 bytes for each that it does.

use bytes::{Buf, Bytes};
use icesift_cache::Cached;
use icesift_error::{Result, error};
use xorf::{BinaryFuse16, Descriptor, Filter};

/// What a bucket is built from, in any order and with repeats.
pub struct BucketKeys(pub(crate) Vec<u64>);

/// `None` if it is damaged, and then it may hold anything.
pub(crate) struct Bucket(pub Option<BinaryFuse16>);

impl BucketKeys {
    /// The bucket as it is stored: the filter's seed (u64), its three lengths (u32) and its fingerprints, little-endian.
    pub fn encode(mut self) -> Result<Vec<u8>> {
        self.0.sort_unstable();
        self.0.dedup();
        let filter = BinaryFuse16::try_from(self.0).map_err(|cause| error!(Internal, "an index's filter: {cause}"))?;
        let Descriptor { seed, segment_length, segment_length_mask, segment_count_length } = filter.descriptor;
        let lengths =
            [segment_length, segment_length_mask, segment_count_length].into_iter().flat_map(u32::to_le_bytes);
        let fingerprints = filter.fingerprints.iter().flat_map(|fingerprint| fingerprint.to_le_bytes());
        Ok(seed.to_le_bytes().into_iter().chain(lengths).chain(fingerprints).collect())
    }
}

impl Bucket {
    pub fn decode(mut bytes: Bytes) -> Option<BinaryFuse16> {
        let descriptor = Descriptor {
            seed: bytes.try_get_u64_le().ok()?,
            segment_length: bytes.try_get_u32_le().ok()?,
            segment_length_mask: bytes.try_get_u32_le().ok()?,
            segment_count_length: bytes.try_get_u32_le().ok()?,
        };
        let fingerprints = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
        Some(BinaryFuse16 { descriptor, fingerprints })
    }

    pub fn may_hold(&self, key: u64) -> bool {
        self.0.as_ref().is_none_or(|filter| filter.contains(&key))
    }
}

impl Cached for Bucket {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |filter| size_of_val(&*filter.fingerprints))
    }
}
