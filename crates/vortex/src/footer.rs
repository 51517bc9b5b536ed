//! Finds, reads and checks a file's footer.

use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use flatbuffers::Vector;
use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure, error};
use icesift_format::{Columns, File, PageCounts, Stored};
use icesift_storage::Source;
use vortex_array::dtype::DType;
use vortex_array::flatbuffers::FlatBuffer;
use vortex_buffer::ByteBuffer;
use vortex_session::registry::{Id, ReadContext};

use crate::file::VortexFile;
use crate::flatbuffer::{SegmentSpec, Table};
use crate::layout::Layout;
use crate::session::LENIENT_SESSION;
use crate::{corrupt, types};

/// Most footers, and the zone maps of a small file, arrive in one read of this size. A remote file comes with its end.
const TAIL_BYTES: u64 = 64 << 10;
/// The version, the postscript's length and the magic number.
const TRAILER_BYTES: u64 = 8;
const VERSION: u16 = 1;

/// What a Vortex file says about itself.
pub struct Footer {
    pub(crate) bytes: Source,
    pub(crate) layout: Arc<Layout>,
    /// The struct of all columns.
    pub(crate) root: Arc<Stored>,
    /// The names of the encodings that its arrays refer to by number.
    pub(crate) encodings: ReadContext,
}

impl Footer {
    pub fn read(source: Source) -> Result<Self> {
        let len = source.len();
        ensure!(len >= TRAILER_BYTES + 4, Corrupt, "not a Vortex file: it has only {len} bytes");
        let bytes = if source.is_remote() { source } else { source.holding(len.saturating_sub(TAIL_BYTES)..len)? };
        let end = len - TRAILER_BYTES;
        let [a, b, c, d, b'V', b'T', b'X', b'F'] = *bytes.read(end..len)? else {
            bail!(Corrupt, "not a Vortex file, or cut short: it does not end in VTXF")
        };
        let (version, postscript_len) = (u16::from_le_bytes([a, b]), u64::from(u16::from_le_bytes([c, d])));
        ensure!(version == VERSION, Unsupported, "version {version} of the Vortex format is not supported");
        ensure!(postscript_len <= end, Corrupt, "its postscript claims {postscript_len} bytes, more than the file has");

        let [schema, layout, directory] = sections(&bytes, Table::root(&bytes.read(end - postscript_len..end)?)?)?;
        let dtype = DType::from_flatbuffer(FlatBuffer::align_from(ByteBuffer::from(schema)), &LENIENT_SESSION)
            .map_err(corrupt)?;
        let root = types::stored(&dtype)?;
        let directory = Directory::parse(Table::root(&directory)?)?;
        let layout = Layout::parse(&layout, &dtype, &directory)?;
        let encodings = ReadContext::new(directory.encodings.iter().map(|name| Id::new(name)).collect::<Vec<_>>());
        Ok(Self { bytes, layout, root, encodings })
    }
}

impl icesift_format::Footer for Footer {
    fn rows(&self) -> u64 {
        self.layout.rows as u64
    }

    fn source(&self) -> &Source {
        &self.bytes
    }

    fn columns(&self) -> &[Arc<Stored>] {
        &self.root.children
    }

    fn bind(self: Arc<Self>, columns: Columns, counts: Arc<PageCounts>) -> Arc<dyn File> {
        Arc::new(VortexFile::new(self, columns, counts))
    }
}

/// The schema, the layout and the directory, which the postscript points to.
fn sections(bytes: &Source, postscript: Table<'_>) -> Result<[Bytes; 3]> {
    let locate = |field, what: &str| {
        let place = postscript.table(field)?.ok_or_else(|| error!(Unsupported, "it was written without its {what}"))?;
        let is_plain = place.table(3)?.is_none() && place.table(4)?.is_none();
        ensure!(is_plain, Unsupported, "its {what} is encrypted or compressed, which is not supported");
        let start = place.integer::<u64>(0)?;
        Ok(start..start.saturating_add(place.integer::<u32>(1)?.into()))
    };
    let [schema, layout, directory] = [locate(0, "schema")?, locate(1, "layout")?, locate(3, "list of segments")?];
    let all = schema.start.min(layout.start).min(directory.start)..schema.end.max(layout.end).max(directory.end);
    ensure!(all.end <= bytes.len(), Corrupt, "its postscript points outside the file");
    ensure!(
        bytes.len() - all.start <= MAX_DECODED_BYTES as u64,
        LimitExceeded,
        "its footer is past the limit of 1 GiB"
    );
    let bytes = bytes.holding(all.clone())?;
    bytes.remember_footer(all.start)?;
    Ok([bytes.read(schema)?, bytes.read(layout)?, bytes.read(directory)?])
}

/// What layouts and arrays refer to by number.
pub(crate) struct Directory<'a> {
    encodings: Vec<&'a str>,
    layouts: Vec<&'a str>,
    segments: Vector<'a, SegmentSpec>,
}

impl<'a> Directory<'a> {
    fn parse(table: Table<'a>) -> Result<Self> {
        const MAX_NAME_BYTES: usize = 256;

        let name = |spec: Table<'a>| {
            let name = Some(spec.bytes(0)?).filter(|name| name.len() <= MAX_NAME_BYTES);
            name.and_then(|name| str::from_utf8(name).ok()).ok_or_else(|| error!(Corrupt, "an encoding has no name"))
        };
        let names = |field| table.tables(field)?.into_iter().map(name).collect::<Result<_>>();
        Ok(Self { encodings: names(0)?, layouts: names(1)?, segments: table.vector(2)? })
    }

    pub fn layout_name(&self, number: u16) -> Result<&'a str> {
        self.layouts.get(number as usize).copied().ok_or_else(|| error!(Corrupt, "its footer lacks layout {number}"))
    }

    /// A segment's bytes in the file.
    pub fn segment(&self, number: u32) -> Result<Range<u64>> {
        ensure!((number as usize) < self.segments.len(), Corrupt, "its footer lacks segment {number}");
        let mut spec = self.segments.get(number as usize);
        let (start, len, _alignment) = (spec.get_u64_le(), spec.get_u32_le().into(), spec.get_u8());
        ensure!(spec == [0; 3], Unsupported, "encrypted or compressed segments are not supported");
        Ok(start..start.saturating_add(len))
    }
}
