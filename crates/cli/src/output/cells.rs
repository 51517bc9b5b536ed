//! One spelling of each value, which the table, CSV and JSON formats share.
//!
//! Arrow's own text writers lose data: they write NaN as null and a UUID as bare hex, and refuse some maps.

use std::fmt::Write;

use arrow::array::{Array, AsArray, FixedSizeBinaryArray, ListLikeArray, RecordBatch};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field, Fields};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use uuid::Uuid;

use crate::Result;

/// The values of one column, ready to be spelled.
pub struct Cells<'a> {
    name: &'a str,
    nulls: Option<NullBuffer>,
    shape: Shape<'a>,
}

enum Shape<'a> {
    /// Integers, decimals and booleans, which JSON leaves unquoted.
    Bare(ArrayFormatter<'a>),
    Float(ArrayFormatter<'a>),
    /// Strings; dates and times, in ISO 8601; bytes, in hex.
    Quoted(ArrayFormatter<'a>),
    Uuid(&'a FixedSizeBinaryArray),
    List(&'a dyn ListLikeArray, Box<Cells<'a>>),
    Map(&'a [i32], Box<Cells<'a>>, Box<Cells<'a>>),
    Struct(Vec<Cells<'a>>),
}

impl<'a> Cells<'a> {
    pub fn of_batch(batch: &'a RecordBatch) -> Result<Vec<Self>> {
        Self::of_fields(batch.schema_ref().fields(), batch.columns())
    }

    fn of_fields(fields: &'a Fields, arrays: &'a [impl Array]) -> Result<Vec<Self>> {
        fields.iter().zip(arrays).map(|(field, array)| Self::new(field, array)).collect()
    }

    fn new(field: &'a Field, array: &'a dyn Array) -> Result<Self> {
        let formatter = || ArrayFormatter::try_new(array, &FormatOptions::new());
        let child = |field, array| Self::new(field, array).map(Box::new);
        let list =
            |element, lists: &'a dyn ListLikeArray| child(element, lists.values()).map(|it| Shape::List(lists, it));
        let shape = match array.data_type() {
            DataType::List(element) => list(element, array.as_list::<i32>())?,
            DataType::LargeList(element) => list(element, array.as_list::<i64>())?,
            DataType::FixedSizeList(element, _) => list(element, array.as_fixed_size_list())?,
            DataType::Map(..) => {
                let maps = array.as_map();
                let (key, value) = maps.entries_fields();
                Shape::Map(maps.offsets(), child(key, maps.keys())?, child(value, maps.values())?)
            }
            DataType::Struct(fields) => Shape::Struct(Self::of_fields(fields, array.as_struct().columns())?),
            DataType::FixedSizeBinary(16) if field.extension_type_name() == Some("arrow.uuid") => {
                Shape::Uuid(array.as_fixed_size_binary())
            }
            other if other.is_floating() => Shape::Float(formatter()?),
            other if other.is_numeric() || *other == DataType::Boolean => Shape::Bare(formatter()?),
            _ => Shape::Quoted(formatter()?),
        };
        Ok(Self { name: field.name(), nulls: array.logical_nulls(), shape })
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// A value as plain text, a nested one as JSON, or `None` for null.
    pub fn text<'b>(&self, row: usize, buffer: &'b mut String) -> Result<Option<&'b str>> {
        if self.is_null(row) {
            return Ok(None);
        }
        buffer.clear();
        self.push_text(row, buffer)?;
        Ok(Some(buffer))
    }

    /// Whether `text`, one of these values, is a string rather than a number, a boolean or a nested value.
    pub fn is_string(&self, text: &str) -> bool {
        match self.shape {
            Shape::Quoted(_) | Shape::Uuid(_) => true,
            // Neither JSON nor a spreadsheet has a number for NaN, inf or -inf.
            Shape::Float(_) => !text.ends_with(|last: char| last.is_ascii_digit()),
            _ => false,
        }
    }

    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    fn push_text(&self, row: usize, out: &mut String) -> Result<()> {
        match &self.shape {
            Shape::Bare(values) | Shape::Float(values) | Shape::Quoted(values) => {
                values.value(row).write(out).map_err(|error| format!("column {}: {error}", self.name).into())
            }
            Shape::Uuid(values) => Ok(write!(out, "{}", Uuid::from_slice(values.value(row))?)?),
            Shape::List(lists, element) => {
                push_joined(['[', ']'], lists.element_range(row), out, |index, out| element.push_json(index, out))
            }
            Shape::Map(offsets, key, value) => {
                push_joined(['{', '}'], offsets[row] as usize..offsets[row + 1] as usize, out, |index, out| {
                    value.push_member(key.text(index, &mut String::new())?.unwrap_or("null"), index, out)
                })
            }
            Shape::Struct(fields) => push_object(fields, row, out),
        }
    }

    fn push_json(&self, row: usize, out: &mut String) -> Result<()> {
        if self.is_null(row) {
            out.push_str("null");
            return Ok(());
        }
        let start = out.len();
        self.push_text(row, out)?;
        if self.is_string(&out[start..]) {
            out.replace_range(start.., &serde_json::to_string(&out[start..])?);
        }
        Ok(())
    }

    fn push_member(&self, name: &str, row: usize, out: &mut String) -> Result<()> {
        out.push_str(&serde_json::to_string(name)?);
        out.push(':');
        self.push_json(row, out)
    }
}

/// Appends one row of these columns as a JSON object.
pub fn push_object(columns: &[Cells], row: usize, out: &mut String) -> Result<()> {
    push_joined(['{', '}'], columns, out, |cells, out| cells.push_member(cells.name, row, out))
}

fn push_joined<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    push: impl Fn(T, &mut String) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(item, out)?;
    }
    out.push(close);
    Ok(())
}
