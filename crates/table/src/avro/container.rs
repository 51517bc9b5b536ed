//! Avro object container files: a header, then compressed blocks of records.

use icesift_error::{Result, bail, ensure};

use super::codec::Codec;
use super::cursor::Cursor;
use super::program::Program;
use super::{Datum, Node, Record, schema};

const MAGIC: &[u8] = b"Obj\x01";

pub(crate) struct Container<'a> {
    /// The schema of each record.
    pub root: Node,
    program: Program,
    header: Header<'a>,
    sync: [u8; 16],
    blocks: Cursor<'a>,
}

#[derive(Default)]
struct Header<'a> {
    schema: Option<&'a [u8]>,
    codec: Option<&'a [u8]>,
    spec_id: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        ensure!(!file.is_empty(), Corrupt, "the file is empty");
        ensure!(file.starts_with(MAGIC), Corrupt, "not an Avro file");
        let mut cursor = Cursor::new(file, MAGIC.len());
        let mut header = Header::default();
        while let Some((count, _)) = cursor.run()? {
            for _ in 0..count {
                match (cursor.bytes()?, cursor.bytes()?) {
                    (b"avro.schema", value) => header.schema = Some(value),
                    (b"avro.codec", value) => header.codec = Some(value),
                    (b"partition-spec-id", value) => header.spec_id = Some(value),
                    _ => {}
                }
            }
        }
        let Some(schema) = header.schema else { bail!(Corrupt, "the Avro header has no schema") };
        let (root, program) = schema::compile(schema)?;
        Ok(Self { root, program, header, sync: cursor.fixed()?, blocks: cursor })
    }

    /// The partition spec that a manifest's header names.
    pub fn spec_id(&self) -> Option<i32> {
        str::from_utf8(self.header.spec_id?).ok()?.parse().ok()
    }

    pub fn for_each(&self, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let mut codec = Codec::named(self.header.codec.unwrap_or(b"null"))?;
        let mut buffer = Vec::new();
        let mut slots = vec![Datum::Null; self.program.slots];
        let mut blocks = self.blocks;
        while !blocks.is_at_end() {
            let (count, compressed) = (blocks.size()?, blocks.bytes()?);
            ensure!(blocks.fixed()? == self.sync, Corrupt, "an Avro block does not end in the file's sync marker");
            let block = codec.decompress(compressed, &mut buffer)?;
            let mut cursor = Cursor::new(block, 0);
            for _ in 0..count {
                self.program.read(&mut cursor, &mut slots)?;
                visit(Record { block, slots: &slots })?;
            }
            ensure!(cursor.is_at_end(), Corrupt, "an Avro block holds more than the {count} records that it counts");
        }
        Ok(())
    }
}
