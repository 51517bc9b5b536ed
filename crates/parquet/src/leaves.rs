//! The leaves of the page path: leaf columns in plain or dictionary encoding.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::slice;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;
use icesift_error::{Context, Result};
use icesift_expr::{Expr, Op, PackedStrings, Selection};
use icesift_format::{FileColumn, Stored, conform};
use icesift_layout::{Chunk, LayoutPlan, Leaf};
use parquet::basic::Type as Physical;

use crate::pages::{CodeTest, DENSE_CODES, PageCursor, PageValues, plain, spread_over};

/// A page's bytes are taken to be spread evenly over its rows, so that weighing them needn't decompress it. In a larger
/// page than this the error would matter, and the strings are measured.
const HUGE_PAGE_BYTES: usize = 32 << 20;
/// With one row in this many selected, testing every number is quicker than picking those out.
const DENSE_NUMBERS: usize = 4;

/// A stretch of one column chunk.
#[derive(Clone)]
struct ChunkSlice {
    cursor: Rc<PageCursor>,
    column: Arc<FileColumn>,
    first_row: usize,
}

struct FlatLeaf(ChunkSlice);
struct CodesLeaf(ChunkSlice);
struct DictionaryLeaf(ChunkSlice);
struct PresenceLeaf(ChunkSlice, u32);

/// `Dict` or a flat leaf, or chunks of both where the dictionary overflowed.
pub(crate) fn flat_column(cursor: Rc<PageCursor>, column: &Arc<FileColumn>) -> LayoutPlan {
    let data_type = column.field.data_type();
    let mut runs = cursor.chunk.pages.chunk_by(|a, b| a.uses_dictionary() == b.uses_dictionary()).peekable();
    let (mut plans, mut first_row) = (Vec::new(), 0);
    while let Some(pages) = runs.next() {
        // Pages that the chunk was not opened for are never read, so may count as any run's.
        let end = runs.peek().map_or(cursor.chunk.levels, |next| next[0].levels.start);
        let (stretch, rows) =
            (ChunkSlice { cursor: cursor.clone(), column: column.clone(), first_row }, end - first_row);
        plans.push(if pages[0].uses_dictionary() {
            let values =
                LayoutPlan::leaf(DictionaryLeaf(stretch.clone()), data_type.clone(), cursor.chunk.dictionary_len());
            LayoutPlan::dict(LayoutPlan::leaf(CodesLeaf(stretch), DataType::UInt32, rows), values)
        } else {
            LayoutPlan::leaf(FlatLeaf(stretch), data_type.clone(), rows)
        });
        first_row = end;
    }
    if plans.len() == 1 {
        return plans.remove(0);
    }
    LayoutPlan::chunked(
        plans.into_iter().map(|plan| Chunk { rows: plan.rows(), plan: plan.into(), facts: None }).collect(),
        data_type.clone(),
    )
}

/// Null where a struct is: in the rows whose definition level is below `level`.
pub(crate) fn presence(cursor: Rc<PageCursor>, column: &Arc<FileColumn>, level: u32) -> LayoutPlan {
    let rows = cursor.chunk.levels;
    LayoutPlan::leaf(
        PresenceLeaf(ChunkSlice { cursor, column: column.clone(), first_row: 0 }, level),
        DataType::Boolean,
        rows,
    )
}

/// A chunk's dictionary in the table's type, decoded once for all its users.
pub(crate) fn dictionary(cursor: &PageCursor, column: &FileColumn) -> Result<ArrayRef> {
    let decode = |piece| plain::decode(&cursor.chunk.column, &[piece], None, stored(column).data_type());
    cursor.chunk.decoded_dictionary.get_or_init(|| conform(cursor.dictionary(decode)?, column, stored(column))).clone()
}

fn stored(column: &FileColumn) -> &Stored {
    column.stored().expect("only stored columns have pages")
}

impl ChunkSlice {
    fn for_each_piece(
        &self,
        rows: &Selection,
        visit: impl FnMut(PageValues) -> Result<()>,
    ) -> Result<Option<NullBuffer>> {
        self.cursor.for_each_piece(&rows.shifted(self.first_row), visit)
    }

    /// See [`PageCursor::select`].
    fn select(
        &self,
        rows: &Selection,
        dense: usize,
        test: impl Fn(&PageValues) -> Result<BooleanBuffer>,
    ) -> Result<Selection> {
        let passed = self.naming_column(|| self.cursor.select(&rows.shifted(self.first_row), dense, test))?;
        Ok(Selection::new(rows.window().start, passed))
    }

    fn decode(&self, pieces: &[PageValues], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let stored = stored(&self.column);
        conform(plain::decode(&self.cursor.chunk.column, pieces, nulls, stored.data_type())?, &self.column, stored)
    }

    fn naming_column<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().context(|| format!("column {}", self.column.name))
    }

    fn width(&self) -> usize {
        self.column.field.data_type().primitive_width().unwrap_or(self.cursor.chunk.least_value_bits().div_ceil(8))
    }
}

impl FlatLeaf {
    fn has_huge_page(&self) -> bool {
        let chunk = &self.0.cursor.chunk;
        chunk.column.physical_type() == Physical::BYTE_ARRAY
            && chunk.pages.iter().any(|page| page.uncompressed_len > HUGE_PAGE_BYTES)
    }
}

impl Leaf for FlatLeaf {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let (ChunkSlice { cursor, column, first_row }, stored) = (&self.0, stored(&self.0.column));
        self.0.naming_column(|| {
            if matches!(stored.data_type(), DataType::Utf8 | DataType::Binary) {
                let expected = cursor.share_of_pages(&rows.shifted(*first_row));
                let mut values = plain::ByteArrays::new(rows.count(), expected + expected / 16, stored.data_type())?;
                let nulls = self.0.for_each_piece(rows, |piece| values.add(&piece))?;
                return conform(values.finish(nulls)?, column, stored);
            }
            let mut pieces = Vec::new();
            let nulls = self.0.for_each_piece(rows, |piece| {
                pieces.push(piece);
                Ok(())
            })?;
            self.0.decode(&pieces, nulls)
        })
    }

    fn select_where(&self, filter: &Expr, rows: &Selection) -> Result<Option<Selection>> {
        let (from, to) = (stored(&self.0.column).data_type(), self.0.column.field.data_type());
        match filter.op() {
            _ if !PackedStrings::can_test(filter) => Ok(None),
            _ if matches!(from, DataType::Utf8 | DataType::Binary) => {
                self.0.select(rows, 1, |piece| Ok(piece.page.strings()?.test(filter, &piece.values))).map(Some)
            }
            // A conversion might fail on a row that is not selected.
            Op::In(set) if from == to && to.is_primitive() => self
                .0
                .select(rows, DENSE_NUMBERS, |piece| Ok(set.test_values(&self.0.decode(slice::from_ref(piece), None)?)))
                .map(Some),
            _ => Ok(None),
        }
    }

    fn weigh(&self, rows: &Selection, max_bytes: usize) -> Result<usize> {
        let ChunkSlice { cursor, first_row, .. } = &self.0;
        let estimate = cursor.weigh(&rows.shifted(*first_row)).max(rows.count() * self.0.width());
        if estimate > max_bytes || !self.has_huge_page() {
            return Ok(estimate);
        }
        let mut bytes = 0;
        let add = |piece: PageValues| {
            let strings = piece.page.strings()?;
            bytes += piece.values.rows().map(|value| strings.get(value).len()).sum::<usize>();
            Ok(())
        };
        self.0.naming_column(|| self.0.for_each_piece(rows, add))?;
        Ok(estimate.max(bytes))
    }

    fn cost(&self) -> f64 {
        self.0.cursor.chunk.bytes_per_level(|page| !page.uses_dictionary())
    }
}

impl Leaf for CodesLeaf {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        self.0.naming_column(|| {
            let mut codes = Vec::with_capacity(rows.count());
            let nulls = self.0.for_each_piece(rows, |piece| piece.page.codes()?.gather(&piece.values, &mut codes))?;
            Ok(Arc::new(UInt32Array::new(spread_over(codes, nulls.as_ref()).into(), nulls)) as ArrayRef)
        })
    }

    fn select_codes(&self, truths: &[bool], rows: &Selection) -> Result<Selection> {
        let test = CodeTest::new(truths, rows.count());
        self.0.select(rows, DENSE_CODES, |piece| piece.page.codes()?.test(&piece.values, &test))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        Ok(4 * rows.count())
    }

    fn cost(&self) -> f64 {
        0.5 + self.0.cursor.chunk.bytes_per_level(|page| page.uses_dictionary())
    }
}

impl Leaf for DictionaryLeaf {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let ChunkSlice { cursor, column, .. } = &self.0;
        if rows.count() < cursor.chunk.dictionary_len()
            && !cursor.chunk.has_cache()
            && cursor.chunk.decoded_dictionary.get().is_none()
        {
            return self.0.naming_column(|| self.0.decode(&[cursor.dictionary_values(rows)?], None));
        }
        let values = self.0.naming_column(|| dictionary(cursor, column))?;
        rows.apply(values.slice(rows.window().start, rows.window().len()))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        Ok((self.cost() * rows.count() as f64) as usize)
    }

    fn cost(&self) -> f64 {
        self.0.cursor.chunk.bytes_per_dictionary_value()
    }
}

impl Leaf for PresenceLeaf {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let present = self.0.naming_column(|| self.0.cursor.defined_to(self.1, rows))?;
        Ok(Arc::new(BooleanArray::new(present.clone(), Some(present.into()))))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        Ok(self.0.cursor.weigh(rows))
    }

    fn cost(&self) -> f64 {
        self.0.cursor.chunk.bytes_per_level(|_| true)
    }
}

impl Display for FlatLeaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Flat({})", self.0.column.name)
    }
}

impl Display for CodesLeaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Codes({})", self.0.column.name)
    }
}

impl Display for DictionaryLeaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Values({}, {} distinct)", self.0.column.name, self.0.cursor.chunk.dictionary_len())
    }
}

impl Display for PresenceLeaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Levels({})", self.0.column.name)
    }
}
