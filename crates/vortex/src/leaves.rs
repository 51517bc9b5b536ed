//! The leaves: stretches of flat arrays that hold values, a dictionary's codes or a struct's validity.

use std::cell::OnceCell;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array, downcast_integer_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowNativeType, DataType, UInt32Type};
use icesift_error::{Context, Result, bail, ensure};
use icesift_expr::{Expr, PackedStrings, Selection, bits, true_rows};
use icesift_format::{ColumnOrigin, FileColumn, Promotion, Stored, conform};
use icesift_layout::{LayoutPlan, Leaf};
use vortex_array::dtype::DType;

use crate::layout::Segment;
use crate::segments::{OpenArray, OpenArrays, test_cheaply};
use crate::to_arrow::Decoder;
use crate::{compare, types};

/// Some rows of one flat array.
pub(crate) struct Stretch {
    pub arrays: Rc<OpenArrays>,
    pub segment: Arc<Segment>,
    pub dtype: DType,
    /// The array's row that is this leaf's first.
    pub offset: usize,
    /// The rows of the file that the array is needed for.
    pub serves: Range<usize>,
    /// Whether its rows are a dictionary's values, which the dictionary keeps once they are decoded.
    pub are_entries: bool,
    pub column: Arc<FileColumn>,
}

pub(crate) struct Flat(pub Stretch);
pub(crate) struct Codes(pub Stretch, pub Rc<Entries>);
pub(crate) struct Presence(pub Stretch);

/// The values that a dictionary's codes point to.
pub(crate) struct Entries {
    values: LayoutPlan,
    /// Vortex makes null one of the values, whereas a plan gives a null row a null code.
    nulls: OnceCell<Option<NullBuffer>>,
}

impl Entries {
    pub fn new(values: LayoutPlan) -> Self {
        Self { values, nulls: OnceCell::new() }
    }

    fn nulls(&self) -> Result<Option<&NullBuffer>> {
        if self.nulls.get().is_none() {
            let nulls = self.values.read(&Selection::all(0..self.values.rows()))?.logical_nulls();
            self.nulls.get_or_init(|| nulls.filter(|nulls| nulls.null_count() > 0));
        }
        Ok(self.nulls.get().and_then(Option::as_ref))
    }
}

impl Stretch {
    /// Runs `work` on the array, and on the selection as the array counts rows.
    fn with_array<T>(&self, rows: &Selection, work: impl FnOnce(&OpenArray, &Selection) -> Result<T>) -> Result<T> {
        let array = self.arrays.get(&self.segment, &self.dtype, &self.serves);
        array
            .and_then(|array| work(&array, &rows.shifted(self.offset)))
            .context(|| format!("column {}", self.column.name))
    }

    fn stored_bytes(&self) -> usize {
        (self.segment.bytes.end - self.segment.bytes.start) as usize
    }

    fn cost(&self) -> f64 {
        0.25 + self.stored_bytes() as f64 / self.segment.rows.max(1) as f64
    }
}

impl Flat {
    fn stored(&self) -> &Stored {
        let ColumnOrigin::Stored(stored, _) = &self.0.column.origin else {
            unreachable!("only stored columns have arrays")
        };
        stored
    }

    fn width(&self) -> Option<usize> {
        match self.0.column.field.data_type() {
            DataType::Boolean | DataType::Null => Some(1),
            DataType::FixedSizeBinary(width) => Some(*width as usize),
            other => other.primitive_width(),
        }
    }
}

impl Leaf for Flat {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let stored = self.stored();
        self.0.with_array(rows, |array, rows| {
            // Two of a scan's fields may be the same stored column, so what is kept is not yet conformed.
            let decode = |encoded| Decoder::new().decode(encoded, stored.data_type());
            let decoded = if self.0.are_entries { decode(array.select(rows)?)? } else { array.read(rows, decode)? };
            conform(decoded, &self.0.column, stored)
        })
    }

    fn select_where(&self, filter: &Expr, rows: &Selection) -> Result<Option<Selection>> {
        let (stored, wanted) = (self.stored(), self.0.column.field.data_type());
        if !PackedStrings::can_test(filter) || Promotion::between(stored, wanted) != Some(Promotion::Relabel) {
            return Ok(None);
        }
        let found = self.0.with_array(rows, |array, rows| match compare::on_compressed(array, filter, rows)? {
            None if matches!(wanted, DataType::Utf8 | DataType::Binary) => {
                let strings = Decoder::new().binary(array.select(rows)?)?;
                let found = PackedStrings::of(&strings).test(filter, &Selection::all(0..strings.len()));
                Ok(Some(without_nulls(found, strings.nulls())))
            }
            found => Ok(found),
        })?;
        Ok(found.map(|found| rows.narrowed(&found)))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        if let Some(width) = self.width() {
            return Ok(width * rows.count());
        }
        self.0.with_array(rows, |array, rows| {
            Ok(array.weight()?.div_ceil(self.0.segment.rows).saturating_mul(rows.count()))
        })
    }

    fn cost(&self) -> f64 {
        self.0.cost() * if self.width().is_some() { 1.0 } else { 3.0 }
    }
}

impl Codes {
    /// In the width that the file has them in, and all within the dictionary.
    fn stored(&self, rows: &Selection) -> Result<ArrayRef> {
        self.0.with_array(rows, |array, rows| {
            array.read(rows, |encoded| {
                let codes = Decoder::new().decode(encoded, &types::primitive(self.0.dtype.as_ptype()))?;
                let any_width = codes.as_ref();
                let highest = downcast_integer_array!(
                    any_width => highest(any_width.values(), any_width.nulls()),
                    other => bail!(Corrupt, "a dictionary has codes of type {other}"),
                );
                let len = self.1.values.rows();
                ensure!(highest.is_none_or(|code| code < len), Corrupt, "a code lies outside its dictionary of {len}");
                Ok(codes)
            })
        })
    }
}

fn highest<T: ArrowNativeType + Ord>(codes: &[T], nulls: Option<&NullBuffer>) -> Option<usize> {
    match nulls {
        None if T::from_usize(0).is_some_and(|zero| codes.iter().fold(true, |all, code| all & (*code >= zero))) => {
            codes.iter().copied().reduce(Ord::max).map(T::as_usize)
        }
        None => Some(usize::MAX),
        Some(nulls) => nulls.valid_indices().map(|row| codes[row].as_usize()).max(),
    }
}

impl Leaf for Codes {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let stored = &*self.stored(rows)?;
        let codes: UInt32Array = downcast_integer_array!(
            stored => stored.unary::<_, UInt32Type>(|code| code.as_usize() as u32),
            _ => unreachable!("the codes were checked"),
        );
        let Some(nulls) = self.1.nulls()? else { return Ok(Arc::new(codes)) };
        let is_value = bits::to_bools(nulls.inner());
        let valid = without_nulls(look_up(codes.values(), &is_value), codes.nulls());
        Ok(Arc::new(UInt32Array::new(codes.values().clone(), Some(valid.into()))))
    }

    /// Only what is strict moves into a dictionary, so the truth of a null value is false.
    fn select_codes(&self, truths: &[bool], rows: &Selection) -> Result<Selection> {
        let found = test_cheaply(rows, |rows| {
            let codes = &*self.stored(rows)?;
            let found = downcast_integer_array!(
                codes => look_up(codes.values(), truths),
                _ => unreachable!("the codes were checked"),
            );
            Ok(without_nulls(found, codes.nulls()))
        });
        Ok(rows.narrowed(&found?))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        Ok(4 * rows.count())
    }

    fn cost(&self) -> f64 {
        self.0.cost()
    }
}

fn look_up<T: ArrowNativeType>(codes: &[T], truths: &[bool]) -> BooleanBuffer {
    if truths.len() <= u32::BITS as usize {
        // Shifts vectorize, and loads don't.
        let word = truths.iter().rev().fold(0, |word, truth| word << 1 | u32::from(*truth));
        return bits::collect(codes, |code| word.wrapping_shr(code.as_usize() as u32) & 1 == 1);
    }
    bits::collect(codes, |code| truths.get(code.as_usize()).is_some_and(|truth| *truth))
}

fn without_nulls(found: BooleanBuffer, nulls: Option<&NullBuffer>) -> BooleanBuffer {
    match nulls {
        Some(nulls) => &found & nulls.inner(),
        None => found,
    }
}

impl Presence {
    /// Whether the struct is never null, which a writer stores as a constant.
    pub fn is_constantly_true(&self) -> Result<bool> {
        let constant = self.0.with_array(&Selection::all(0..0), |array, _| Ok(array.encoded.as_constant()))?;
        Ok(constant.is_some_and(|constant| constant.as_bool().value() == Some(true)))
    }
}

impl Leaf for Presence {
    fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let decode = |encoded| Decoder::new().decode(encoded, &DataType::Boolean);
        let present = true_rows(self.0.with_array(rows, |array, rows| array.read(rows, decode))?.as_boolean());
        Ok(Arc::new(BooleanArray::new(present.clone(), Some(present.into()))))
    }

    fn weigh(&self, rows: &Selection, _: usize) -> Result<usize> {
        Ok(rows.count())
    }

    fn cost(&self) -> f64 {
        self.0.cost()
    }
}

impl Display for Flat {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Flat({})", self.0.column.name)
    }
}

impl Display for Codes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Codes({}, {} distinct)", self.0.column.name, self.1.values.rows())
    }
}

impl Display for Presence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Validity({})", self.0.column.name)
    }
}
