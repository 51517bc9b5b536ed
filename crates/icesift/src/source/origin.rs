//! What an open table is, before a scan has picked one state of it.

use std::sync::Arc;

use icesift_error::{Result, Warning, bail, ensure};
use icesift_table::Version;

use super::files::{FileSet, FileSource};
use super::iceberg::SnapshotSource;
use super::interface::Source;

#[derive(Clone)]
pub(crate) enum Origin {
    Iceberg(Arc<icesift_table::Table>),
    Files(Arc<FileSet>),
}

/// Which part of a table's history to read.
#[derive(Default, PartialEq)]
pub(crate) struct TimeTravel {
    pub version: Version,
    pub appended_since: Option<i64>,
    pub skips_overwrites: bool,
    /// For a scan of changes, the snapshot after which they begin, if not at the table's start.
    pub changes_since: Option<Option<i64>>,
}

impl Origin {
    pub fn source(&self, travel: TimeTravel) -> Result<Box<dyn Source>> {
        Ok(match self {
            Self::Iceberg(table) => {
                let source = SnapshotSource::new(table.clone(), &travel.version)?;
                Box::new(match (travel.appended_since, travel.changes_since) {
                    (Some(_), Some(_)) => bail!(InvalidArgument, "read either the appends or the changes, not both"),
                    (Some(since), None) => source.appended_since(since, travel.skips_overwrites)?,
                    (None, Some(since)) => source.changes_since(since)?,
                    (None, None) => source,
                })
            }
            Self::Files(files) => {
                let is_latest = travel == TimeTravel::default();
                ensure!(is_latest, InvalidArgument, "plain files have no snapshots, branches or tags");
                Box::new(FileSource::new(files.clone()))
            }
        })
    }

    pub fn warnings(&self) -> &[Warning] {
        match self {
            Self::Iceberg(table) => table.warnings(),
            Self::Files(files) => &files.warnings,
        }
    }
}
