//! The manifests of one snapshot, and the way through their entries.

use std::sync::Arc;

use foldhash::HashMap;
use icesift_error::{Context, Result, Warnings, error};
use icesift_expr::{Expr, Field};
use icesift_storage::Storage;

use crate::avro::{Container, SchemaCache};
use crate::manifest::{Entry, ManifestFile, for_each_entry};
use crate::{DeleteIndex, Manifest, ManifestContent, Partition, PartitionType, PlanOptions, Planner, Table, Version};

/// What `manifests`, `files` and `partitions` are made from. Any number of threads may decode its manifests at once.
///
/// Whichever the snapshot, columns and partition fields have the names and types of the current schema.
pub struct Inventory {
    pub(super) manifests: Vec<Manifest>,
    pub(super) columns: Arc<[Field]>,
    /// The partition fields of all the specs.
    pub(super) partition_fields: Arc<[Field]>,
    pub(super) partition_types: Vec<Arc<PartitionType>>,
    /// Of each snapshot, in milliseconds since 1970.
    pub(super) commit_times: HashMap<i64, i64>,
    storage: Storage,
    avro_schemas: SchemaCache,
    /// That of a scan of no rows. It refuses the manifests that any scan would.
    planner: Planner,
}

impl Inventory {
    /// Reads the snapshot's manifest list.
    pub fn new(table: Arc<Table>, storage: Storage, version: &Version, warnings: &Warnings) -> Result<Self> {
        let (snapshot, schema) = (table.resolve(version)?.0, table.resolve(&Version::Current)?.1);
        let manifests = snapshot.map(|snapshot| table.manifests(&storage, snapshot, warnings)).transpose()?;
        let options = PlanOptions { warnings: warnings.clone(), ..PlanOptions::default() };
        let specs = table.metadata().specs.iter();
        Ok(Self {
            manifests: manifests.unwrap_or_default(),
            columns: schema.fields.clone(),
            partition_fields: table.partition_column(schema).children,
            partition_types: specs.map(|spec| Arc::new(table.partition_type(spec, schema))).collect(),
            commit_times: table.metadata().snapshots.iter().map(|it| (it.id, it.timestamp_ms)).collect(),
            planner: Planner::new(table.clone(), storage.clone(), None, schema, Expr::constant(false), options)?,
            avro_schemas: SchemaCache::default(),
            storage,
        })
    }

    /// The manifests that may hold a live file, in the order of their list.
    pub fn live_manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests.iter().filter(|manifest| !manifest.is_empty())
    }

    /// See [`Planner::fetch`].
    pub fn fetch(&self, manifest: &Manifest, on_arrival: impl FnOnce() -> Result<()>) -> Result<ManifestFile> {
        self.planner.fetch(manifest, on_arrival)
    }

    pub(super) fn partition_type(&self, spec_id: i32) -> Result<&Arc<PartitionType>> {
        let found = self.partition_types.iter().find(|partition_type| partition_type.spec_id == spec_id);
        found.ok_or_else(|| error!(Corrupt, "the table has no partition spec {spec_id}"))
    }

    pub(super) fn describe(&self, manifest: &Manifest) -> String {
        format!("manifest {}", self.storage.describe(&manifest.path))
    }

    /// Visits the live entries of one manifest.
    pub(super) fn for_each_file(
        &self,
        manifest: &Manifest,
        file: &ManifestFile,
        mut visit: impl FnMut(&Entry<'_>, Partition) -> Result<()>,
    ) -> Result<()> {
        let place = || self.describe(manifest);
        let container = Container::open(file.avro(), &self.avro_schemas).context(place)?;
        let spec_id = manifest.spec_id.or(container.spec_id()).unwrap_or(0);
        let mut previous = None;
        let visit = |entry: &Entry<'_>| visit(entry, entry.partition(&mut previous)?);
        let found = for_each_entry(&container, manifest, self.partition_type(spec_id).context(place)?, visit);
        if found.context(place)?.live == manifest.live() {
            return Ok(());
        }
        // A manifest that was cut short is still valid Avro. The planner tells that from a writer's miscount.
        match manifest.content {
            ManifestContent::Data => {
                self.planner.decode_data_manifest(manifest, file, &DeleteIndex::default()).map(drop)
            }
            ManifestContent::Deletes => self.planner.decode_delete_manifest(manifest, file).map(drop),
        }
    }
}
