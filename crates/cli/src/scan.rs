//! The flags that say which rows and columns to read, and the scan that they stand for.

use std::time::SystemTime;

use bytesize::ByteSize;
use clap::Args;
use icesift::{Scan, ScanBuilder, Table};

use crate::Result;
use crate::output::warn;
use crate::params::ParamArgs;
use crate::source::TableArgs;
use crate::values;

#[derive(Args)]
pub struct ScanArgs {
    #[command(flatten)]
    rows: RowArgs,

    /// Read this snapshot
    #[arg(long, value_name = "ID", allow_negative_numbers = true, help_heading = "Time travel")]
    snapshot_id: Option<i64>,
    /// Read this branch or tag
    #[arg(long = "ref", value_name = "NAME", help_heading = "Time travel")]
    reference: Option<String>,
    /// Read the table as it was at this ISO date or time, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = icesift::parse_instant, help_heading = "Time travel")]
    as_of: Option<SystemTime>,
    /// Read only the rows that were appended after this snapshot
    #[arg(long, value_name = "ID", allow_negative_numbers = true, help_heading = "Time travel")]
    appended_since: Option<i64>,
    /// With --appended-since, pass over overwrites and deletes rather than refuse them
    #[arg(long, requires = "appended_since", help_heading = "Time travel")]
    skip_overwrites: bool,

    /// Keep about this fraction of the rows, such as 0.01, in runs of neighbours
    #[arg(long, value_name = "FRACTION", conflicts_with = "limit", help_heading = "Chance")]
    sample: Option<f64>,
    /// Give the rows in a random order
    #[arg(long, conflicts_with = "limit", help_heading = "Chance")]
    shuffle: bool,
    /// With another seed, --sample and --shuffle choose differently
    #[arg(long, value_name = "NUMBER", default_value_t = 0, help_heading = "Chance")]
    seed: u64,
}

/// What any scan of a table takes, whichever of its snapshots that reads.
#[derive(Args)]
pub struct RowArgs {
    /// Keep the rows for which this SQL condition is true; @FILE reads it from a file
    #[arg(short = 'w', long = "where", value_name = "FILTER", default_value = "true", allow_hyphen_values = true)]
    filter: String,
    /// The columns to keep, separated by commas: a name, a path such as a.b, _file, _pos, *, or "a + b AS c"
    #[arg(short, long, value_name = "COLUMNS", default_value = "*")]
    select: Vec<String>,
    #[command(flatten)]
    params: ParamArgs,
    /// Keep the first rows in this order, such as "ts DESC, id"
    #[arg(long, value_name = "KEYS", requires = "limit", allow_hyphen_values = true)]
    order_by: Vec<String>,
    /// Stop after this many rows
    #[arg(short = 'n', long, value_name = "ROWS")]
    limit: Option<u64>,
    /// Match column names in any case
    #[arg(long)]
    ignore_case: bool,

    /// How many threads to use; by default, one for each core
    #[arg(long, value_name = "COUNT", help_heading = "Tuning")]
    threads: Option<usize>,
    /// About the most to decode ahead of the output, such as 64MiB
    #[arg(long, value_name = "SIZE", help_heading = "Tuning")]
    memory_budget: Option<ByteSize>,
    /// How many partitions' residuals the planner remembers; 0 for none
    #[arg(long, value_name = "ENTRIES", help_heading = "Tuning")]
    residual_cache_size: Option<usize>,
    /// Give strings Arrow's view type
    #[arg(long, help_heading = "Tuning")]
    string_views: bool,

    #[command(flatten)]
    pub table: TableArgs,
}

impl ScanArgs {
    pub fn has_limit(&self) -> bool {
        self.rows.has_limit()
    }

    pub fn build(self) -> Result<Scan> {
        self.build_with(Ok)
    }

    /// For a reader that stops after so many rows.
    pub fn build_for(self, enough_rows: Option<u64>) -> Result<Scan> {
        // A limit would choose the rows before chance does.
        let limit = enough_rows.filter(|_| self.sample.is_none() && !self.shuffle);
        self.build_with(|scan| Ok(limit.into_iter().fold(scan, ScanBuilder::limit)))
    }

    /// `adjust` has the last word on the builder.
    pub fn build_with(self, adjust: impl FnOnce(ScanBuilder) -> Result<ScanBuilder>) -> Result<Scan> {
        let (table, narrow) = self.rows.open()?;
        let mut scan = narrow(table.scan());
        if let Some(id) = self.snapshot_id {
            scan = scan.snapshot_id(id);
        }
        if let Some(name) = &self.reference {
            scan = scan.reference(name);
        }
        if let Some(instant) = self.as_of {
            scan = scan.as_of(instant);
        }
        if let Some(id) = self.appended_since {
            scan = scan.appended_since(id).skip_overwrites(self.skip_overwrites);
        }
        let mut scan = adjust(scan)?.build()?;
        if let Some(fraction) = self.sample {
            scan = scan.sample(fraction, self.seed)?;
        }
        Ok(if self.shuffle { scan.shuffle(self.seed, None)? } else { scan })
    }
}

impl RowArgs {
    pub fn has_limit(&self) -> bool {
        self.limit.is_some()
    }

    /// The table, and what gives a scan of it these flags.
    pub fn open(self) -> Result<(Table, impl Fn(ScanBuilder) -> ScanBuilder)> {
        let (filter, params) = (values::filter(&self.filter)?, self.params.read()?);
        let table = self.table.open()?;
        let narrow = move |scan: ScanBuilder| {
            let mut scan = scan
                .filter(&filter)
                .select(self.select.iter().flat_map(|list| values::columns(list)))
                .order_by(self.order_by.iter().flat_map(|list| values::columns(list)))
                .case_sensitive(!self.ignore_case)
                .string_views(self.string_views)
                .on_warning(warn);
            for (name, value) in &params {
                scan = scan.param(name, value.clone());
            }
            if let Some(rows) = self.limit {
                scan = scan.limit(rows);
            }
            if let Some(count) = self.threads {
                scan = scan.threads(count);
            }
            if let Some(size) = self.memory_budget {
                scan = scan.memory_budget(size.as_u64().try_into().unwrap_or(usize::MAX));
            }
            if let Some(entries) = self.residual_cache_size {
                scan = scan.residual_cache_size(entries);
            }
            scan
        };
        Ok((table, narrow))
    }
}
