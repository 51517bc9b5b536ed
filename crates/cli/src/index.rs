//! The `index` subcommand.

use std::io::Write;

use bytesize::ByteSize;
use clap::Args;

use crate::output::{Destination, printable, warn};
use crate::source::TableArgs;
use crate::{Result, values};

#[derive(Args)]
pub struct IndexArgs {
    /// The columns to index, separated by commas: a name, or a path such as a.b
    #[arg(short = 'k', long, value_name = "COLUMNS", required = true)]
    column: Vec<String>,
    /// Index only the files that may have rows for which this SQL condition is true; @FILE reads it from a file
    #[arg(short = 'w', long = "where", value_name = "FILTER", default_value = "true", allow_hyphen_values = true)]
    filter: String,
    /// How many threads to use; by default, one for each core
    #[arg(long, value_name = "COUNT", help_heading = "Tuning")]
    threads: Option<usize>,
    #[command(flatten)]
    table: TableArgs,
}

impl IndexArgs {
    pub fn run(self, out: &mut Destination) -> Result<()> {
        self.table.cache.open_required()?;
        let scan = self.table.open()?.scan().filter(values::filter(&self.filter)?).select([""; 0]).on_warning(warn);
        let scan = self.threads.into_iter().fold(scan, |scan, count| scan.threads(count)).build()?;
        let build = |column: String| {
            let index = scan.build_index(&column, |progress| out.follow(progress.clone()))?;
            let (files, added, rows, size) = (index.files, index.files_added, index.rows, ByteSize(index.bytes));
            Ok(format!(
                "{}: added {added} of {files} files with {rows} rows; the index takes {size}",
                printable(&column)
            ))
        };
        // Output ends the progress bar, so it waits for the last column.
        let lines =
            self.column.iter().flat_map(|list| values::names(list, ',')).map(build).collect::<Result<Vec<_>>>()?;
        Ok(writeln!(out, "{}", lines.join("\n"))?)
    }
}
