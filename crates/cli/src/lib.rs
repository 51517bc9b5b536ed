//! The `icesift` command: a thin shell over the `icesift` library.
//!
//! This is a library only so that the Python package can include the command. It is not public.

mod aggregate;
mod args;
mod cache;
mod catalog;
mod changes;
mod index;
mod inspect;
mod output;
mod params;
mod scan;
mod source;
mod tasks;
mod text_file;
mod values;

use std::error::Error;
use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};

use crate::args::{Command, ReportFormat};
use crate::output::{Destination, printable, report};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs the command, whose name comes first, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Command::parse_from(arguments)) else { return 0 };
    report("error", &error);
    1
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Scan { scan, output } => output.write(scan.has_limit(), |out, enough_rows| {
            let batches = scan.build_for(enough_rows)?.batches();
            out.follow(batches.progress());
            Ok((batches.schema(), batches.map(|batch| Ok(batch?))))
        }),
        Command::Count { scan } => Destination::fill(None, |out| {
            // The columns don't change the count, but a wrong one is still a mistake.
            let scan = scan.build_with(|scan| Ok(scan.clone().build().map(|_| scan.select([""; 0]))?))?;
            // Without columns, a stream does no more than `Scan::count` does, and it tells its progress.
            let batches = scan.batches();
            out.follow(batches.progress());
            let rows = batches.map(|batch| Ok(batch?.num_rows() as u64)).sum::<Result<u64>>()?;
            Ok(writeln!(out, "{rows}")?)
        }),
        Command::Aggregate { aggregates, scan, output } => output.write(false, |_, _| {
            if scan.has_limit() && aggregates.has_keys() {
                report("warning", &"--limit and --order-by choose the rows that are grouped, and not the groups");
            }
            let groups = aggregates.of(&scan.build()?).collect()?;
            Ok((groups.schema(), std::iter::once(Ok(groups))))
        }),
        Command::Changes { changes, output } => changes.run(output),
        Command::Plan { scan, output } => output.write(false, |_, _| tasks::to_batches(scan.build()?.plan_files()?)),
        Command::Explain { scan, aggregates, analyze, format, html } => Destination::fill(html.as_deref(), |out| {
            let scan = scan.build()?;
            let explanation = match (aggregates.are_given(), analyze) {
                (true, true) => aggregates.of(&scan).analyze()?,
                (true, false) => aggregates.of(&scan).explain()?,
                (false, true) => scan.analyze()?,
                (false, false) => scan.explain()?,
            };
            let report = match format {
                _ if html.is_some() => explanation.to_html(),
                ReportFormat::Text => explanation.to_string(),
                ReportFormat::Json => explanation.to_json(),
            };
            Ok(writeln!(out, "{report}")?)
        }),
        Command::Describe { table, format } => Destination::fill(None, |out| {
            let description = table.open()?.describe()?;
            let report = match format {
                ReportFormat::Text => description.to_string(),
                ReportFormat::Json => description.to_json(),
            };
            Ok(writeln!(out, "{report}")?)
        }),
        Command::Inspect { inspect, output } => output.write(false, |_, _| inspect.rows()),
        Command::Index { index } => Destination::fill(None, |out| index.run(out)),
        Command::Cache { action, folder } => Destination::fill(None, |out| folder.run(action, out)),
        Command::Tables { namespace, catalog } => Destination::fill(None, |out| {
            let names = catalog::table_names(&catalog.load()?, namespace.as_deref())?;
            Ok(names.iter().try_for_each(|name| writeln!(out, "{}", printable(name)))?)
        }),
        Command::Completions { shell } => Destination::fill(None, |out| {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "icesift", &mut script);
            Ok(out.write_all(&script)?)
        }),
    }
}
