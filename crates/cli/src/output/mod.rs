//! Writes a stream of batches in the format and to the place that the user chose.

mod binary;
mod cells;
mod continued;
mod csv;
mod destination;
mod file;
mod fit;
mod format;
mod indicator;
mod json;
mod preview;
mod signals;
mod stderr;
mod table;
mod text;
mod vertical;

use std::io::{BufWriter, IntoInnerError, Write};
use std::path::PathBuf;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;

pub use self::cells::Cells;
pub use self::destination::Destination;
use self::format::{Format, is_gzip};
use self::preview::Preview;
pub use self::stderr::{report, show_spans, warn};
pub use self::text::printable;
use crate::Result;

pub trait Batches: Iterator<Item = Result<RecordBatch>> {}

impl<T: Iterator<Item = Result<RecordBatch>>> Batches for T {}

#[derive(Args, Clone)]
pub struct OutputArgs {
    /// How to write the rows; by default, as the output file's extension says, or else as a table
    #[arg(short, long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file, which appears only once it is complete; a name that ends in .gz is compressed
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// On a terminal, show every row and whole values, rather than what fits the screen
    #[arg(short, long, help_heading = "Output")]
    all: bool,
    /// In CSV and TSV, put a ' before text that a spreadsheet would run as a formula
    #[arg(long, help_heading = "Output")]
    escape_formulas: bool,
}

impl OutputArgs {
    /// Calls `rows` once the output is known to be writable, and writes what it gives.
    ///
    /// `rows` is told how many rows are enough, if only a screenful will be shown. With `has_limit`, the user has said
    /// how many rows to show, so the height of the screen does not matter.
    pub fn write<B: Batches>(
        self,
        has_limit: bool,
        rows: impl FnOnce(&Destination, Option<u64>) -> Result<(SchemaRef, B)>,
    ) -> Result<()> {
        let format = self.format()?;
        Destination::fill(self.output.as_deref(), |out| {
            if (format.is_binary() || self.is_gzip()) && out.is_terminal() {
                return Err("this format is not for a terminal; name a file with -o, or use a pipe".into());
            }
            let is_for_people = matches!(format, Format::Table | Format::Vertical);
            if is_for_people && out.is_terminal() && self.output.is_none() && !self.all {
                let preview = Preview::of_terminal(has_limit);
                let (schema, batches) = rows(out, preview.rows_needed())?;
                return match format {
                    Format::Vertical => preview.write_vertical(out, &schema, batches),
                    _ => preview.write_table(out, &schema, batches),
                };
            }

            let (schema, batches) = rows(out, None)?;
            // Parquet compresses its own pages, and no reader takes a file that is compressed as a whole.
            if self.is_gzip() && format != Format::Parquet {
                let mut compressed = BufWriter::new(GzEncoder::new(out, Compression::default()));
                self.write_whole(&mut compressed, format, schema, batches)?;
                compressed.into_inner().map_err(IntoInnerError::into_error)?.finish()?;
                return Ok(());
            }
            self.write_whole(out, format, schema, batches)
        })
    }

    fn format(&self) -> Result<Format> {
        let format = match (self.format, &self.output) {
            (Some(format), _) => format,
            (None, Some(path)) => Format::of_file(path)?,
            (None, None) => Format::Table,
        };
        if self.escape_formulas && !matches!(format, Format::Csv | Format::Tsv) {
            return Err("--escape-formulas is for CSV and TSV; give --format csv or --format tsv".into());
        }
        Ok(format)
    }

    fn write_whole(
        &self,
        out: &mut (impl Write + Send),
        format: Format,
        schema: SchemaRef,
        batches: impl Batches,
    ) -> Result<()> {
        match format {
            Format::Table => table::write(out, &schema, batches),
            Format::Vertical => vertical::write(out, &schema, batches),
            Format::Csv | Format::Tsv => {
                csv::write_header(out, &schema, format.delimiter(), self.escape_formulas)?;
                csv::write_rows(out, batches, format.delimiter(), self.escape_formulas)
            }
            Format::Json => json::write_array(out, batches),
            Format::Jsonl => json::write_lines(out, batches),
            Format::Parquet => binary::write_parquet(out, schema, batches, self.is_gzip()),
            Format::Arrow => binary::write_arrow_file(out, &schema, batches),
            Format::ArrowStream => binary::write_arrow_stream(out, &schema, batches),
        }
    }

    fn is_gzip(&self) -> bool {
        self.output.as_deref().is_some_and(is_gzip)
    }
}
