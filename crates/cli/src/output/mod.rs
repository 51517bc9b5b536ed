//! Writes a stream of batches in the format and to the place that the user chose.

mod binary;
mod cells;
mod csv;
mod file;
mod indicator;
mod jsonl;
mod sink;
mod stderr;
mod table;

use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use clap::{Args, ValueEnum};

pub use self::cells::Cells;
pub use self::sink::Sink;
pub use self::stderr::{report, show_spans, warn};
pub use self::table::printable;
use crate::Result;

pub trait Batches: Iterator<Item = Result<RecordBatch>> {}

impl<T: Iterator<Item = Result<RecordBatch>>> Batches for T {}

#[derive(Args)]
pub struct OutputArgs {
    /// How to write the rows; by default, as the output file's extension says, or else as a table
    #[arg(short, long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file, which appears only once it is complete
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// In CSV, put a ' before text that a spreadsheet would run as a formula
    #[arg(long, help_heading = "Output")]
    escape_formulas: bool,
}

impl OutputArgs {
    /// Calls `rows` once the output is known to be writable, and writes what it gives.
    pub fn write<B: Batches>(self, rows: impl FnOnce(&Sink) -> Result<(SchemaRef, B)>) -> Result<()> {
        let format = match (self.format, &self.output) {
            (Some(format), _) => format,
            (None, Some(path)) => Format::of_file(path)?,
            (None, None) => Format::Table,
        };
        if self.escape_formulas && format != Format::Csv {
            return Err("--escape-formulas is for CSV; give --format csv".into());
        }
        Sink::fill(self.output.as_deref(), |out| {
            if format.is_binary() && out.is_terminal() {
                return Err("this format is not for a terminal; name a file with -o, or use a pipe".into());
            }
            let (schema, batches) = rows(out)?;
            match format {
                Format::Table => table::write(out, &schema, batches),
                Format::Csv => csv::write(out, &schema, batches, self.escape_formulas),
                Format::Jsonl => jsonl::write(out, batches),
                Format::Parquet => binary::write_parquet(out, schema, batches),
                Format::Arrow => binary::write_arrow_file(out, &schema, batches),
                Format::ArrowStream => binary::write_arrow_stream(out, &schema, batches),
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Csv,
    Jsonl,
    Parquet,
    Arrow,
    ArrowStream,
}

impl Format {
    fn of_file(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("txt") => Self::Table,
            Some("csv") => Self::Csv,
            Some("jsonl" | "ndjson") => Self::Jsonl,
            Some("parquet") => Self::Parquet,
            Some("arrow" | "feather") => Self::Arrow,
            Some("arrows") => Self::ArrowStream,
            _ => {
                let remedy = "end it in .csv, .jsonl, .parquet, .arrow, .arrows or .txt, or give --format";
                return Err(format!("the name {} implies no format; {remedy}", path.display()).into());
            }
        })
    }

    fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::ArrowStream)
    }
}
