//! Output that never ends. It is written a piece at a time, and each piece is flushed.

use arrow::datatypes::SchemaRef;

use super::format::Format;
use super::{Batches, Destination, OutputArgs, csv};
use crate::Result;

pub struct Continued {
    args: OutputArgs,
    format: Format,
    /// That of the last piece.
    schema: Option<SchemaRef>,
}

impl OutputArgs {
    pub fn continued(self) -> Result<Continued> {
        let format = self.format()?;
        if format.is_binary() || format == Format::Json {
            return Err("this format needs an end; give --format jsonl, csv, tsv, table or vertical".into());
        }
        Ok(Continued { args: self, format, schema: None })
    }
}

impl Continued {
    /// Writes nothing if there are no rows. CSV has a new header only when the columns change.
    pub fn write(&mut self, schema: SchemaRef, batches: impl Batches) -> Result<()> {
        let mut batches = batches.peekable();
        if batches.peek().is_none() {
            return Ok(());
        }
        let goes_on = self.schema.replace(schema.clone()).is_some_and(|last| last == schema);
        Destination::fill(None, |out| match self.format {
            Format::Csv | Format::Tsv if goes_on => {
                csv::write_rows(out, batches, self.format.delimiter(), self.args.escape_formulas)
            }
            format => self.args.write_whole(out, format, schema, batches),
        })
    }
}
