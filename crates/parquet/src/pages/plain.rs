//! Decodes the selected values of plain-encoded pages, dictionary pages among them.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, FixedSizeBinaryArray, Float16Array, PrimitiveArray,
    StringArray, new_null_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::*;
use icesift_error::{Result, bail, error};
use icesift_expr::bits;
use icesift_format::relabel;
use icesift_layout::StringGather;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use super::PageValues;
use super::gather::{gather, spread_over};

/// An array of type `stored`, with a row for each value of the pieces and each null.
pub(crate) fn decode(
    column: &ColumnDescriptor,
    pieces: &[PageValues],
    nulls: Option<NullBuffer>,
    stored: &DataType,
) -> Result<ArrayRef> {
    let count = pieces.iter().map(|piece| piece.values.count()).sum();
    let page = Values { pieces, count, nulls };
    let (int, long) = (i32::from_le_bytes, i64::from_le_bytes);
    let array = match (column.physical_type(), stored) {
        _ if count == 0 || stored.is_null() => return Ok(new_null_array(stored, page.rows())),
        (Physical::BOOLEAN, _) => page.booleans()?,
        (Physical::INT32, DataType::Int8) => page.fixed::<Int8Type, 4>(|bytes| int(bytes) as i8)?,
        (Physical::INT32, DataType::UInt8) => page.fixed::<UInt8Type, 4>(|bytes| int(bytes) as u8)?,
        (Physical::INT32, DataType::Int16) => page.fixed::<Int16Type, 4>(|bytes| int(bytes) as i16)?,
        (Physical::INT32, DataType::UInt16) => page.fixed::<UInt16Type, 4>(|bytes| int(bytes) as u16)?,
        (Physical::INT32, DataType::Decimal128(..)) => page.fixed::<Decimal128Type, 4>(|bytes| int(bytes).into())?,
        (Physical::INT64, DataType::Decimal128(..)) => page.fixed::<Decimal128Type, 8>(|bytes| long(bytes).into())?,
        (Physical::INT32 | Physical::FLOAT, _) => page.fixed::<Int32Type, 4>(int)?,
        (Physical::INT64 | Physical::DOUBLE, _) => page.fixed::<Int64Type, 8>(long)?,
        (Physical::INT96, _) => Arc::new(page.fixed_bytes(12)?),
        (Physical::FIXED_LEN_BYTE_ARRAY, _) => from_bytes(Arc::new(page.fixed_bytes(column.type_length())?), stored)?,
        (Physical::BYTE_ARRAY, _) => {
            let mut values = ByteArrays::new(count, 0, stored)?;
            pieces.iter().try_for_each(|piece| values.add(piece))?;
            values.finish(page.nulls)?
        }
    };
    relabel(array, stored)
}

struct Values<'a> {
    pieces: &'a [PageValues],
    /// Those that aren't null.
    count: usize,
    nulls: Option<NullBuffer>,
}

impl Values<'_> {
    fn rows(&self) -> usize {
        self.nulls.as_ref().map_or(self.count, NullBuffer::len)
    }

    fn fixed<T: ArrowPrimitiveType, const WIDTH: usize>(
        self,
        convert: impl Fn([u8; WIDTH]) -> T::Native,
    ) -> Result<ArrayRef> {
        // A page may be the array as it stands. A small part of one must not keep the rest alive.
        if let ([piece], None) = (self.pieces, &self.nulls)
            && cfg!(target_endian = "little")
            && WIDTH == size_of::<T::Native>()
            && piece.values.is_all()
            && 2 * self.count >= piece.page.count
            && let page = &checked_bytes(piece, 8 * WIDTH)?[WIDTH * piece.values.window().start..][..WIDTH * self.count]
            && page.as_ptr().cast::<T::Native>().is_aligned()
        {
            let values = ScalarBuffer::new(piece.page.bytes.slice_ref(page).into(), 0, self.count);
            return Ok(Arc::new(PrimitiveArray::<T>::new(values, None)));
        }
        let mut values = Vec::with_capacity(self.count);
        for piece in self.pieces {
            let page = checked_bytes(piece, 8 * WIDTH)?.as_chunks().0;
            gather(&page[piece.values.window()], &piece.values, &convert, &mut values);
        }
        Ok(Arc::new(PrimitiveArray::<T>::new(spread_over(values, self.nulls.as_ref()).into(), self.nulls)))
    }

    fn booleans(self) -> Result<ArrayRef> {
        let mut values = BooleanBufferBuilder::new(self.count);
        for piece in self.pieces {
            checked_bytes(piece, 1)?;
            let window = piece.values.window();
            let page = BooleanBuffer::new(piece.page.bytes.clone().into(), window.start, window.len());
            values.append_buffer(&bits::pack(&page, piece.values.mask()));
        }
        let values = values.finish();
        let values = self.nulls.as_ref().map_or_else(|| values.clone(), |nulls| bits::spread(&values, nulls.inner()));
        Ok(Arc::new(BooleanArray::new(values, self.nulls)))
    }

    fn fixed_bytes(self, width: i32) -> Result<FixedSizeBinaryArray> {
        let (rows, size) = (self.rows(), width as usize);
        let pages = self.pieces.iter().map(|piece| checked_bytes(piece, 8 * size)).collect::<Result<Vec<_>>>()?;
        let mut values = self
            .pieces
            .iter()
            .zip(pages)
            .flat_map(|(piece, page)| piece.values.rows().map(move |index| &page[index * size..][..size]));
        let mut data = Vec::with_capacity(rows * size);
        for row in 0..rows {
            match self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| values.next()).flatten() {
                Some(value) => data.extend_from_slice(value),
                None => data.resize(data.len() + size, 0),
            }
        }
        Ok(FixedSizeBinaryArray::try_new_with_len(width, data.into(), self.nulls, rows)?)
    }
}

/// Takes byte arrays a page at a time, so that each page is copied and checked while it is in the processor's cache.
pub(crate) struct ByteArrays<'a> {
    gather: StringGather,
    stored: &'a DataType,
    is_ascii: bool,
}

impl<'a> ByteArrays<'a> {
    /// It grows if the values turn out to take more than `expected_bytes`.
    pub fn new(count: usize, expected_bytes: usize, stored: &'a DataType) -> Result<Self> {
        let gather = StringGather::new(count, expected_bytes.min(i32::MAX as usize))?;
        Ok(Self { gather, stored, is_ascii: *stored == DataType::Utf8 })
    }

    pub fn add(&mut self, PageValues { page, values }: &PageValues) -> Result<()> {
        let (strings, all, before) = (page.strings()?, values.window(), self.gather.bytes().len());
        if values.is_all() {
            self.gather
                .reserve((strings.starts[all.end] - strings.starts[all.start]) as usize - strings.gap * all.len())?;
            self.gather.extend::<64>(&strings, all);
        } else {
            self.gather.reserve(values.rows().map(|row| strings.get(row).len()).sum())?;
            self.gather.extend::<64>(&strings, values.rows());
        }
        self.is_ascii = self.is_ascii && self.gather.bytes()[before..].is_ascii();
        Ok(())
    }

    /// An array of the stored type.
    pub fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let bytes = self.gather.finish(nulls);
        if *self.stored != DataType::Utf8 {
            return from_bytes(Arc::new(bytes), self.stored);
        }
        if !self.is_ascii {
            let strings =
                StringArray::try_from_binary(bytes).map_err(|_| error!(Corrupt, "a string is not valid UTF-8"));
            return Ok(Arc::new(strings?));
        }
        let (offsets, data, nulls) = bytes.into_parts();
        #[allow(unsafe_code)]
        // SAFETY: the parts come from a valid array, and ASCII is valid UTF-8 wherever it is cut.
        Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, data, nulls) }))
    }
}

/// A page's values, once it is known that they are all there.
fn checked_bytes(piece: &PageValues, bits_per_value: usize) -> Result<&[u8]> {
    let needed = piece.page.count.saturating_mul(bits_per_value).div_ceil(8);
    piece.page.bytes.get(..needed).ok_or_else(|| error!(Corrupt, "a page ends before its values do"))
}

/// The types that are stored as bytes but aren't bytes.
fn from_bytes(array: ArrayRef, stored: &DataType) -> Result<ArrayRef> {
    let bytes = |row| {
        array.as_fixed_size_binary_opt().map_or_else(|| array.as_binary::<i32>().value(row), |fixed| fixed.value(row))
    };
    let (rows, nulls) = (0..array.len(), array.nulls().cloned());
    let too_long = || error!(Corrupt, "a decimal has more bytes than its type");
    Ok(match stored {
        DataType::Decimal128(..) => {
            let values = rows.map(|row| sign_extended(bytes(row)).map(i128::from_be_bytes).ok_or_else(too_long));
            Arc::new(PrimitiveArray::<Decimal128Type>::new(values.collect::<Result<_>>()?, nulls))
        }
        DataType::Decimal256(..) => {
            let values = rows.map(|row| sign_extended(bytes(row)).map(i256::from_be_bytes).ok_or_else(too_long));
            Arc::new(PrimitiveArray::<Decimal256Type>::new(values.collect::<Result<_>>()?, nulls))
        }
        DataType::Float16 => {
            let bits: ScalarBuffer<u16> = rows.map(|row| u16::from_le_bytes([bytes(row)[0], bytes(row)[1]])).collect();
            Arc::new(Float16Array::new(bits.into_inner().into(), nulls))
        }
        DataType::Binary | DataType::FixedSizeBinary(_) => array,
        other => bail!(Unsupported, "columns of type {other} are not supported"),
    })
}

/// A big-endian integer at a fixed width, if it fits.
pub(crate) fn sign_extended<const WIDTH: usize>(bytes: &[u8]) -> Option<[u8; WIDTH]> {
    let mut extended = [if bytes.first().is_some_and(|byte| *byte >= 0x80) { 0xff } else { 0 }; WIDTH];
    extended[WIDTH.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Some(extended)
}
