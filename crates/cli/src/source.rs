//! The flags that say where a table is, and how to reach it.

use clap::Args;
use icesift::{ErrorKind, FileSchema, OpenOptions, Table};

use crate::Result;
use crate::cache::CacheDirArgs;
use crate::catalog::{self, CatalogArgs};
use crate::output::{show_spans, warn};
use crate::values::Pair;

#[derive(Args)]
pub struct TableArgs {
    /// A table's folder or metadata file, by path or URL; or its name in a catalog; or plain files, globs or folders of them
    #[arg(required = true)]
    source: Vec<String>,
    #[command(flatten)]
    catalog: CatalogArgs,
    /// A setting of the object store, such as s3.endpoint=URL; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = Pair, help_heading = "Source")]
    storage_option: Vec<(String, String)>,
    /// Read the paths that the table records under OLD from under NEW; repeatable
    #[arg(long, value_name = "OLD=NEW", value_parser = Pair, help_heading = "Source")]
    relocate: Vec<(String, String)>,
    /// Let a table from a remote place read files on this machine
    #[arg(long, help_heading = "Source")]
    allow_local_files: bool,
    /// The columns of plain files: `union` for those of all files, `first` for the first file's, or a file to take them from
    #[arg(long, value_name = "FROM", conflicts_with_all = ["catalog", "catalog_property"], help_heading = "Source")]
    schema: Option<String>,
    /// Read the variants in plain files as variants, not as the structs that store them, so that paths such as v.a work
    #[arg(long, help_heading = "Source")]
    variants: bool,
    #[command(flatten)]
    pub cache: CacheDirArgs,
    /// Show on standard error how long each step takes: opening, planning, fetching and decoding
    #[arg(short, long)]
    verbose: bool,
}

impl TableArgs {
    /// Whether it names one metadata file, which no commit will change.
    pub fn is_one_version(&self) -> bool {
        !self.catalog.is_given() && self.source.iter().any(|source| source.contains(".metadata.json"))
    }

    pub fn open(self) -> Result<Table> {
        if self.verbose {
            show_spans();
        }
        let mut options =
            OpenOptions::new().plain_files(true).variants(self.variants).allow_local_files(self.allow_local_files);
        if let Some(folder) = self.cache.open()? {
            options = options.cache_dir(&folder);
        }
        for (name, value) in self.storage_option {
            options = options.storage_option(name, value);
        }
        for (old, new) in self.relocate {
            options = options.relocate(old, new);
        }
        if let Some(from) = &self.schema {
            options = options.clone().file_schema(match from.as_str() {
                "union" => FileSchema::Union,
                "first" => FileSchema::First,
                path => FileSchema::Given(options.open_files([path])?.schema()),
            });
        }
        let table = match (self.source.as_slice(), self.catalog.is_given()) {
            ([name], true) => self.catalog.load()?.load_table_with(catalog::identifier(name), &options)?,
            (_, true) => return Err("with a catalog, give the name of one table, such as db.events".into()),
            ([source], false) if self.schema.is_none() => match options.open(source) {
                Err(error) if error.kind() == ErrorKind::NotFound && source.contains('.') && !source.contains('/') => {
                    return Err(format!("{error}; for a table in a catalog, add --catalog NAME").into());
                }
                table => table?,
            },
            (files, false) => options.open_files(files)?,
        };
        table.warnings().iter().for_each(warn);
        Ok(table)
    }
}
