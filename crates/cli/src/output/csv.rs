//! CSV and TSV that keep null apart from the empty string, as PostgreSQL's CSV does: null is nothing and empty is `""`.

use std::io::{self, Write};

use arrow::datatypes::Schema;

use super::{Batches, Cells};
use crate::Result;

/// A spreadsheet may run a cell that starts with one of these. In some languages it takes the wide forms too.
const FORMULA_STARTS: [char; 11] = ['=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠'];

pub fn write_header(out: &mut impl Write, schema: &Schema, delimiter: u8, escape_formulas: bool) -> io::Result<()> {
    for (position, field) in schema.fields().iter().enumerate() {
        write_field(out, delimiter, position, Some(field.name()), escape_formulas)?;
    }
    out.write_all(b"\n")
}

pub fn write_rows(out: &mut impl Write, batches: impl Batches, delimiter: u8, escape_formulas: bool) -> Result<()> {
    let mut buffer = String::new();
    for batch in batches {
        let batch = batch?;
        let columns = Cells::of_batch(&batch)?;
        for row in 0..batch.num_rows() {
            for (position, cells) in columns.iter().enumerate() {
                let text = cells.text(row, &mut buffer)?;
                let as_inert_text = escape_formulas && text.is_some_and(|text| cells.is_string(text));
                write_field(out, delimiter, position, text, as_inert_text)?;
            }
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}

fn write_field(
    out: &mut impl Write,
    delimiter: u8,
    position: usize,
    text: Option<&str>,
    as_inert_text: bool,
) -> io::Result<()> {
    if position > 0 {
        out.write_all(&[delimiter])?;
    }
    match text {
        None => Ok(()),
        // Always in quotes, since some spreadsheets also split cells at semicolons and tabs.
        Some(text) if as_inert_text => {
            let mark = if text.trim_start_matches(' ').starts_with(FORMULA_STARTS) { "'" } else { "" };
            write!(out, "\"{mark}{}\"", text.replace('"', "\"\""))
        }
        Some(text) if text.is_empty() || text.contains([delimiter.into(), '"', '\n', '\r']) => {
            write!(out, "\"{}\"", text.replace('"', "\"\""))
        }
        Some(text) => out.write_all(text.as_bytes()),
    }
}
