//! Aligned columns for people. Rows are laid out a page at a time, so any number of them stream.

use std::io::{self, Write};

use arrow::datatypes::Schema;
use unicode_width::UnicodeWidthStr;

use super::{Batches, Cells};
use crate::Result;

const PAGE_BYTES: usize = 256 << 10;
/// A longer name or value is written whole, but does not widen its column.
const MAX_COLUMN_WIDTH: usize = 200;
const GAP: usize = 2;

pub fn write(out: &mut impl Write, schema: &Schema, batches: impl Batches) -> Result<()> {
    let mut page = Page::new(schema);
    let mut buffer = String::new();
    let mut rows = 0;
    for batch in batches {
        let batch = batch?;
        let columns = Cells::of_batch(&batch)?;
        for row in 0..batch.num_rows() {
            let texts = columns.iter().map(|cells| Ok(printable(cells.text(row, &mut buffer)?.unwrap_or("NULL"))));
            page.push(texts.collect::<Result<_>>()?);
            if page.bytes >= PAGE_BYTES {
                page.flush(out)?;
            }
        }
        rows += batch.num_rows();
    }
    page.flush(out)?;
    Ok(writeln!(out, "({rows} {})", if rows == 1 { "row" } else { "rows" })?)
}

/// The text with its control characters escaped, so that it stays on one line and can't drive a terminal.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

struct Page {
    /// Until it has been written.
    header: Option<Vec<String>>,
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
    bytes: usize,
}

struct Column {
    /// Never shrinks, so that later pages line up with earlier ones where they can.
    width: usize,
    is_numeric: bool,
}

impl Page {
    fn new(schema: &Schema) -> Self {
        let (header, columns) = (schema.fields().iter())
            .map(|field| {
                let name = printable(field.name());
                let width = name.width().min(MAX_COLUMN_WIDTH);
                let column = Column { width, is_numeric: field.data_type().is_numeric() };
                (name, column)
            })
            .unzip();
        Self { header: Some(header), columns, rows: Vec::new(), bytes: 0 }
    }

    fn push(&mut self, row: Vec<String>) {
        for (column, text) in self.columns.iter_mut().zip(&row) {
            column.width = column.width.max(text.width().min(MAX_COLUMN_WIDTH));
            self.bytes += text.len() + GAP;
        }
        self.rows.push(row);
    }

    fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some(header) = self.header.take() {
            let rule: Vec<_> = self.columns.iter().map(|column| "-".repeat(column.width)).collect();
            write_row(out, &self.columns, &header)?;
            write_row(out, &self.columns, &rule)?;
        }
        self.bytes = 0;
        self.rows.drain(..).try_for_each(|row| write_row(out, &self.columns, &row))
    }
}

fn write_row(out: &mut impl Write, columns: &[Column], row: &[String]) -> io::Result<()> {
    // Spaces are owed until there is more text, so that no line ends in padding.
    let mut owed = 0;
    for (column, text) in columns.iter().zip(row) {
        let padding = column.width.saturating_sub(text.width());
        let (before, after) = if column.is_numeric { (owed + padding, 0) } else { (owed, padding) };
        write!(out, "{:before$}{text}", "")?;
        owed = after + GAP;
    }
    writeln!(out)
}
