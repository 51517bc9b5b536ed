//! The flags that say what to read, and the table and scan that they stand for.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bytesize::ByteSize;
use clap::Args;
use icesift::{OpenOptions, Param, Result, Scan, Table};

#[derive(Args)]
pub struct TableArgs {
    /// A table's folder or metadata file; or Parquet files, globs or folders of them
    #[arg(required = true)]
    source: Vec<String>,
    /// Read the paths that the table records under OLD from under NEW; repeatable
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_pair)]
    relocate: Vec<(String, String)>,
}

impl TableArgs {
    pub fn open(self) -> Result<Table> {
        let [source] = self.source.as_slice() else { return Table::open_files(&self.source) };
        self.relocate
            .iter()
            .fold(OpenOptions::new().plain_files(true), |options, (old, new)| options.relocate(old, new))
            .open(source)
    }
}

#[derive(Args)]
pub struct ScanArgs {
    #[command(flatten)]
    table: TableArgs,
    /// Keep the rows for which this SQL condition is true
    #[arg(short = 'w', long = "where", value_name = "FILTER", default_value = "true", allow_hyphen_values = true)]
    filter: String,
    /// The columns to keep, separated by commas: a name, a path such as a.b, _file, _pos, or *
    #[arg(short, long, value_name = "COLUMNS", value_delimiter = ',', default_value = "*")]
    select: Vec<String>,
    /// The value of :NAME in the filter; repeat a name to make a list for IN
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    param: Vec<(String, String)>,
    /// Stop after this many rows
    #[arg(short = 'n', long, value_name = "ROWS")]
    limit: Option<u64>,
    /// Match column names in any case
    #[arg(long)]
    ignore_case: bool,

    /// Read this snapshot
    #[arg(long, value_name = "ID", allow_negative_numbers = true, help_heading = "Time travel")]
    snapshot_id: Option<i64>,
    /// Read this branch or tag
    #[arg(long = "ref", value_name = "NAME", help_heading = "Time travel")]
    reference: Option<String>,
    /// Read the table as it was at this ISO date or time, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = icesift::parse_instant, help_heading = "Time travel")]
    as_of: Option<SystemTime>,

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
}

impl ScanArgs {
    pub fn build(self) -> Result<Scan> {
        let table = self.table.open()?;
        let mut scan = table
            .scan()
            .filter(&self.filter)
            .select(&self.select)
            .case_sensitive(!self.ignore_case)
            .string_views(self.string_views);
        for (name, values) in group(self.param) {
            let value = if let [one] = values.as_slice() { Param::from(one.as_str()) } else { Param::from(values) };
            scan = scan.param(name, value);
        }
        if let Some(rows) = self.limit {
            scan = scan.limit(rows);
        }
        if let Some(id) = self.snapshot_id {
            scan = scan.snapshot_id(id);
        }
        if let Some(name) = &self.reference {
            scan = scan.reference(name);
        }
        if let Some(instant) = self.as_of {
            scan = scan.as_of(instant);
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
        scan.build()
    }
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("it has no `=`")
}

fn group(pairs: Vec<(String, String)>) -> BTreeMap<String, Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}
