//! Avro object container files: a header, then compressed blocks of records.

use std::cell::Cell;
use std::time::{Duration, Instant};

use icesift_error::{Result, bail, ensure};

use super::codec::Codec;
use super::cursor::Cursor;
use super::program::Program;
use super::schema::CompiledSchema;
use super::{Datum, Record, SchemaCache, SchemaNode};

const MAGIC: &[u8] = b"Obj\x01";
const CODEC: &[u8] = b"avro.codec";

pub(crate) struct Container<'a> {
    schema: CompiledSchema,
    header: Header<'a>,
    /// The keys and values of the header.
    metadata: Cursor<'a>,
    sync: [u8; 16],
    blocks: Cursor<'a>,
    /// The time spent in decompressing, if that is to be measured. Some writers make a block of each record.
    pub decompression: Option<Cell<Duration>>,
}

#[derive(Default)]
struct Header<'a> {
    schema: Option<&'a [u8]>,
    codec: Option<&'a [u8]>,
    spec_id: Option<&'a [u8]>,
    is_from_java: bool,
}

impl<'a> Container<'a> {
    pub fn open(file: &'a [u8], schemas: &SchemaCache) -> Result<Self> {
        ensure!(!file.is_empty(), Corrupt, "the file is empty");
        ensure!(file.starts_with(MAGIC), Corrupt, "not an Avro file");
        let mut cursor = Cursor::new(file, MAGIC.len());
        let (metadata, mut header) = (cursor, Header::default());
        for_each_pair(&mut cursor, |key, value| match key {
            b"avro.schema" => header.schema = Some(value),
            CODEC => header.codec = Some(value),
            b"partition-spec-id" => header.spec_id = Some(value),
            b"iceberg.schema" => header.is_from_java = true,
            _ => {}
        })?;
        let Some(schema) = header.schema else { bail!(Corrupt, "the Avro header has no schema") };
        Ok(Self {
            schema: schemas.compile(schema)?,
            header,
            metadata,
            sync: cursor.fixed()?,
            blocks: cursor,
            decompression: None,
        })
    }

    /// The schema of each record.
    pub fn root(&self) -> &SchemaNode {
        &self.schema.0
    }

    /// The partition spec that a manifest's header names.
    pub fn spec_id(&self) -> Option<i32> {
        str::from_utf8(self.header.spec_id?).ok()?.parse().ok()
    }

    pub fn for_each(&self, visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let (_, program) = &*self.schema;
        // Against Avro's rules, newer Java writers put a length before a `fixed` partition value, and the header does
        // not say so. That reading goes first: the other has no lengths to check, and so can succeed by chance.
        let sized = self.header.is_from_java.then(|| program.with_sized_fixed()).flatten();
        let sized = sized.filter(|sized| self.run(sized, |_| Ok(())).is_ok());
        self.run(sized.as_ref().unwrap_or(program), visit)
    }

    /// The same file without compression. `None` if it is damaged, or would be longer than `max_len`.
    pub fn inflated(&self, max_len: usize) -> Option<Vec<u8>> {
        let mut file = MAGIC.to_vec();
        for_each_pair(&mut { self.metadata }, |key, value| {
            put_size(&mut file, 1);
            put_bytes(&mut file, key);
            put_bytes(&mut file, if key == CODEC { b"null" } else { value });
        })
        .ok()?;
        put_size(&mut file, 0);
        file.extend(self.sync);
        self.for_each_block(|count, block| {
            ensure!(file.len() + block.len() <= max_len, LimitExceeded, "it is too long");
            put_size(&mut file, count);
            put_bytes(&mut file, block);
            file.extend(self.sync);
            Ok(())
        })
        .ok()?;
        file.shrink_to_fit();
        Some(file)
    }

    fn run(&self, program: &Program, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let mut slots = vec![Datum::Null; program.slots];
        self.for_each_block(|count, block| {
            let mut cursor = Cursor::new(block, 0);
            for _ in 0..count {
                program.read(&mut cursor, &mut slots)?;
                visit(Record { block, slots: &slots })?;
            }
            ensure!(cursor.is_at_end(), Corrupt, "an Avro block holds more than the {count} records that it counts");
            Ok(())
        })
    }

    /// Gives `visit` each block's number of records, and its decompressed bytes.
    fn for_each_block(&self, mut visit: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        let mut codec = Codec::named(self.header.codec.unwrap_or(b"null"))?;
        let (mut blocks, mut buffer) = (self.blocks, Vec::new());
        while !blocks.is_at_end() {
            let (count, compressed) = (blocks.size()?, blocks.bytes()?);
            ensure!(blocks.fixed()? == self.sync, Corrupt, "an Avro block does not end in the file's sync marker");
            let start = self.decompression.as_ref().map(|total| (total, Instant::now()));
            let block = codec.decompress(compressed, &mut buffer)?;
            start.into_iter().for_each(|(total, start)| total.update(|time| time + start.elapsed()));
            visit(count, block)?;
        }
        Ok(())
    }
}

/// Goes through a map of bytes.
fn for_each_pair<'a>(cursor: &mut Cursor<'a>, mut visit: impl FnMut(&'a [u8], &'a [u8])) -> Result<()> {
    while let Some((count, _)) = cursor.run()? {
        for _ in 0..count {
            visit(cursor.bytes()?, cursor.bytes()?);
        }
    }
    Ok(())
}

fn put_size(file: &mut Vec<u8>, size: usize) {
    let mut zigzag = size << 1;
    while zigzag >= 0x80 {
        file.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    file.push(zigzag as u8);
}

fn put_bytes(file: &mut Vec<u8>, bytes: &[u8]) {
    put_size(file, bytes.len());
    file.extend_from_slice(bytes);
}
