//! The formats that rows can be written in, and the names of files that imply them.

use std::path::Path;

use clap::ValueEnum;

use crate::Result;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Vertical,
    Csv,
    Tsv,
    Json,
    Jsonl,
    Parquet,
    Arrow,
    ArrowStream,
}

impl Format {
    pub fn of_file(path: &Path) -> Result<Self> {
        let uncompressed = if is_gzip(path) { &path.with_extension("") } else { path };
        Ok(match uncompressed.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("txt") => Self::Table,
            Some("csv") => Self::Csv,
            Some("tsv") => Self::Tsv,
            Some("json") => Self::Json,
            Some("jsonl" | "ndjson") => Self::Jsonl,
            Some("parquet") => Self::Parquet,
            Some("arrow" | "feather") => Self::Arrow,
            Some("arrows") => Self::ArrowStream,
            _ => {
                let extensions = ".csv, .tsv, .json, .jsonl, .parquet, .arrow, .arrows or .txt";
                let remedy = format!("end it in {extensions}, which .gz may follow, or give --format");
                return Err(format!("the name {} implies no format; {remedy}", path.display()).into());
            }
        })
    }

    pub fn delimiter(self) -> u8 {
        if self == Self::Tsv { b'\t' } else { b',' }
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::ArrowStream)
    }
}

pub fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}
