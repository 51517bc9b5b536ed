//! The `icesift` command: a thin shell over the `icesift` library.
//!
//! This is a library only so that the Python package can include the command. It is not public.

mod args;
mod output;
mod source;
mod tasks;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use crate::args::{Command, ReportFormat};
use crate::output::{Stdout, printable};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs the command, whose name comes first, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Command::parse_from(arguments)) else { return 0 };
    // There is nowhere left to report a failure to write this.
    let _ = write_lines(io::stderr(), &format!("error: {error}"));
    1
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Scan { scan, output } => {
            let scan = scan.build()?;
            output.write(scan.schema(), scan.batches().map(|batch| Ok(batch?)))
        }
        Command::Count { scan } => print(&scan.build()?.count()?.to_string()),
        Command::Plan { scan, output } => {
            let tasks = scan.build()?.plan_files()?;
            output.write(tasks::to_batch(&[])?.schema(), tasks.chunks(tasks::PER_BATCH).map(tasks::to_batch))
        }
        Command::Explain { scan, analyze, format } => {
            let scan = scan.build()?;
            let explanation = if analyze { scan.analyze()? } else { scan.explain()? };
            match format {
                ReportFormat::Text => print(&explanation.to_string()),
                ReportFormat::Json => print_json(&explanation.to_json()),
            }
        }
        Command::Describe { table, format } => {
            let description = table.open()?.describe()?;
            match format {
                ReportFormat::Text => print(&description.to_string()),
                ReportFormat::Json => print_json(&description.to_json()),
            }
        }
    }
}

fn print(text: &str) -> Result<()> {
    Ok(write_lines(Stdout, text)?)
}

fn print_json(json: &str) -> Result<()> {
    Ok(writeln!(Stdout, "{json}")?)
}

/// Reports and errors quote names and values from the table, which must not drive the terminal.
fn write_lines(mut out: impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
