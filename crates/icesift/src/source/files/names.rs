//! What the name of a file or a folder says about it, on a disk and in a store alike.

use std::ffi::OsStr;
use std::path::Path;

use icesift_error::{Result, bail};

pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];
const PARQUET_EXTENSIONS: [&str; 3] = ["parquet", "parq", "pq"];
/// Some writers name the codec of a Parquet file's pages last, as in `part-0.parquet.snappy`.
const CODECS: [&str; 14] = [
    "br",
    "brotli",
    "gz",
    "gzip",
    "lz4",
    "lz4_raw",
    "lz4hc",
    "lz4raw",
    "lzo",
    "snappy",
    "sz",
    "uncompressed",
    "zst",
    "zstd",
];
/// A table of one of these formats keeps files that are no longer part of it, so its folder can't be read as it is.
const TABLE_MARKERS: [(&str, &str); 3] = [("metadata", "Iceberg"), ("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];

pub(super) fn check_not_a_table(folder: &str, has_folder: impl Fn(&str) -> bool) -> Result<()> {
    match TABLE_MARKERS.iter().find(|(marker, _)| has_folder(marker)) {
        Some((_, format)) => {
            bail!(InvalidArgument, "{folder} looks like a table of {format}, whose files may hold deleted rows")
        }
        None => Ok(()),
    }
}

/// Whether a folder with an entry of this name is an Iceberg table's, or that of its metadata.
pub(super) fn is_iceberg_metadata(name: &str) -> bool {
    name == "metadata" || name.to_ascii_lowercase().contains(".metadata.json")
}

/// Hive's files have no extension.
pub(super) fn is_data_file(path: &Path) -> bool {
    path.extension().is_none() || has_data_extension(path)
}

pub(super) fn has_data_extension(path: &Path) -> bool {
    let without_codec = if has_extension(path, &CODECS) { path.with_extension("") } else { path.into() };
    has_extension(&without_codec, &PARQUET_EXTENSIONS) || has_extension(path, &["vortex"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Writers keep their markers and unfinished files under such names.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) || name.ends_with("_$folder$")
}

pub(super) fn is_glob(source: &str) -> bool {
    source.contains(WILDCARDS)
}
