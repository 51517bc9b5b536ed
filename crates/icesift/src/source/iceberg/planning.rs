//! Plans a snapshot: its delete manifests first, and then one step for each data manifest.

use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{DeleteIndex, Manifest, PlanCounters, Planner, Snapshot, Table};
use tracing::debug_span;

use crate::run::Run;
use crate::scheduler::{Claims, Job, Resource};
use crate::source::interface::{Planned, Planning};

pub(super) struct ManifestPlanning {
    run: Arc<Run>,
    planner: Arc<Planner>,
    deletes: DeleteIndex,
}

impl ManifestPlanning {
    /// Reads the delete manifests.
    pub fn start(run: &Arc<Run>, planner: Planner) -> Result<Self> {
        let planner = Arc::new(planner);
        let job = |index: usize| {
            let (run, planner) = (run.clone(), planner.clone());
            Job::sending(move |claims| {
                let manifest = &planner.delete_manifests()[index];
                fetch_and(|file| planner.decode_delete_manifest(manifest, file), &run, &planner, manifest, claims)
            })
        };
        let deletes = DeleteIndex::new(run.gather((0..planner.delete_manifests().len()).map(job).collect())?)?;
        Ok(Self { run: run.clone(), planner, deletes })
    }
}

impl Planning for ManifestPlanning {
    fn steps(&self) -> usize {
        self.planner.data_manifests().len()
    }

    fn take_step(&self, step: usize, claims: &dyn Claims) -> Result<Vec<Planned>> {
        let manifest = &self.planner.data_manifests()[step];
        let decode = |file: &[u8]| self.planner.decode_data_manifest(manifest, file, &self.deletes);
        let tasks = self.run.tally.planning.time(|| fetch_and(decode, &self.run, &self.planner, manifest, claims))?;
        Ok(tasks.into_iter().map(Planned::from).collect())
    }

    fn counters(&self) -> PlanCounters {
        self.planner.counters()
    }

    fn has_shared_deletes(&self) -> bool {
        self.deletes.has_shared_files()
    }
}

/// The manifests of the files that these snapshots added.
pub(super) fn appended_manifests(run: &Arc<Run>, table: &Arc<Table>, appends: &[Snapshot]) -> Result<Vec<Manifest>> {
    let job = |snapshot: &Snapshot| {
        let (run, table, snapshot) = (run.clone(), table.clone(), snapshot.clone());
        Job::sending(move |_| table.appended_manifests(&run.storage, &snapshot, &run.warnings))
    };
    run.gather(appends.iter().map(job).collect())
}

/// A core is claimed only once the manifest has arrived.
fn fetch_and<Decoded>(
    decode: impl FnOnce(&[u8]) -> Result<Decoded>,
    run: &Run,
    planner: &Planner,
    manifest: &Manifest,
    claims: &dyn Claims,
) -> Result<Decoded> {
    let _span = debug_span!(parent: &run.span, "manifest", path = run.storage.describe(&manifest.path)).entered();
    let _memory = claims.claim(Resource::FetchedBytes, manifest.size as usize)?;
    let file = planner.fetch(manifest)?;
    let _core = claims.claim(Resource::Cores, 1)?;
    decode(&file)
}
