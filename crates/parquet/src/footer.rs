//! Finds, reads and checks a file's footer.

use std::ops::Range;
use std::sync::Arc;

use icesift_cache::Cached;
use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure, error};
use icesift_expr::MAX_SCHEMA_DEPTH;
use icesift_faults::footers::row_total_left_behind;
use icesift_format::{Columns, File, PageCounts, Stored};
use icesift_storage::Source;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};

use crate::corrupt;
use crate::file::ParquetFile;
use crate::mend::mended;
use crate::ranges::chunk_range;
use crate::stored::stored_columns;
use crate::thrift::{Thrift, ThriftError};

/// Most footers, and the smallest files whole, arrive in one read of this size. A remote file comes with its end.
const TAIL_BYTES: u64 = 16 << 10;
/// The footer's length and the magic number.
const TRAILER_BYTES: u64 = 8;
/// About what a leaf column takes as an Arrow field, with its id and its share of the fields above it.
const STORED_COLUMN_BYTES: usize = 1 << 10;

/// What a Parquet file says about itself.
pub struct Footer {
    pub(crate) bytes: Source,
    pub(crate) contents: Arc<Contents>,
}

pub(crate) struct Contents {
    pub metadata: ParquetMetaData,
    pub columns: Vec<Arc<Stored>>,
    /// The rows of each row group.
    pub row_groups: Vec<Range<u64>>,
    /// The `file_path` by which its chunks name this very file, if they do.
    own_path: Option<String>,
}

impl Footer {
    pub fn read(mut source: Source) -> Result<Self> {
        let contents = source.cache().clone().get_or_load(0, || Contents::read(&mut source))?;
        Ok(Self { bytes: source, contents })
    }

    pub(crate) fn check_holds(&self, chunk: &ColumnChunkMetaData) -> Result<()> {
        match chunk.file_path() {
            Some(path) if !path.is_empty() && Some(path) != self.contents.own_path.as_deref() => {
                bail!(Unsupported, "its pages are in {path:?}, and column chunks in other files are not supported")
            }
            _ => Ok(()),
        }
    }
}

impl Contents {
    /// Leaves the end of the file at hand in `source`.
    fn read(source: &mut Source) -> Result<Self> {
        let len = source.len();
        ensure!(len >= TRAILER_BYTES + 4, Corrupt, "not a Parquet file: it has only {len} bytes");
        let bytes =
            if source.is_remote() { source.clone() } else { source.holding(len.saturating_sub(TAIL_BYTES)..len)? };
        let end = len - TRAILER_BYTES;
        let footer_len = match *bytes.read(end..len)? {
            [a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])),
            [.., b'P', b'A', b'R', b'E'] => bail!(Unsupported, "encrypted Parquet files are not supported"),
            _ => bail!(Corrupt, "not a Parquet file, or cut short: it does not end in PAR1"),
        };
        ensure!(footer_len <= end, Corrupt, "its footer claims {footer_len} bytes, more than the file has");
        ensure!(footer_len <= MAX_DECODED_BYTES as u64, LimitExceeded, "its footer is past the limit of 1 GiB");
        let bytes = bytes.holding(end - footer_len..end)?;
        let metadata = decode(&bytes.read(end - footer_len..end)?, bytes.is_remote())?;
        let columns = stored_columns(metadata.file_metadata())?;
        let row_groups = row_ranges(&metadata)?;
        bytes.remember_footer(end - footer_len)?;
        let own_path = own_path(&metadata, end - footer_len).map(String::from);
        *source = bytes;
        Ok(Self { metadata, columns, row_groups, own_path })
    }
}

impl Cached for Contents {
    fn bytes(&self) -> usize {
        self.metadata.memory_size() + STORED_COLUMN_BYTES * self.metadata.file_metadata().schema_descr().num_columns()
    }
}

impl icesift_format::Footer for Footer {
    fn rows(&self) -> u64 {
        self.contents.row_groups.last().map_or(0, |rows| rows.end)
    }

    fn source(&self) -> &Source {
        &self.bytes
    }

    fn columns(&self) -> &[Arc<Stored>] {
        &self.contents.columns
    }

    fn bind(self: Arc<Self>, columns: Columns, counts: Arc<PageCounts>) -> Arc<dyn File> {
        Arc::new(ParquetFile { footer: self, columns, counts })
    }
}

/// The counts of pages take time to decode, and are of use only in asking a store for part of a chunk.
fn decode(footer: &[u8], counts_pages: bool) -> Result<ParquetMetaData> {
    // A list or a map takes two levels of Parquet's.
    ensure!(
        schema_depth(footer) <= 2 * MAX_SCHEMA_DEPTH,
        LimitExceeded,
        "its schema nests more than {MAX_SCHEMA_DEPTH} levels deep"
    );
    let policy = if counts_pages { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
    let options = ParquetMetaDataOptions::new().with_encoding_stats_policy(policy).with_encoding_stats_as_mask(false);
    let decode = |footer: &[u8]| ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options));
    decode(footer).or_else(|error| mended(footer).map_or(Err(error), |footer| decode(&footer))).map_err(corrupt)
}

/// Found before the footer is decoded, since the `parquet` crate builds a schema by recursion.
fn schema_depth(footer: &[u8]) -> usize {
    const SCHEMA: usize = 2;
    const NUM_CHILDREN: usize = 5;

    // For each group that the walk is in, how many of its children are yet to come.
    let (mut unseen, mut deepest) = (Vec::<i64>::new(), 0);
    let mut element = |thrift: &mut Thrift<'_>, _| {
        while unseen.pop_if(|children| *children <= 0).is_some() {}
        deepest = deepest.max(unseen.len());
        unseen.last_mut().into_iter().for_each(|children| *children -= 1);
        thrift.fields(|thrift, id, kind| {
            let children = if id == NUM_CHILDREN { thrift.integer(kind)? } else { None };
            unseen.extend(children);
            Ok(children.is_some())
        })
    };
    // The walk is stopped after the schema. What is wrong with a malformed one is for the decoder to say.
    let _ = Thrift { rest: footer }.fields(|thrift, id, _| match id {
        SCHEMA => thrift.elements(&mut element).and(Err(ThriftError::CutShort)),
        _ => Ok(false),
    });
    deepest
}

/// A file may have been renamed since it was written, so its name settles nothing. But a summary such as `_metadata`
/// has no pages, whereas a file that has room for its first chunk is the one that this chunk names.
fn own_path(metadata: &ParquetMetaData, footer_start: u64) -> Option<&str> {
    let first = metadata.row_groups().iter().find(|group| group.num_rows() > 0)?.columns().first()?;
    first.file_path().filter(|_| chunk_range(first).end <= footer_start)
}

fn row_ranges(metadata: &ParquetMetaData) -> Result<Vec<Range<u64>>> {
    let mut end = 0_i64;
    let ranges = metadata.row_groups().iter().map(|group| {
        let (start, rows) = (end, group.num_rows());
        end = start
            .checked_add(rows)
            .filter(|_| rows >= 0)
            .ok_or_else(|| error!(Corrupt, "a row group claims {rows} rows"))?;
        Ok(start as u64..end as u64)
    });
    let ranges = ranges.collect::<Result<_>>()?;
    let (total, writer) = (metadata.file_metadata().num_rows(), metadata.file_metadata().created_by());
    let is_stale = row_total_left_behind(writer.unwrap_or_default(), total, end);
    ensure!(total == end || is_stale, Corrupt, "its footer claims {total} rows, but its row groups have {end}");
    Ok(ranges)
}
