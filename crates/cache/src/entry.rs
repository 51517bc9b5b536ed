//! One file of a cache folder: a few sections, each of which can be read and checked on its own.
//!
//! ```text
//! magic number   8 bytes
//! version        u32
//! sections       u32
//! for each one   its offset (u64), its length (u64) and its checksum (u32)
//! the sections
//! ```
//!
//! Numbers are little-endian. A checksum is the CRC-32 of the entry's name, the number of sections, the section's own
//! number and its bytes. So damage anywhere fails one, and so does a sound file under the wrong name.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;

use bytes::{Buf, Bytes};

const MAGIC: [u8; 8] = *b"icesift\0";
/// Of this layout, and of what is stored in it. An entry of any other version is ignored.
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 16;
const DESCRIPTOR_BYTES: u64 = 20;

/// An entry of this version, none of whose sections has been checked yet.
pub struct EntryReader {
    file: File,
    len: u64,
    name: String,
    sections: u32,
}

pub(crate) fn encoded_len(sections: &[&[u8]]) -> u64 {
    HEADER_BYTES + sections.iter().map(|section| DESCRIPTOR_BYTES + section.len() as u64).sum::<u64>()
}

pub(crate) fn write(file: File, name: &str, sections: &[&[u8]]) -> io::Result<()> {
    let (mut file, count) = (BufWriter::new(file), sections.len() as u32);
    file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &count.to_le_bytes()].concat())?;
    let mut offset = HEADER_BYTES + DESCRIPTOR_BYTES * u64::from(count);
    for (number, section) in (0..).zip(sections) {
        let (len, checksum) = (section.len() as u64, checksum(name, count, number, section));
        file.write_all(&[&offset.to_le_bytes()[..], &len.to_le_bytes(), &checksum.to_le_bytes()].concat())?;
        offset += len;
    }
    sections.iter().try_for_each(|section| file.write_all(section))?;
    file.flush()
}

impl EntryReader {
    pub(crate) fn new(file: File, name: String) -> Option<Self> {
        let mut entry = Self { len: file.metadata().ok()?.len(), file, name, sections: 0 };
        let mut header = entry.read(0, HEADER_BYTES)?;
        let is_known = header.split_to(MAGIC.len()) == MAGIC[..] && header.get_u32_le() == VERSION;
        entry.sections = header.get_u32_le();
        is_known.then_some(entry)
    }

    pub fn sections(&self) -> u32 {
        self.sections
    }

    pub fn file_len(&self) -> u64 {
        self.len
    }

    /// `None` if it is missing or damaged.
    pub fn section(&mut self, number: u32) -> Option<Bytes> {
        let mut descriptor = self.read(HEADER_BYTES + DESCRIPTOR_BYTES * u64::from(number), DESCRIPTOR_BYTES)?;
        let bytes = self.read(descriptor.get_u64_le(), descriptor.get_u64_le())?;
        (checksum(&self.name, self.sections, number, &bytes) == descriptor.get_u32_le()).then_some(bytes)
    }

    /// Puts the entry last in line to be evicted.
    pub fn mark_as_used(&self) {
        let _ = self.file.set_modified(SystemTime::now());
    }

    fn read(&mut self, offset: u64, len: u64) -> Option<Bytes> {
        offset.checked_add(len).filter(|end| *end <= self.len)?;
        let mut bytes = Vec::with_capacity(len as usize);
        self.file.seek(SeekFrom::Start(offset)).ok()?;
        let read = (&self.file).take(len).read_to_end(&mut bytes).ok()?;
        (read as u64 == len).then(|| bytes.into())
    }
}

fn checksum(name: &str, sections: u32, number: u32, bytes: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    [name.as_bytes(), &sections.to_le_bytes(), &number.to_le_bytes(), bytes].iter().for_each(|part| crc.update(part));
    crc.finalize()
}
