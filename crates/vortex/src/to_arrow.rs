//! Decodes a Vortex array, and hands its buffers to Arrow without copying them. Arrow checks what it is given.

use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, AsArray, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, StringArray, StructArray,
    make_array,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Date32Type, FieldRef, Int64Type};
use arrow::temporal_conversions::MILLISECONDS_IN_DAY;
use icesift_error::{Error, Result, ensure, error};
use vortex_array::arrays::extension::ExtensionArrayExt;
use vortex_array::arrays::listview::list_from_list_view;
use vortex_array::arrays::varbin::VarBinArraySlotsExt;
use vortex_array::arrays::{self as vx, bool::BoolArrayExt};
use vortex_array::builders::VarBinBuilder;
use vortex_array::builtins::ArrayBuiltins;
use vortex_array::dtype::{DType, DecimalType, Nullability, PType};
use vortex_array::validity::Validity;
use vortex_array::{ArrayRef as Encoded, Executable, ExecutionCtx, VortexSessionExecute};
use vortex_buffer::{BitBuffer, ByteBuffer};
use vortex_mask::Mask;

use crate::corrupt;
use crate::session::SESSION;
use crate::types::is_in_milliseconds;

pub(crate) struct Decoder(ExecutionCtx);

impl Decoder {
    pub fn new() -> Self {
        Self(SESSION.create_execution_ctx())
    }

    /// `to` is what [`crate::types`] makes of the array's type.
    pub fn decode(&mut self, array: Encoded, to: &DataType) -> Result<ArrayRef> {
        let (array, data) = (self.storage(array)?, ArrayData::builder(to.clone()));
        let (len, data) = (array.len(), data.len(array.len()));
        let data = match to {
            DataType::Null => return Ok(Arc::new(NullArray::new(len))),
            DataType::Boolean => {
                let array: vx::BoolArray = self.execute(array)?;
                let nulls = self.nulls(array.as_ref())?;
                return Ok(Arc::new(BooleanArray::new(bits(array.to_bit_buffer()), nulls)));
            }
            DataType::Binary => return Ok(Arc::new(self.binary(array)?)),
            DataType::Utf8 => return Ok(Arc::new(StringArray::try_from_binary(self.binary(array)?).map_err(invalid)?)),
            DataType::List(element) => return Ok(Arc::new(self.list(array, element)?)),
            DataType::Map(entry, sorted) => {
                let entries = self.execute::<vx::MapArray>(array)?.into_data_parts().entries;
                let (entry, offsets, pairs, nulls) = self.list(entries.into(), entry)?.into_parts();
                let map = MapArray::try_new(entry, offsets, pairs.as_struct().clone(), nulls, *sorted);
                return Ok(Arc::new(map.map_err(invalid)?));
            }
            DataType::Struct(fields) => {
                let parts = self.execute::<vx::StructArray>(array)?.into_data_parts();
                let members = parts.fields.into_iter().zip(fields);
                let members = members.map(|(member, field)| self.decode(member, field.data_type()));
                let members = members.collect::<Result<_>>()?;
                let nulls = self.nulls_of(parts.validity, len)?;
                let array = StructArray::try_new_with_length(fields.clone(), members, nulls, len);
                return Ok(Arc::new(array.map_err(invalid)?));
            }
            DataType::FixedSizeBinary(_) => {
                let parts = self.execute::<vx::FixedSizeListArray>(array)?.into_data_parts();
                data.add_buffer(self.primitives(parts.elements)?.0).nulls(self.nulls_of(parts.validity, len)?)
            }
            DataType::Decimal128(..) | DataType::Decimal256(..) => {
                let array: vx::DecimalArray = self.execute(array)?;
                data.add_buffer(decimals(&array, to)?).nulls(self.nulls(array.as_ref())?)
            }
            DataType::Date32 if is_in_milliseconds(array.dtype()) => {
                let instants = self.decode(array, &DataType::Int64)?;
                let day =
                    |millis: i64| millis.div_euclid(MILLISECONDS_IN_DAY).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
                return Ok(Arc::new(instants.as_primitive::<Int64Type>().unary::<_, Date32Type>(day)));
            }
            _ => {
                let (values, nulls) = self.primitives(array)?;
                data.add_buffer(values).nulls(nulls)
            }
        };
        Ok(make_array(data.align_buffers(true).build().map_err(invalid)?))
    }

    /// The array behind an extension type.
    pub fn storage(&mut self, mut array: Encoded) -> Result<Encoded> {
        while array.dtype().is_extension() {
            array = self.execute::<vx::ExtensionArray>(array)?.storage_array().clone();
        }
        Ok(array)
    }

    /// Strings too, unchecked.
    pub fn binary(&mut self, array: Encoded) -> Result<BinaryArray> {
        // Encodings decode straight into a builder, and so skip the views that are Vortex's usual form.
        let array = self.storage(array)?.execute_until::<Appendable>(&mut self.0).map_err(corrupt)?;
        let mut builder =
            VarBinBuilder::<i32>::with_capacity_in(array.dtype().clone(), array.len(), self.0.allocator());
        array.append_to_builder(&mut builder, &mut self.0).map_err(corrupt)?;
        let array = builder.finish_into_varbin();
        let data = ArrayData::builder(DataType::Binary).len(array.len()).nulls(self.nulls(array.as_ref())?);
        let data =
            data.add_buffer(self.primitives(array.offsets().clone())?.0).add_buffer(buffer(array.bytes().clone()));
        Ok(data.build().map_err(invalid)?.into())
    }

    fn list(&mut self, array: Encoded, element: &FieldRef) -> Result<ListArray> {
        let len = array.len();
        if let DType::FixedSizeList(_, size, _) = *array.dtype() {
            let parts = self.execute::<vx::FixedSizeListArray>(array)?.into_data_parts();
            ensure!(parts.elements.len() <= i32::MAX as usize, LimitExceeded, "one batch of lists is too long");
            let (offsets, nulls) =
                (OffsetBuffer::from_repeated_length(size as usize, len), self.nulls_of(parts.validity, len)?);
            let elements = self.decode(parts.elements, element.data_type())?;
            return ListArray::try_new(element.clone(), offsets, elements, nulls).map_err(invalid);
        }
        let parts = list_from_list_view(self.execute(array)?, &mut self.0).map_err(corrupt)?.into_data_parts();
        let offsets = parts.offsets.cast(DType::Primitive(PType::I32, Nullability::NonNullable)).map_err(corrupt)?;
        let data = ArrayData::builder(DataType::List(element.clone()))
            .len(len)
            .nulls(self.nulls_of(parts.validity, len)?)
            .add_buffer(self.primitives(offsets)?.0)
            .add_child_data(self.decode(parts.elements, element.data_type())?.to_data());
        Ok(data.build().map_err(invalid)?.into())
    }

    fn primitives(&mut self, array: Encoded) -> Result<(Buffer, Option<NullBuffer>)> {
        let array: vx::PrimitiveArray = self.execute(array)?;
        Ok((buffer(array.buffer_handle().to_host_sync()), self.nulls(array.as_ref())?))
    }

    fn nulls(&mut self, array: &Encoded) -> Result<Option<NullBuffer>> {
        self.nulls_of(array.validity().map_err(corrupt)?, array.len())
    }

    fn nulls_of(&mut self, validity: Validity, len: usize) -> Result<Option<NullBuffer>> {
        let valid = validity.execute_mask(len, &mut self.0).map_err(corrupt)?;
        Ok((!valid.all_true()).then(|| bits(valid.into_bit_buffer()).into()))
    }

    pub fn execute<T: Executable>(&mut self, array: Encoded) -> Result<T> {
        array.execute(&mut self.0).map_err(corrupt)
    }
}

/// An array of strings whose pending slices and filters have been applied.
struct Appendable;

impl vortex_array::matcher::Matcher for Appendable {
    type Match<'a> = ();

    fn try_match(array: &Encoded) -> Option<()> {
        (has_own_bytes(array) || array.is::<vx::Constant>()).then_some(())
    }
}

/// Whether each of these strings is stored, rather than some referring to others.
pub(crate) fn has_own_bytes(strings: &Encoded) -> bool {
    strings.is::<vortex_fsst::FSST>() || strings.is::<vortex_onpair::OnPair>() || strings.is::<vx::VarBin>()
}

/// Vortex keeps a decimal in the narrowest integers that hold its values.
fn decimals(array: &vx::DecimalArray, to: &DataType) -> Result<Buffer> {
    fn widen<T: Copy + Into<i128>>(values: &[T]) -> Vec<i128> {
        values.iter().map(|value| (*value).into()).collect()
    }
    let is_wide = matches!(to, DataType::Decimal256(..));
    let values = match array.values_type() {
        DecimalType::I8 => widen(&array.buffer::<i8>()),
        DecimalType::I16 => widen(&array.buffer::<i16>()),
        DecimalType::I32 => widen(&array.buffer::<i32>()),
        DecimalType::I64 => widen(&array.buffer::<i64>()),
        DecimalType::I128 => widen(&array.buffer::<i128>()),
        DecimalType::I256 if is_wide => return Ok(buffer(array.buffer_handle().to_host_sync())),
        // The precision says that the upper halves are only signs.
        DecimalType::I256 => {
            array.buffer::<vortex_array::dtype::i256>().iter().map(|value| value.to_parts().0 as i128).collect()
        }
    };
    Ok(if is_wide {
        values.into_iter().map(arrow::datatypes::i256::from_i128).collect::<Vec<_>>().into()
    } else {
        values.into()
    })
}

fn buffer(bytes: ByteBuffer) -> Buffer {
    bytes.into_bytes().into()
}

fn bits(bits: BitBuffer) -> BooleanBuffer {
    let (offset, len, bytes) = bits.into_inner();
    BooleanBuffer::new(buffer(bytes), offset, len)
}

/// The other way: a selection's bits, for Vortex to filter by.
pub(crate) fn mask(bits: &BooleanBuffer) -> Mask {
    Mask::from_buffer(BitBuffer::new(ByteBuffer::copy_from(bits.sliced().as_slice()), bits.len()))
}

fn invalid(cause: arrow::error::ArrowError) -> Error {
    error!(Corrupt, "{cause}")
}
