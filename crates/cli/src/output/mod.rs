//! Writes a stream of batches in the format and to the place that the user chose.

mod binary;
mod cells;
mod csv;
mod file;
mod jsonl;
mod stdout;
mod table;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use clap::{Args, ValueEnum};

pub use self::cells::Cells;
pub use self::stdout::Stdout;
pub use self::table::printable;
use crate::Result;

const BUFFER_BYTES: usize = 64 << 10;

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
}

impl OutputArgs {
    pub fn write(self, schema: SchemaRef, batches: impl Batches) -> Result<()> {
        if let Some(path) = &self.output {
            let format = self.format.map_or_else(|| Format::of_file(path), Ok)?;
            return file::replace(path, |file| format.write(file, schema, batches));
        }
        let format = self.format.unwrap_or(Format::Table);
        if format.is_binary() && io::stdout().is_terminal() {
            return Err("this format is not for a terminal; name a file with -o, or use a pipe".into());
        }
        format.write(Stdout, schema, batches)
    }
}

#[derive(Clone, Copy, ValueEnum)]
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

    fn write(self, out: impl Write + Send, schema: SchemaRef, batches: impl Batches) -> Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        match self {
            Self::Table => table::write(&mut out, &schema, batches),
            Self::Csv => csv::write(&mut out, &schema, batches),
            Self::Jsonl => jsonl::write(&mut out, batches),
            Self::Parquet => binary::write_parquet(&mut out, schema, batches),
            Self::Arrow => binary::write_arrow_file(&mut out, &schema, batches),
            Self::ArrowStream => binary::write_arrow_stream(&mut out, &schema, batches),
        }?;
        Ok(out.flush()?)
    }
}
