//! The subcommands and their help.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use clap_complete::Shell;

use crate::aggregate::AggregateArgs;
use crate::cache::{CacheAction, CacheDirArgs};
use crate::catalog::CatalogArgs;
use crate::changes::ChangesArgs;
use crate::index::IndexArgs;
use crate::inspect::InspectArgs;
use crate::output::OutputArgs;
use crate::scan::ScanArgs;
use crate::source::TableArgs;

/// Read the rows of an Apache Iceberg table that match a filter.
#[derive(Parser)]
#[command(
    name = "icesift",
    version,
    after_help = r#"Examples:
  icesift describe examples/trips
  icesift scan examples/trips --where "day >= '2024-01-03' AND fare > 20" --select vendor,fare
  icesift explain examples/trips --where "fare > 30" --analyze"#
)]
pub enum Command {
    /// Write the rows that match
    #[command(after_help = r#"Examples:
  icesift scan examples/trips --where "route.origin = 'Airport'" --select id,fare --limit 5
  icesift scan examples/trips --where "id IN :ids" --param ids=1001 --param ids=4002 --format jsonl
  icesift scan examples/trips --order-by "fare DESC" --limit 3
  icesift scan examples/trips --sample 0.1 --shuffle --seed 7
  icesift scan examples/trips --limit 2 --format vertical
  icesift scan examples/trips --ref first-load -o first-load.parquet
  icesift scan examples/trips --select "vendor, fare" --escape-formulas -o fares.csv"#)]
    Scan {
        #[command(flatten)]
        scan: ScanArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// Count the rows that match
    #[command(after_help = r#"Examples:
  icesift count examples/trips --where "tip IS NULL"
  icesift count examples/trips --where "id IN :ids" --param-file ids=<(seq 1000 1010)"#)]
    Count {
        #[command(flatten)]
        scan: ScanArgs,
    },

    /// Count, sum or average the rows that match, or find their extremes, in all or for each group
    #[command(after_help = r#"Examples:
  icesift aggregate examples/trips --group-by day
  icesift aggregate examples/trips --where "fare > 5" --compute "count(*), max(fare) AS dearest" --group-by vendor"#)]
    Aggregate {
        #[command(flatten)]
        aggregates: AggregateArgs,
        #[command(flatten)]
        scan: ScanArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// Write the rows that each commit deleted and inserted
    #[command(after_help = r#"Examples:
  icesift changes examples/trips --where "fare > 30" --select id,fare
  icesift changes examples/trips --ref first-load -o first-load.csv"#)]
    Changes {
        #[command(flatten)]
        changes: ChangesArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// List the files that a scan would read, each with what is left of the filter
    #[command(after_help = r#"Examples:
  icesift plan examples/trips --where "day >= '2024-01-03' AND fare > 25" --format jsonl"#)]
    Plan {
        #[command(flatten)]
        scan: ScanArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// Show what a scan skips, and why
    #[command(after_help = r#"Examples:
  icesift explain examples/trips --where "day >= '2024-01-03' AND fare > 25"
  icesift explain examples/trips --where "vendor LIKE '%Cab'" --analyze --format json
  icesift explain examples/trips --where "fare > 5" --html report.html"#)]
    Explain {
        #[command(flatten)]
        scan: ScanArgs,
        #[command(flatten)]
        aggregates: AggregateArgs,
        /// Run the scan, and report what it read as well
        #[arg(long)]
        analyze: bool,
        /// How to write the report
        #[arg(short, long, value_enum, default_value_t)]
        format: ReportFormat,
        /// Write the report to this file instead, as a web page
        #[arg(long, value_name = "FILE", conflicts_with = "format")]
        html: Option<PathBuf>,
    },

    /// Show a table's schema, partitions and snapshots
    #[command(after_help = "Examples:
  icesift describe examples/trips --format json")]
    Describe {
        #[command(flatten)]
        table: TableArgs,
        /// How to write the report
        #[arg(short, long, value_enum, default_value_t)]
        format: ReportFormat,
    },

    /// List a table's snapshots, history, refs, manifests, files or partitions, as rows
    #[command(after_help = "Examples:
  icesift inspect snapshots examples/trips --format vertical
  icesift inspect partitions examples/trips
  icesift inspect files examples/trips -o files.parquet")]
    Inspect {
        #[command(flatten)]
        inspect: InspectArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// Index columns in the cache folder, so that = and IN read only the rows that may match
    #[command(after_help = r#"Examples:
  icesift index examples/trips --column id --cache-dir cache
  icesift scan examples/trips --where "id = 1007" --cache-dir cache"#)]
    Index {
        #[command(flatten)]
        index: IndexArgs,
    },

    /// Show or clear the cache folder
    #[command(after_help = "Examples:
  icesift cache --cache-dir cache
  icesift cache clear --cache-dir cache")]
    Cache {
        /// What to do
        #[arg(value_enum, default_value_t)]
        action: CacheAction,
        #[command(flatten)]
        folder: CacheDirArgs,
    },

    /// List a catalog's tables
    #[command(after_help = "Examples, for a catalog named prod:
  icesift tables --catalog prod db
  icesift scan --catalog prod db.events --limit 5")]
    Tables {
        /// List only this namespace, and those nested in it
        namespace: Option<String>,
        #[command(flatten)]
        catalog: CatalogArgs,
    },

    /// Write a script that makes a shell complete subcommands and flags
    #[command(after_help = "Examples:
  source <(icesift completions bash)
  icesift completions fish > icesift.fish")]
    Completions { shell: Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}
