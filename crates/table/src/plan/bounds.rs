//! What a manifest's entries say about one column, laid out for the cache.
//!
//! A manifest list summarizes only partitions. With this, a filter on any column can rule a manifest out, and then
//! none of its entries is decoded.

use std::sync::Arc;

use icesift_cache::Cached;
use icesift_error::Result;
use icesift_expr::{Column, Expr, Facts, May, residual};
use icesift_format::Summary;

use crate::avro::Container;
use crate::manifest::{EntryContent, Found, ManifestFile, MetricColumns, Metrics, View, for_each_entry};
use crate::{Manifest, PartitionType};

struct ColumnBounds {
    /// One for each live entry.
    files: Vec<Summary>,
    all: Summary,
    found: Found,
}

/// Of the filter's columns, each with its id.
pub(super) struct ManifestBounds(Vec<(i32, Arc<ColumnBounds>)>);

/// Those of one file, or of all.
struct BoundsFacts<'a>(&'a ManifestBounds, Option<usize>);

impl ManifestBounds {
    /// For a manifest whose record counts are not doubted.
    pub fn of(
        columns: &[(Column, MetricColumns)],
        manifest: &Manifest,
        file: &ManifestFile,
        container: &Container<'_>,
        partition_type: &Arc<PartitionType>,
    ) -> Result<Self> {
        // A file's partition has the first say, and may keep a file whose metrics are wrong.
        let is_partitioned_by = |id| partition_type.columns.iter().any(|it| it.field.source_id == Some(id));
        let manifest = Manifest { view: View::Live, ..manifest.clone() };
        let bounds = columns.iter().filter(|(column, _)| !is_partitioned_by(column.id)).map(|(column, wanted)| {
            let read = || ColumnBounds::read(column, wanted, &manifest, container, partition_type);
            // The printed form covers all that decoding depends on. This key is never stored, so it may change.
            Ok((column.id, file.cache.and(&format!("{wanted:?}")).get_or_load(0, read)?))
        });
        bounds.collect::<Result<_>>().map(Self)
    }

    /// What the entries add up to, if the filter is false for each of them.
    pub fn if_ruled_out(&self, filter: &Expr) -> Option<Found> {
        let (_, any) = self.0.first()?;
        let is_false = |file| residual(filter, &BoundsFacts(self, file)).is_false();
        (is_false(None) || (0..any.files.len()).map(Some).all(is_false)).then_some(any.found)
    }
}

impl ColumnBounds {
    fn read(
        column: &Column,
        wanted: &MetricColumns,
        manifest: &Manifest,
        container: &Container<'_>,
        partition_type: &Arc<PartitionType>,
    ) -> Result<Self> {
        let (mut metrics, mut files) = (Metrics::new(wanted), Vec::new());
        let found = for_each_entry(container, manifest, partition_type, |entry| {
            // A delete file has no place here, and must be seen so that it is refused.
            let facts = metrics.read(entry)?.filter(|_| entry.content == EntryContent::Data);
            files.push(facts.as_ref().and_then(|facts| facts.may(column)).map_or(Summary::ANYTHING, Summary::of));
            Ok(())
        })?;
        files.shrink_to_fit();
        Ok(Self { all: files.iter().fold(Summary::NOTHING, |all, file| all.or(file)), files, found })
    }
}

impl Cached for ColumnBounds {
    fn bytes(&self) -> usize {
        self.files.iter().map(Summary::bytes).sum()
    }
}

impl Facts for BoundsFacts<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let Self(ManifestBounds(columns), file) = self;
        let (_, bounds) = columns.iter().find(|(id, _)| *id == column.id)?;
        Some(file.map_or(&bounds.all, |file| &bounds.files[file]).may())
    }
}
