//! The `changes` subcommand.

use std::thread;
use std::time::Duration;

use clap::Args;
use icesift::{ScanBuilder, Table};

use crate::Result;
use crate::output::{OutputArgs, report};
use crate::scan::RowArgs;

#[derive(Args)]
pub struct ChangesArgs {
    /// Begin after this snapshot, or after the `latest`; by default, with the table's first commit
    #[arg(long, value_name = "ID", value_parser = parse_start, allow_negative_numbers = true, help_heading = "Commits")]
    since: Option<Start>,
    /// End with this snapshot; by default, with the current one
    #[arg(long, value_name = "ID", allow_negative_numbers = true, help_heading = "Commits")]
    until: Option<i64>,
    /// End with the head of this branch, or with this tag
    #[arg(long = "ref", value_name = "NAME", conflicts_with = "until", help_heading = "Commits")]
    reference: Option<String>,
    /// Keep running, and write each commit as it lands
    #[arg(long, conflicts_with_all = ["until", "limit", "output"], help_heading = "Commits")]
    follow: bool,
    /// With --follow, how long to wait before looking again
    #[arg(long, value_name = "SECONDS", value_parser = parse_interval, default_value = "2", requires = "follow")]
    #[arg(help_heading = "Commits")]
    interval: Duration,
    #[command(flatten)]
    rows: RowArgs,
}

#[derive(Clone, Copy)]
enum Start {
    Snapshot(i64),
    Latest,
}

impl ChangesArgs {
    pub fn run(self, output: OutputArgs) -> Result<()> {
        let Self { since, until, reference, follow, interval, rows } = self;
        if follow && rows.table.is_one_version() {
            return Err(
                "a metadata file never changes; to follow a table, give its folder, or its name in a catalog".into()
            );
        }
        let has_limit = rows.has_limit();
        let mut followed = follow.then(|| output.clone().continued()).transpose()?;
        let (mut table, narrow) = rows.open()?;
        let ending = |scan| {
            let scan = until.into_iter().fold(scan, ScanBuilder::snapshot_id);
            reference.iter().fold(scan, ScanBuilder::reference)
        };
        let mut since = match since {
            Some(Start::Latest) => ending(table.scan().select([""; 0])).build()?.snapshot_id(),
            Some(Start::Snapshot(id)) => Some(id),
            None => None,
        };
        let changes = |table: &Table, since| ending(narrow(table.changes(since))).build();

        let Some(followed) = &mut followed else {
            let (scan, mut is_whole) = (changes(&table, since)?, false);
            output.write(has_limit, |out, _| {
                let batches = scan.batches();
                out.follow(batches.progress());
                let at_end = std::iter::from_fn(|| {
                    is_whole = !has_limit;
                    None
                });
                Ok((scan.schema(), batches.map(|batch| Ok(batch?)).chain(at_end)))
            })?;
            report_end(scan.snapshot_id().filter(|_| is_whole));
            return Ok(());
        };
        let mut reported = None;
        loop {
            let scan = changes(&table, since)?;
            followed.write(scan.schema(), scan.batches().map(|batch| Ok(batch?)))?;
            since = scan.snapshot_id();
            report_end(since.filter(|end| reported.replace(*end) != Some(*end)));
            thread::sleep(interval);
            table = table.refresh()?;
        }
    }
}

/// Only once every row up to there has been written.
fn report_end(snapshot_id: Option<i64>) {
    snapshot_id.into_iter().for_each(|id| report("note", &format!("to go on from here, pass --since {id}")));
}

fn parse_start(text: &str) -> std::result::Result<Start, String> {
    match text {
        "latest" => Ok(Start::Latest),
        _ => text.parse().map(Start::Snapshot).map_err(|_| "give a snapshot's id, or `latest`".into()),
    }
}

fn parse_interval(text: &str) -> std::result::Result<Duration, String> {
    let interval = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    interval.filter(|interval| !interval.is_zero()).ok_or_else(|| "give a number of seconds above 0".into())
}
