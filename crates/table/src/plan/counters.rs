//! What planning kept, cut and remembered.

use std::ops::AddAssign;
use std::time::Duration;

/// How much of something is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Funnel {
    pub kept: u64,
    pub total: u64,
}

/// Counts for the manifests that have been planned so far, out of totals for the whole snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlanCounters {
    /// Data manifests that have live files.
    pub manifests: Funnel,
    pub delete_manifests: Funnel,
    pub files: Funnel,
    /// Before deletes.
    pub rows: Funnel,
    /// Manifest lists don't count bytes. The total is that of the snapshot's summary, which includes delete files,
    /// if a data manifest was skipped, and else that of the data manifests that were read.
    pub bytes: Funnel,
    pub delete_files: Funnel,
    /// Files in manifests that were never opened.
    pub files_cut_by_manifest: u64,
    pub files_cut_by_partition: u64,
    pub files_cut_by_metrics: u64,
    pub cache: CacheCounters,
    /// Partitions for which the filter was walked. A miss needs no walk if its values decide the same leaves as others did.
    pub residuals_built: u64,
    /// Among the tasks.
    pub distinct_residuals: u64,
    /// One for each of the filter's conjuncts, in their order, if the plan is to be explained.
    pub terms: Vec<TermCounters>,
    /// The time that the manifests took to decompress, if the plan is to be explained.
    pub decompression: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheCounters {
    pub hits: u64,
    /// With the cache off, every lookup is a miss.
    pub misses: u64,
    pub evictions: u64,
    pub peak_size: u64,
}

/// What one conjunct rules out by itself. Several may rule out the same thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TermCounters {
    pub manifests_cut: u64,
    pub files_cut_by_partition: u64,
    pub files_cut_by_metrics: u64,
    /// Kept files in which the conjunct is known to hold for every value but null and NaN.
    pub files_matched: u64,
    /// The other kept files, if they have bounds for all of the conjunct's columns.
    pub files_with_bounds: u64,
}

impl Funnel {
    /// Counts come from files, and so can be anything.
    pub(super) fn add(&mut self, kept: u64, total: u64) {
        *self = Self { kept: self.kept.saturating_add(kept), total: self.total.saturating_add(total) };
    }
}

/// Adds what one manifest contributed.
impl AddAssign<&Self> for PlanCounters {
    fn add_assign(&mut self, more: &Self) {
        self.files.add(more.files.kept, more.files.total);
        self.rows.add(more.rows.kept, more.rows.total);
        self.bytes.add(more.bytes.kept, more.bytes.total);
        self.delete_files.add(more.delete_files.kept, more.delete_files.total);
        self.files_cut_by_partition += more.files_cut_by_partition;
        self.files_cut_by_metrics += more.files_cut_by_metrics;
        self.residuals_built += more.residuals_built;
        self.decompression += more.decompression;
        self.cache.hits += more.cache.hits;
        self.cache.misses += more.cache.misses;
        self.cache.evictions += more.cache.evictions;
        self.cache.peak_size = self.cache.peak_size.max(more.cache.peak_size);
        for (term, more) in self.terms.iter_mut().zip(&more.terms) {
            term.files_cut_by_partition += more.files_cut_by_partition;
            term.files_cut_by_metrics += more.files_cut_by_metrics;
            term.files_matched += more.files_matched;
            term.files_with_bounds += more.files_with_bounds;
        }
    }
}
