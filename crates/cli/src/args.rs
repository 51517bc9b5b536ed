//! The subcommands and their help.

use clap::{Parser, ValueEnum};

use crate::output::OutputArgs;
use crate::source::{ScanArgs, TableArgs};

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
  icesift scan examples/trips --ref first-load -o first-load.parquet"#)]
    Scan {
        #[command(flatten)]
        scan: ScanArgs,
        #[command(flatten)]
        output: OutputArgs,
    },

    /// Count the rows that match
    #[command(after_help = r#"Examples:
  icesift count examples/trips --where "tip IS NULL""#)]
    Count {
        #[command(flatten)]
        scan: ScanArgs,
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
  icesift explain examples/trips --where "vendor LIKE '%Cab'" --analyze --format json"#)]
    Explain {
        #[command(flatten)]
        scan: ScanArgs,
        /// Run the scan, and report what it read as well
        #[arg(long)]
        analyze: bool,
        /// How to write the report
        #[arg(short, long, value_enum, default_value_t)]
        format: ReportFormat,
    },

    /// Show a table's schema, partitioning and snapshots
    #[command(after_help = "Examples:
  icesift describe examples/trips --format json")]
    Describe {
        #[command(flatten)]
        table: TableArgs,
        /// How to write the report
        #[arg(short, long, value_enum, default_value_t)]
        format: ReportFormat,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}
