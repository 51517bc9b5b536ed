//! Spreads planning over threads: a job for each manifest, or for each plain file.

use std::sync::Arc;

use icesift_error::Result;
use icesift_format::Footer;
use icesift_table::{
    DeleteIndex, FileFormat, FileTask, Manifest, PlanCounters, PlanOptions, Planner, Snapshot, plan_listed_files,
    shares,
};

use crate::files::FileSet;
use crate::pipeline::{Job, Outlet, Resource};
use crate::read::read_footer;
use crate::run::Run;
use crate::table::Origin;

/// A task, and its file's footer if planning had to read it.
pub(crate) struct Planned {
    pub task: FileTask,
    pub footer: Option<Arc<dyn Footer>>,
}

/// What happens to the tasks of one manifest.
pub(crate) type Continuation<T> = Arc<dyn Fn(Vec<Planned>, &Outlet<'_, T>) -> Result<Vec<Job<T>>> + Send + Sync>;

/// Planning that has got as far as it can without the data files' own entries.
pub(crate) struct Plan {
    run: Arc<Run>,
    rest: Rest,
}

enum Rest {
    Manifests(Arc<Planner>, Arc<DeleteIndex>),
    Files(Arc<FileSet>, Vec<FileTask>, Box<PlanCounters>),
    Tasks(Vec<FileTask>, Box<PlanCounters>),
}

impl Rest {
    fn of(run: &Arc<Run>, explain: bool) -> Result<Self> {
        let (scan, filter) = (&run.scan, run.scan.filter.clone());
        let options = PlanOptions {
            residual_cache_size: scan.settings.residual_cache_size,
            explain,
            warnings: run.warnings.clone(),
        };
        let table = match (&scan.origin, &scan.portion.shipped) {
            (Origin::Iceberg(table), _) => table,
            (Origin::Files(set), Some(shipment)) => {
                return Ok(Self::of_tasks(shipment.unpack_listed(&set.keys, filter)?, PlanCounters::default()));
            }
            (Origin::Files(set), None) => {
                let (tasks, counters) = plan_listed_files(&set.files, &set.keys, filter, options);
                return Ok(Self::Files(set.clone(), tasks, Box::new(counters)));
            }
        };
        let (snapshot, schema) = table.resolve(&scan.version)?;
        let planner = |snapshot| Planner::new(table.clone(), run.storage.clone(), snapshot, schema, filter, options);
        let planner = Arc::new(match (&scan.portion.shipped, &scan.appends) {
            (Some(shipment), _) => {
                return Ok(Self::of_tasks(shipment.unpack(&planner(None)?)?, PlanCounters::default()));
            }
            (None, Some(appends)) => planner(None)?.with_manifests(manifests_of(run, table, appends)?)?,
            (None, None) => planner(snapshot)?,
        });
        let deletes = index_deletes(run, &planner)?;
        Ok(Self::Manifests(planner, Arc::new(deletes)))
    }

    fn of_tasks(tasks: Vec<FileTask>, mut counters: PlanCounters) -> Self {
        counters.files.kept = tasks.len() as u64;
        counters.files.total = counters.files.total.max(counters.files.kept);
        Self::Tasks(tasks, Box::new(counters))
    }
}

impl Plan {
    /// Reads the manifest list and the delete manifests. For a shard, it finishes planning.
    pub fn start(run: &Arc<Run>, explain: bool) -> Result<Self> {
        let scan = &run.scan;
        let rest = run.tally.planning.time(|| scan.settings.interrupt.heard_in(|| Rest::of(run, explain)))?;
        let plan = Self { run: run.clone(), rest };
        if scan.portion.shards.is_empty() {
            return Ok(plan);
        }
        let narrow = |tasks: Vec<_>, &(index, count): &_| shares(&tasks, index..index + 1, count).remove(0);
        let tasks = scan.portion.shards.iter().fold(plan.tasks()?, narrow);
        Ok(Self { rest: Rest::of_tasks(tasks, plan.counters()), ..plan })
    }

    /// The jobs that finish planning, and pass the tasks on in plan order.
    pub fn jobs<T: Send + 'static>(&self, then: Continuation<T>) -> Vec<Job<T>> {
        match &self.rest {
            Rest::Manifests(planner, deletes) => {
                let job = |index: usize| {
                    let (run, planner, deletes, then) =
                        (self.run.clone(), planner.clone(), deletes.clone(), then.clone());
                    Job::new(move |outlet| {
                        let manifest = &planner.data_manifests()[index];
                        let decode = |file: &[u8]| planner.decode_data_manifest(manifest, file, &deletes);
                        let tasks = run.tally.planning.time(|| fetch_and(decode, &planner, manifest, outlet))?;
                        then(tasks.into_iter().map(|task| Planned { task, footer: None }).collect(), outlet)
                    })
                };
                (0..planner.data_manifests().len()).map(job).collect()
            }
            Rest::Files(set, tasks, _) => {
                let check = |path: Arc<str>| {
                    let (run, set) = (self.run.clone(), set.clone());
                    Job::new(move |_| {
                        let footer =
                            read_footer(&run, &path, FileFormat::of_plain_file(&path), set.listed_size(&path))?;
                        set.admits(&footer, &path, run.scan.folder_filter.as_ref()).map(|_| Vec::new())
                    })
                };
                let job = |task: &FileTask| {
                    let (run, set, task, then) = (self.run.clone(), set.clone(), task.clone(), then.clone());
                    Job::new(move |outlet| {
                        let footer = read_footer(&run, &task.path, task.format, set.listed_size(&task.path))?;
                        if !set.admits(&footer, &task.path, run.scan.folder_filter.as_ref())? {
                            return then(Vec::new(), outlet);
                        }
                        let task = FileTask { record_count: footer.rows(), size: footer.file_size(), ..task };
                        then(vec![Planned { task, footer: Some(footer) }], outlet)
                    })
                };
                let suspects = self.run.scan.folder_filter.iter().flat_map(|filter| set.suspects(filter, tasks));
                suspects.map(check).chain(tasks.iter().map(job)).collect()
            }
            Rest::Tasks(tasks, _) => {
                let planned = tasks.iter().map(|task| Planned { task: task.clone(), footer: None }).collect();
                vec![Job::new(move |outlet| then(planned, outlet))]
            }
        }
    }

    pub fn tasks(&self) -> Result<Vec<FileTask>> {
        let send = |planned: Vec<Planned>, outlet: &Outlet<'_, Vec<FileTask>>| {
            outlet.send(planned.into_iter().map(|planned| planned.task).collect()).map(|()| Vec::new())
        };
        Ok(flatten(self.run.gather(self.jobs(Arc::new(send)))?))
    }

    pub fn has_shared_deletes(&self) -> bool {
        matches!(&self.rest, Rest::Manifests(_, deletes) if deletes.has_shared_files())
    }

    pub fn counters(&self) -> PlanCounters {
        match &self.rest {
            Rest::Manifests(planner, _) => planner.counters(),
            Rest::Files(.., counters) | Rest::Tasks(_, counters) => PlanCounters::clone(counters),
        }
    }
}

/// A core is claimed only once the manifest has arrived.
fn fetch_and<T: Send + 'static, Decoded>(
    decode: impl FnOnce(&[u8]) -> Result<Decoded>,
    planner: &Planner,
    manifest: &Manifest,
    outlet: &Outlet<'_, T>,
) -> Result<Decoded> {
    let _room = outlet.claim(Resource::FetchedBytes, manifest.size as usize)?;
    let file = planner.fetch(manifest)?;
    let _core = outlet.claim(Resource::Cores, 1)?;
    decode(&file)
}

fn manifests_of(run: &Arc<Run>, table: &Arc<icesift_table::Table>, appends: &[Snapshot]) -> Result<Vec<Manifest>> {
    let job = |snapshot: &Snapshot| {
        let (run, table, snapshot) = (run.clone(), table.clone(), snapshot.clone());
        Job::new(move |outlet| {
            outlet.send(table.appended_manifests(&run.storage, &snapshot, &run.warnings)?).map(|()| Vec::new())
        })
    };
    Ok(flatten(run.gather(appends.iter().map(job).collect())?))
}

fn index_deletes(run: &Run, planner: &Arc<Planner>) -> Result<DeleteIndex> {
    let job = |index: usize| {
        let planner = planner.clone();
        Job::new(move |outlet| {
            let manifest = &planner.delete_manifests()[index];
            let decode = |file: &[u8]| planner.decode_delete_manifest(manifest, file);
            outlet.send(fetch_and(decode, &planner, manifest, outlet)?).map(|()| Vec::new())
        })
    };
    DeleteIndex::new(flatten(run.gather((0..planner.delete_manifests().len()).map(job).collect())?))
}

fn flatten<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    lists.into_iter().for_each(|list| all.extend(list));
    all
}
