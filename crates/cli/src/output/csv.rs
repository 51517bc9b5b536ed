//! CSV that keeps null apart from the empty string, as PostgreSQL's does: null is nothing and empty is `""`.

use std::io::{self, Write};

use arrow::datatypes::Schema;

use super::{Batches, Cells};
use crate::Result;

pub fn write(out: &mut impl Write, schema: &Schema, batches: impl Batches) -> Result<()> {
    for (position, field) in schema.fields().iter().enumerate() {
        write_field(out, position, Some(field.name()))?;
    }
    out.write_all(b"\n")?;

    let mut buffer = String::new();
    for batch in batches {
        let batch = batch?;
        let columns = Cells::of_batch(&batch)?;
        for row in 0..batch.num_rows() {
            for (position, cells) in columns.iter().enumerate() {
                write_field(out, position, cells.text(row, &mut buffer)?)?;
            }
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}

fn write_field(out: &mut impl Write, position: usize, text: Option<&str>) -> io::Result<()> {
    if position > 0 {
        out.write_all(b",")?;
    }
    match text {
        None => Ok(()),
        Some(text) if text.is_empty() || text.contains([',', '"', '\n', '\r']) => {
            write!(out, "\"{}\"", text.replace('"', "\"\""))
        }
        Some(text) => out.write_all(text.as_bytes()),
    }
}
