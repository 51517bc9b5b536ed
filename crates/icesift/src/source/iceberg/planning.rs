//! Plans a snapshot: its delete manifests first, and then one step for each data manifest.

use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::Facts;
use icesift_table::{DeleteIndex, Manifest, ManifestFile, PlanCounters, Planner, Snapshot, Table};

use crate::run::Run;
use crate::scheduler::{Job, Resources};
use crate::source::interface::{Planning, Step};
use crate::source::manifests::fetch_and;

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
            Job::sending(move |resources| {
                let manifest = &planner.delete_manifests()[index];
                fetch_and(|file| planner.decode_delete_manifest(manifest, file), &run, &planner, manifest, resources)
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

    fn take_step(&self, step: usize, resources: &dyn Resources) -> Result<Step> {
        let manifest = &self.planner.data_manifests()[step];
        let decode = |file: &ManifestFile| self.planner.decode_data_manifest(manifest, file, &self.deletes);
        let tasks =
            self.run.tally.planning.time(|| fetch_and(decode, &self.run, &self.planner, manifest, resources))?;
        Ok(Step { tasks, footer: None })
    }

    fn step_facts(&self, step: usize) -> Result<Box<dyn Facts + '_>> {
        Ok(Box::new(self.planner.summary_facts(&self.planner.data_manifests()[step])?))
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
