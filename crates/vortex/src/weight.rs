//! How large an array is once Arrow has it. Vortex's rows may share their bytes, and Arrow's can't.

use arrow::array::AsArray;
use arrow::datatypes::{DataType, UInt64Type};
use icesift_error::Result;
use vortex_array::ArrayRef as Encoded;
use vortex_array::arrays as vx;
use vortex_array::builtins::ArrayBuiltins;
use vortex_array::dtype::{DType, Nullability, PType};
use vortex_array::expr::stats::{Stat, StatsProviderExt};

use crate::corrupt;
use crate::to_arrow::{Decoder, has_own_bytes};

/// What a string is taken to grow by, where its writer didn't say. FSST can't do more.
const MAX_LIKELY_RATIO: usize = 8;
/// Of any value whose width is fixed.
const WIDEST_VALUE: usize = 16;

impl Decoder {
    /// Finds out without writing any value more than once.
    pub fn weight(&mut self, array: Encoded) -> Result<usize> {
        let array = self.storage(array)?;
        let own = array.len().saturating_mul(WIDEST_VALUE);
        let below = match array.dtype() {
            DType::Utf8(_) | DType::Binary(_) if has_own_bytes(&array) => {
                let recorded = array.statistics().get_as::<usize>(Stat::UncompressedSizeInBytes).into_inner();
                return Ok(recorded.unwrap_or(MAX_LIKELY_RATIO * array.nbytes() as usize));
            }
            DType::Utf8(_) | DType::Binary(_) => {
                self.execute::<vx::VarBinViewArray>(array)?.views().iter().map(|view| view.len() as usize).sum()
            }
            DType::List(..) => {
                let parts = self.execute::<vx::ListViewArray>(array)?.into_data_parts();
                let sizes =
                    parts.sizes.cast(DType::Primitive(PType::U64, Nullability::NonNullable)).map_err(corrupt)?;
                let sizes = self.decode(sizes, &DataType::UInt64)?;
                let count =
                    sizes.as_primitive::<UInt64Type>().values().iter().fold(0, |sum, size| size.saturating_add(sum));
                let distinct = parts.elements.len().max(1);
                self.weight(parts.elements)?.div_ceil(distinct).saturating_mul(count as usize)
            }
            DType::FixedSizeList(..) => {
                let parts = self.execute::<vx::FixedSizeListArray>(array)?.into_data_parts();
                self.weight(parts.elements)?
            }
            DType::Map(..) => {
                let parts = self.execute::<vx::MapArray>(array)?.into_data_parts();
                self.weight(parts.entries.into())?
            }
            DType::Struct(..) => {
                let mut fields = self.execute::<vx::StructArray>(array)?.into_data_parts().fields.into_iter();
                fields.try_fold(0, |sum, field| self.weight(field).map(|weight| weight.saturating_add(sum)))?
            }
            _ => 0,
        };
        Ok(own.saturating_add(below))
    }
}
