//! Puffin's `deletion-vector-v1` blob.

use icesift_error::{Result, bail, ensure, error};
use roaring::RoaringTreemap;

const MAGIC: [u8; 4] = [0xd1, 0xd3, 0x39, 0x64];

/// Decodes the positions that a deletion vector holds, after verifying its checksum.
pub fn decode_deletion_vector(blob: &[u8]) -> Result<RoaringTreemap> {
    let parts = blob.split_first_chunk().and_then(|(len, rest)| Some((len, rest.split_last_chunk()?)));
    let Some((len, (body, checksum))) = parts else { bail!(Corrupt, "the deletion vector is cut short") };
    let Some(mut bitmap) = body.strip_prefix(&MAGIC) else { bail!(Corrupt, "not a deletion vector") };
    let (len, actual) = (u32::from_be_bytes(*len) as usize, body.len());
    ensure!(len == actual, Corrupt, "the deletion vector claims {len} bytes, but has {actual}");
    ensure!(crc32fast::hash(body) == u32::from_be_bytes(*checksum), Corrupt, "the deletion vector fails its checksum");

    let positions = RoaringTreemap::deserialize_from(&mut bitmap);
    let positions = positions.map_err(|cause| error!(Corrupt, "bad bitmap in a deletion vector: {cause}"))?;
    ensure!(bitmap.is_empty(), Corrupt, "the deletion vector goes on after its bitmap");
    Ok(positions)
}
