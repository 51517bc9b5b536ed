//! The `icesift` command: a thin shell over the `icesift` library.
//!
//! This is a library only so that the Python package can include the command. It is not public.

mod args;
mod catalog;
mod output;
mod scan;
mod source;
mod tasks;
mod values;

use std::error::Error;
use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};

use crate::args::{Command, ReportFormat};
use crate::output::{Sink, printable, report};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs the command, whose name comes first, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Command::parse_from(arguments)) else { return 0 };
    report("error", &error);
    1
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Scan { scan, output } => output.write(|sink| {
            let batches = scan.build()?.batches();
            sink.follow(batches.progress());
            Ok((batches.schema(), batches.map(|batch| Ok(batch?))))
        }),
        Command::Count { scan } => Sink::fill(None, |sink| {
            let scan = scan.builder()?;
            // The columns don't change the count, but a wrong one is still a mistake.
            scan.clone().build()?;
            // Without columns, a stream does no more than `Scan::count` does, and it tells its progress.
            let batches = scan.select([""; 0]).build()?.batches();
            sink.follow(batches.progress());
            let rows = batches.map(|batch| Ok(batch?.num_rows() as u64)).sum::<Result<u64>>()?;
            Ok(writeln!(sink, "{rows}")?)
        }),
        Command::Plan { scan, output } => output.write(|_| tasks::to_batches(scan.build()?.plan_files()?)),
        Command::Explain { scan, analyze, format, html } => Sink::fill(html.as_deref(), |sink| {
            let scan = scan.build()?;
            let explanation = if analyze { scan.analyze()? } else { scan.explain()? };
            let report = match format {
                _ if html.is_some() => explanation.to_html(),
                ReportFormat::Text => explanation.to_string(),
                ReportFormat::Json => explanation.to_json(),
            };
            Ok(writeln!(sink, "{report}")?)
        }),
        Command::Describe { table, format } => Sink::fill(None, |sink| {
            let description = table.open()?.describe()?;
            let report = match format {
                ReportFormat::Text => description.to_string(),
                ReportFormat::Json => description.to_json(),
            };
            Ok(writeln!(sink, "{report}")?)
        }),
        Command::Tables { namespace, catalog } => Sink::fill(None, |sink| {
            let names = catalog::table_names(&catalog.load()?, namespace.as_deref())?;
            Ok(names.iter().try_for_each(|name| writeln!(sink, "{}", printable(name)))?)
        }),
        Command::Completions { shell } => Sink::fill(None, |sink| {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "icesift", &mut script);
            Ok(sink.write_all(&script)?)
        }),
    }
}
