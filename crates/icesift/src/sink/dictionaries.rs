//! The rows, with each column of strings as a dictionary array, for an engine that works on the codes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, RecordBatch, UInt32Array};
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use icesift_error::Result;
use icesift_expr::Expr;

use super::interface::{Guidance, Sink};
use crate::columns::{Projection, batch_of};
use crate::source::Planned;

pub(crate) struct Dictionaries {
    columns: Expr,
    schema: SchemaRef,
}

impl Dictionaries {
    pub fn new(projection: &Projection) -> Self {
        let encoded = |field: &FieldRef| match field.data_type() {
            DataType::Utf8 => {
                let data_type = DataType::Dictionary(DataType::UInt32.into(), DataType::Utf8.into());
                Arc::new((**field).clone().with_data_type(data_type))
            }
            _ => field.clone(),
        };
        let schema = Schema::new(Vec::from_iter(projection.schema.fields().iter().map(encoded)));
        Self { columns: projection.expr.clone(), schema: schema.into() }
    }
}

impl Sink for Dictionaries {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn guidance(&self) -> Guidance {
        let is_encoded = |field: &FieldRef| matches!(field.data_type(), DataType::Dictionary(..));
        Guidance { dictionaries: self.schema.fields().iter().map(is_encoded).collect(), ..Guidance::default() }
    }

    fn consume(&self, rows: &ArrayRef, _: &Planned) -> Result<RecordBatch> {
        let columns = rows.as_struct().columns().iter().zip(self.schema.fields());
        let columns = columns.map(|(column, field)| match field.data_type() {
            DataType::Dictionary(..) => with_codes(column),
            _ => Ok(column.clone()),
        });
        batch_of(self.schema.clone(), &columns.collect::<Result<Vec<_>>>()?, rows.len())
    }
}

/// An engine converts the whole dictionary of each batch, so that must be no longer than the batch. Strings that have
/// none serve as their own, since looking for repeats would cost more than it saves.
fn with_codes(column: &ArrayRef) -> Result<ArrayRef> {
    let strings = match column.as_any_dictionary_opt() {
        Some(encoded) if encoded.values().len() <= column.len() => return Ok(column.clone()),
        _ => arrow::compute::cast(column, &DataType::Utf8)?,
    };
    let codes = UInt32Array::new((0..strings.len() as u32).collect(), strings.nulls().cloned());
    Ok(Arc::new(DictionaryArray::try_new(codes, strings)?))
}
