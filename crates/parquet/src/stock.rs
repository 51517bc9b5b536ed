//! Lists, maps and the rarer encodings, through the `parquet` crate's Arrow reader, fed with our pages.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::iter::once;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::compute::{concat, is_not_null};
use arrow::datatypes::DataType;
use icesift_error::{Context, Result, ensure, error};
use icesift_expr::{Selection, Step, descend};
use icesift_format::{FileColumn, Stored, conform};
use icesift_layout::{Leaf, Plan};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelection};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::schema::types::{SchemaDescriptor, Type};

use crate::stock_pages::StockPages;
use crate::stored::int96_as_bytes;
use crate::{RowGroup, corrupt};

/// The stock reader can't change its selection as it goes. So a window with fewer than one row in this many selected
/// gets a reader of its own, which skips the others. Closer together, the reader would decode them anyway.
const SPARSE: usize = 64;
/// In a shorter window, finding the place again would cost more than that saves.
const MIN_SPARSE_WINDOW: usize = 8192;
/// All other windows share a reader of whole batches, of about this size.
const BATCH_BYTES: f64 = (1 << 20) as f64;
const MAX_BATCH_ROWS: usize = 4096;
/// The most batches kept in case their window is read again.
const MAX_HELD_BATCHES: usize = 32;
/// Skipping from the chunk's start takes about this many times less for a row than reading it.
const SKIPPING_SPEEDUP: usize = 4;

pub(crate) struct Stock {
    column: Arc<FileColumn>,
    stored: Arc<Stored>,
    only_presence: bool,
    pages: StockPages,
    levels: FieldLevels,
    bytes_per_row: f64,
    batch_rows: usize,
    /// The reader, and the number of the batch that it is at.
    reader: RefCell<Option<(ParquetRecordBatchReader, usize)>>,
    held: RefCell<BTreeMap<usize, ArrayRef>>,
}

impl Stock {
    pub fn values(group: &RowGroup, column: &Arc<FileColumn>, stored: &Arc<Stored>) -> Result<Plan> {
        Ok(Plan::leaf(Self::new(group, column, stored, false)?, column.field.data_type().clone(), group.rows()))
    }

    /// A boolean that is null where the column is.
    pub fn presence(group: &RowGroup, column: &Arc<FileColumn>, stored: &Arc<Stored>) -> Result<Plan> {
        Ok(Plan::leaf(Self::new(group, column, stored, true)?, DataType::Boolean, group.rows()))
    }

    fn new(group: &RowGroup, column: &Arc<FileColumn>, stored: &Arc<Stored>, only_presence: bool) -> Result<Self> {
        // A schema of this column's root alone, so that the work doesn't grow with the file's width.
        let schema = group.metadata().schema_descr();
        let root = schema.get_column_root_idx(stored.leaves.start);
        let first_leaf =
            (0..stored.leaves.start).rev().take_while(|leaf| schema.get_column_root_idx(*leaf) == root).count();
        let fields = vec![int96_as_bytes(&schema.get_column_root_ptr(stored.leaves.start))];
        let schema =
            SchemaDescriptor::new(Arc::new(Type::group_type_builder("").with_fields(fields).build().map_err(corrupt)?));
        let mask = ProjectionMask::leaves(&schema, first_leaf..first_leaf + stored.leaves.len());
        let levels = parquet_to_arrow_field_levels(&schema, mask, None).map_err(corrupt)?;

        let chunks = group.whole_chunks(stored)?;
        let sizes = chunks.iter().zip(stored.leaves.clone()).map(|(chunk, leaf)| {
            let value = match group.metadata().column(leaf).unencoded_byte_array_data_bytes() {
                Some(total @ 1..) => total as f64 / chunk.levels.max(1) as f64,
                _ => {
                    chunk.bytes_per_level(|_| true)
                        + chunk.bytes_per_dictionary_value()
                        + chunk.prefixed_value_len()? as f64
                }
            };
            Ok(chunk.levels as f64 * (8.0 + value.max((chunk.least_value_bits() / 8) as f64)))
        });
        let bytes_per_row = sizes.sum::<Result<f64>>()? / group.rows().max(1) as f64;
        Ok(Self {
            column: column.clone(),
            stored: stored.clone(),
            only_presence,
            pages: StockPages { footer: group.file.footer.clone(), rows: group.rows(), first_leaf, chunks },
            levels,
            bytes_per_row,
            batch_rows: ((BATCH_BYTES / bytes_per_row) as usize).clamp(1, MAX_BATCH_ROWS),
            reader: RefCell::default(),
            held: RefCell::default(),
        })
    }

    fn read_stored(&self, rows: &Selection) -> Result<ArrayRef> {
        let is_sparse = rows.window().len() >= MIN_SPARSE_WINDOW.max(rows.count() * SPARSE);
        let pieces = if is_sparse { self.read_selected(rows)? } else { self.read_batches(rows)? };
        let array = concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        // The reader leaves the nulls of the structs above out of a required member.
        descend(array, &vec![Step { index: 0, name: "".into() }; self.stored.depth])
    }

    fn read_selected(&self, rows: &Selection) -> Result<Vec<ArrayRef>> {
        let reader = self.reader(RowSelection::from_consecutive_ranges(rows.runs(), self.pages.rows))?;
        let pieces = reader.map(|batch| Ok(batch?.column(0).clone())).collect::<Result<Vec<_>>>()?;
        ensure!(pieces.iter().map(Array::len).sum::<usize>() == rows.count(), Corrupt, "its pages have too few rows");
        Ok(pieces)
    }

    fn read_batches(&self, rows: &Selection) -> Result<Vec<ArrayRef>> {
        let window = rows.window();
        let batches = window.start / self.batch_rows..window.end.div_ceil(self.batch_rows);
        let mut held = self.held.borrow_mut();
        held.retain(|batch, _| *batch >= batches.start);
        let mut pieces = Vec::new();
        for batch in batches {
            let rows = rows.within(batch * self.batch_rows..(batch + 1) * self.batch_rows);
            if rows.is_empty() {
                continue;
            }
            let array = held.get(&batch).cloned().map_or_else(|| self.read_batch(batch), Ok)?;
            pieces.push(rows.apply(array.slice(rows.window().start, rows.window().len()))?);
            held.insert(batch, array);
            if held.len() > MAX_HELD_BATCHES {
                held.pop_first();
            }
        }
        Ok(pieces)
    }

    fn read_batch(&self, batch: usize) -> Result<ArrayRef> {
        let first_row = batch * self.batch_rows;
        let is_near = |(_, next): &(_, usize)| *next <= batch && (batch - next) * SKIPPING_SPEEDUP <= batch;
        let (mut reader, next) = match self.reader.take().filter(is_near) {
            Some(reader) => reader,
            None => (
                self.reader(RowSelection::from_consecutive_ranges(once(first_row..self.pages.rows), self.pages.rows))?,
                batch,
            ),
        };
        let mut read_next = || reader.next().transpose()?.ok_or_else(|| error!(Corrupt, "its pages have too few rows"));
        (next..batch).try_for_each(|_| read_next().map(drop))?;
        let array = read_next()?.column(0).clone();
        let expected = self.batch_rows.min(self.pages.rows - first_row);
        ensure!(array.len() == expected, Corrupt, "its pages and its row group disagree on the number of rows");
        self.reader.replace(Some((reader, batch + 1)));
        Ok(array)
    }

    fn reader(&self, rows: RowSelection) -> Result<ParquetRecordBatchReader> {
        ParquetRecordBatchReader::try_new_with_row_groups(&self.levels, &self.pages, self.batch_rows, Some(rows))
            .map_err(corrupt)
    }
}

impl Leaf for Stock {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let convert = |array: ArrayRef| match self.only_presence {
            true => {
                Ok(Arc::new(BooleanArray::new(is_not_null(&array)?.into_parts().0, array.nulls().cloned())) as ArrayRef)
            }
            false => conform(array, &self.column, &self.stored),
        };
        self.read_stored(rows).and_then(convert).context(|| format!("column {}", self.column.name))
    }

    fn weigh(&self, rows: &Selection) -> Result<usize> {
        Ok((self.bytes_per_row * rows.count() as f64) as usize)
    }

    fn cost(&self) -> f64 {
        2.0 * self.bytes_per_row
    }
}

impl fmt::Display for Stock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stock({})", self.column.name)
    }
}
