//! One scan's planning state, shared by the threads that decode its manifests.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use icesift_error::{Context, Result, Warnings, bail, ensure};
use icesift_expr::{Column, Expr, Facts, Scalar, residual};
use icesift_faults::counts::Counts;
use icesift_storage::Storage;

use super::audit::audit_manifest;
use super::bounds::ManifestBounds;
use super::cache::ResidualCache;
use super::doubts::PartitionDoubts;
use super::evaluator::Evaluator;
use super::pruner::Pruner;
use super::{FileTask, PlanCounters, PlanOptions, TermCounters};
use crate::avro::{Container, SchemaCache};
use crate::manifest::{Entry, ManifestFile, MetricColumns, View, for_each_entry};
use crate::sync::Lock;
use crate::{DeleteFile, DeleteIndex, Manifest, ManifestContent, Schema, Snapshot, Table};

/// Plans one scan. Any number of threads may work on different manifests at once.
///
/// The cache of residuals lives and dies with it.
pub struct Planner {
    table: Arc<Table>,
    storage: Storage,
    schema: Schema,
    filter: Expr,
    /// In the order of the table's specs. One is built when a manifest first needs it.
    evaluators: Vec<OnceLock<Evaluator>>,
    avro_schemas: SchemaCache,
    data_manifests: Vec<Manifest>,
    delete_manifests: Vec<Manifest>,
    /// For the total of bytes, which a manifest that is skipped leaves unknown.
    bytes_in_summary: u64,
    totals: Counts,
    warnings: Warnings,
    is_explained: bool,
    counters: Lock<PlanCounters>,
    /// The filter's columns, if manifests may be ruled out by cached bounds. Explaining counts each entry instead.
    bounded_columns: Vec<(Column, MetricColumns)>,
    pub(super) metric_columns: MetricColumns,
    pub(super) keeps_metrics: bool,
    pub(super) fact_columns: Vec<Column>,
    pub(super) cache: ResidualCache,
    pub(super) residuals: Lock<HashSet<Expr>>,
    /// Empty unless the plan is to be explained.
    pub(super) terms: Vec<ExplainedTerm>,
}

/// A top-level conjunct of the filter.
pub(super) struct ExplainedTerm {
    pub expr: Expr,
    pub columns: Vec<Column>,
}

impl Planner {
    /// Reads the snapshot's manifest list, and keeps the manifests whose summaries the filter does not rule out.
    ///
    /// The filter must be bound to `schema`.
    pub fn new(
        table: Arc<Table>,
        storage: Storage,
        snapshot: Option<&Snapshot>,
        schema: &Schema,
        filter: Expr,
        options: PlanOptions,
    ) -> Result<Self> {
        let ids: HashSet<_> = filter.columns().iter().chain(&options.fact_columns).map(|column| column.id).collect();
        let metric_columns = MetricColumns::new(ids, schema);
        let terms = if options.explain { filter.conjuncts() } else { &[] };
        let term = |term: &Expr| ExplainedTerm { expr: residual(term, &metric_columns), columns: term.columns() };
        let bounded = |column: Column| (column.clone(), MetricColumns::new([column.id], schema));
        let has_bounds = storage.caches().has_memory() && !options.explain;
        let bounded_columns = if has_bounds { filter.columns().into_iter().map(bounded).collect() } else { Vec::new() };
        let manifests = snapshot.map(|snapshot| table.manifests(&storage, snapshot, &options.warnings)).transpose()?;
        let planner = Self {
            evaluators: table.metadata().specs.iter().map(|_| OnceLock::new()).collect(),
            table,
            storage,
            schema: schema.clone(),
            filter: residual(&filter, &metric_columns),
            avro_schemas: SchemaCache::default(),
            data_manifests: Vec::new(),
            delete_manifests: Vec::new(),
            bytes_in_summary: snapshot.and_then(|snapshot| snapshot.total("total-files-size")).unwrap_or(0),
            totals: snapshot.map(|snapshot| snapshot.counts("total")).unwrap_or_default(),
            warnings: options.warnings,
            is_explained: options.explain,
            counters: Lock::new(PlanCounters {
                terms: vec![TermCounters::default(); terms.len()],
                ..Default::default()
            }),
            terms: terms.iter().map(term).collect(),
            bounded_columns,
            metric_columns,
            keeps_metrics: options.keeps_metrics,
            fact_columns: options.fact_columns,
            cache: ResidualCache::new(options.residual_cache_size),
            residuals: Lock::default(),
        };
        planner.with_manifests(manifests.unwrap_or_default())
    }

    /// Plans these manifests too, after the others.
    pub fn with_manifests(mut self, manifests: Vec<Manifest>) -> Result<Self> {
        for manifest in manifests {
            if self.needs(&manifest)? {
                match manifest.content {
                    ManifestContent::Data => self.data_manifests.push(manifest),
                    ManifestContent::Deletes => self.delete_manifests.push(manifest),
                }
            }
        }
        Ok(self)
    }

    /// Whether a manifest may matter. Each that is decoded must first have been asked about, as this counts it.
    pub fn needs(&self, manifest: &Manifest) -> Result<bool> {
        Ok(!manifest.is_empty() && self.keeps(manifest).context(|| self.describe(manifest))?)
    }

    /// The delete manifests that may matter.
    pub fn delete_manifests(&self) -> &[Manifest] {
        &self.delete_manifests
    }

    /// The data manifests that may matter, in plan order.
    pub fn data_manifests(&self) -> &[Manifest] {
        &self.data_manifests
    }

    /// The delete files of one manifest that may remove a matching row.
    pub fn decode_delete_manifest(&self, manifest: &Manifest, file: &ManifestFile) -> Result<Vec<DeleteFile>> {
        self.decode(manifest, file, |pruner, entry| pruner.delete_file(entry))
    }

    /// The data files of one manifest that may hold a matching row, in the manifest's order.
    pub fn decode_data_manifest(
        &self,
        manifest: &Manifest,
        file: &ManifestFile,
        deletes: &DeleteIndex,
    ) -> Result<Vec<FileTask>> {
        self.decode(manifest, file, |pruner, entry| pruner.task(entry, deletes))
    }

    /// The filter's residual in each of these partitions of one spec, by way of the cache.
    ///
    /// No scan calls this. It lets the benchmark time the cache without also timing the decoding of manifests.
    pub fn partition_residuals(&self, spec_id: i32, partitions: &[Vec<Scalar>]) -> Result<Vec<Expr>> {
        let evaluator = self.evaluator(spec_id)?;
        let width = evaluator.partition_type.columns.len();
        ensure!(
            partitions.iter().all(|values| values.len() == width),
            InvalidArgument,
            "spec {spec_id} has {width} fields"
        );
        let mut lookup = self.cache.lookup();
        let residuals = partitions.iter().map(|values| lookup.residual(evaluator, |at| values[at].value())).collect();
        *self.counters.lock() += &lookup.finish(PlanCounters::default());
        Ok(residuals)
    }

    pub fn counters(&self) -> PlanCounters {
        let mut counters = self.counters.lock().clone();
        counters.distinct_residuals = self.residuals.lock().len() as u64;
        if counters.manifests.kept < counters.manifests.total {
            counters.bytes.total = counters.bytes.total.max(self.bytes_in_summary);
        }
        counters
    }

    pub(super) fn evaluator(&self, spec_id: i32) -> Result<&Evaluator> {
        let mut specs = self.table.metadata().specs.iter().zip(&self.evaluators);
        let Some((spec, evaluator)) = specs.find(|(spec, _)| spec.id == spec_id) else {
            bail!(Corrupt, "the table has no partition spec {spec_id}");
        };
        let partition_type = || self.table.partition_type(spec, &self.schema);
        Ok(evaluator.get_or_init(|| Evaluator::new(partition_type(), self.filter.clone(), &self.fact_columns)))
    }

    /// What a manifest's summaries say about the filter's columns and the fact columns.
    pub fn summary_facts<'a>(&'a self, manifest: &'a Manifest) -> Result<impl Facts + 'a> {
        let evaluator = manifest.spec_id.map(|id| self.evaluator(id)).transpose()?;
        let doubts = self.partition_doubts(manifest);
        let evaluator = evaluator.filter(|evaluator| !doubts.apply_to_summaries(evaluator, &manifest.summaries));
        Ok(evaluator.map(|evaluator| evaluator.summary_facts(&manifest.summaries)).unwrap_or_default())
    }

    /// Tests a manifest's summaries, and counts it.
    fn keeps(&self, manifest: &Manifest) -> Result<bool> {
        let facts = self.summary_facts(manifest)?;
        let is_kept = !residual(&self.filter, &facts).is_false();
        let files = manifest.live().files.unwrap_or(0);
        let counters = &mut *self.counters.lock();
        if manifest.content == ManifestContent::Deletes {
            counters.delete_manifests.add(is_kept.into(), 1);
            counters.delete_files.add(0, files);
            return Ok(is_kept);
        }
        counters.manifests.add(is_kept.into(), 1);
        counters.files.add(0, files);
        counters.rows.add(0, manifest.live().rows.unwrap_or(0));
        if !is_kept {
            counters.files_cut_by_manifest = counters.files_cut_by_manifest.saturating_add(files);
            for (term, counters) in self.terms.iter().zip(&mut counters.terms) {
                counters.manifests_cut += u64::from(residual(&term.expr, &facts).is_false());
            }
        }
        Ok(is_kept)
    }

    fn partition_doubts(&self, manifest: &Manifest) -> PartitionDoubts {
        PartitionDoubts::of(manifest, self.table.metadata().specs.len())
    }

    fn describe(&self, manifest: &Manifest) -> String {
        format!("manifest {}", self.storage.describe(&manifest.path))
    }

    /// A manifest, for a caller that decodes it later. `on_arrival` is called when there is no more waiting to do.
    pub fn fetch(&self, manifest: &Manifest, on_arrival: impl FnOnce() -> Result<()>) -> Result<ManifestFile> {
        ManifestFile::fetch(manifest, &self.storage, &self.avro_schemas, on_arrival)
    }

    fn decode<T>(
        &self,
        manifest: &Manifest,
        file: &ManifestFile,
        keep: impl Fn(&mut Pruner<'_>, &Entry<'_>) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let place = || self.describe(manifest);
        let mut container = Container::open(file.avro(), &self.avro_schemas).context(place)?;
        container.decompression = self.is_explained.then(Cell::default);
        let evaluator = self.evaluator(manifest.spec_id.or(container.spec_id()).unwrap_or(0)).context(place)?;
        let audit = |found| audit_manifest(manifest, file.stored_len(), found, place, self.totals, &self.warnings);
        // The cached bounds are those of the live files.
        let has_bounds = manifest.content == ManifestContent::Data && !matches!(manifest.view, View::Before(_));
        if file.cache.is_on() && has_bounds && !manifest.are_record_counts_doubted {
            let bounds =
                ManifestBounds::of(&self.bounded_columns, manifest, file, &container, &evaluator.partition_type);
            if bounds.context(place)?.if_ruled_out(&self.filter).map(audit).transpose()? == Some(true) {
                return Ok(Vec::new());
            }
        }
        let mut pruner = Pruner::new(self, evaluator, self.partition_doubts(manifest));
        let mut kept = Vec::new();
        let visit = |entry: &Entry<'_>| keep(&mut pruner, entry).map(|file| kept.extend(file));
        let found = for_each_entry(&container, manifest, &evaluator.partition_type, visit).context(place)?;
        let counts_hold = audit(found)?;
        if !counts_hold && !manifest.are_record_counts_doubted {
            // The entries were pruned by counts that have now turned out to be wrong.
            return self.decode(&Manifest { are_record_counts_doubted: true, ..manifest.clone() }, file, keep);
        }

        // What the manifest list counted is in the totals already.
        let mut counters = pruner.finish();
        counters.decompression = container.decompression.unwrap_or_default().get();
        let (files, rows) = (manifest.live().files.unwrap_or(0), manifest.live().rows.unwrap_or(0));
        counters.files.total = counters.files.total.saturating_sub(files);
        counters.delete_files.total = counters.delete_files.total.saturating_sub(files);
        counters.rows.total = counters.rows.total.saturating_sub(rows);
        *self.counters.lock() += &counters;
        Ok(kept)
    }
}
