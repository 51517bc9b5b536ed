//! Finds, reads and checks a file's footer.

use std::ops::Range;
use std::sync::Arc;

use icesift_error::{MAX_DECODED_BYTES, Result, bail, ensure, error};
use icesift_expr::Field;
use icesift_storage::Source;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use crate::corrupt;
use crate::prefetched::Prefetched;
use crate::stored::{Stored, stored_columns};

/// Most footers, and the smallest files whole, arrive in one read of this size.
const TAIL_BYTES: u64 = 16 << 10;
/// The footer's length and the magic number.
const TRAILER_BYTES: u64 = 8;

/// What a Parquet file says about itself.
pub struct Footer {
    pub(crate) bytes: Prefetched,
    pub(crate) metadata: ParquetMetaData,
    pub(crate) columns: Vec<Arc<Stored>>,
    /// The rows of each row group.
    pub(crate) row_groups: Vec<Range<u64>>,
}

impl Footer {
    pub fn read(source: Source) -> Result<Self> {
        let len = source.len();
        ensure!(len >= TRAILER_BYTES + 4, Corrupt, "not a Parquet file: it has only {len} bytes");
        let bytes = Prefetched::new(source).holding(len.saturating_sub(TAIL_BYTES)..len)?;
        let end = len - TRAILER_BYTES;
        let footer_len = match *bytes.read(end..len)? {
            [a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])),
            [.., b'P', b'A', b'R', b'E'] => bail!(Unsupported, "encrypted Parquet files are not supported"),
            _ => bail!(Corrupt, "not a Parquet file, or cut short: it does not end in PAR1"),
        };
        ensure!(footer_len <= end, Corrupt, "its footer claims {footer_len} bytes, more than the file has");
        ensure!(footer_len <= MAX_DECODED_BYTES as u64, LimitExceeded, "its footer is past the limit of 1 GiB");
        let metadata = ParquetMetaDataReader::decode_metadata(&bytes.read(end - footer_len..end)?).map_err(corrupt)?;
        let columns = stored_columns(metadata.file_metadata().schema_descr())?;
        let row_groups = row_ranges(&metadata)?;
        Ok(Self { bytes, metadata, columns, row_groups })
    }

    pub fn rows(&self) -> u64 {
        self.row_groups.last().map_or(0, |rows| rows.end)
    }

    pub fn file_size(&self) -> u64 {
        self.bytes.len()
    }

    pub fn has_any_field_id(&self) -> bool {
        self.columns.iter().any(|column| column.written_id().is_some())
    }

    pub fn has_all_field_ids(&self) -> bool {
        fn all(columns: &[Arc<Stored>]) -> bool {
            columns.iter().all(|column| column.written_id().is_some() && all(&column.children))
        }
        all(&self.columns)
    }

    /// The file's own columns, with the ids that `id_of` gives to their paths.
    pub fn fields(&self, id_of: &mut dyn FnMut(&[&str]) -> i32) -> Vec<Field> {
        self.columns.iter().map(|column| column.to_field(&[], id_of)).collect()
    }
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
    // Early writers left the total at zero.
    let total = metadata.file_metadata().num_rows();
    ensure!(total == end || total == 0, Corrupt, "its footer claims {total} rows, but its row groups have {end}");
    Ok(ranges)
}
