//! Spreads planning over threads: a job for each manifest, or for each plain file.

use std::sync::Arc;

use icesift_error::Result;
use icesift_parquet::Footer;
use icesift_table::{DeleteIndex, FileTask, PlanCounters, PlanOptions, Planner, plan_listed_files};

use crate::files::FileSet;
use crate::pipeline::{Job, Outlet};
use crate::read::read_footer;
use crate::run::Run;
use crate::table::Origin;

/// A task, and its file's footer if planning had to read it.
pub(crate) struct Planned {
    pub task: FileTask,
    pub footer: Option<Arc<Footer>>,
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
}

impl Plan {
    /// Reads the manifest list and the delete manifests.
    pub fn start(run: &Arc<Run>, explain: bool) -> Result<Self> {
        let scan = &run.scan;
        let (filter, options) =
            (scan.filter.clone(), PlanOptions { residual_cache_size: scan.settings.residual_cache_size, explain });
        let rest = run.tally.planning.time(|| match &scan.origin {
            Origin::Iceberg(table) => {
                let (snapshot, schema) = table.resolve(&scan.version)?;
                let planner =
                    Arc::new(Planner::new(table.clone(), run.storage.clone(), snapshot, schema, filter, options)?);
                let deletes = index_deletes(run, &planner)?;
                Result::<_>::Ok(Rest::Manifests(planner, Arc::new(deletes)))
            }
            Origin::Files(set) => {
                let (tasks, counters) = plan_listed_files(&set.files, &set.keys, filter, options);
                Ok(Rest::Files(set.clone(), tasks, Box::new(counters)))
            }
        });
        Ok(Self { run: run.clone(), rest: rest? })
    }

    /// The jobs that finish planning, and pass the tasks on in plan order.
    pub fn jobs<T: Send + 'static>(&self, then: Continuation<T>) -> Vec<Job<T>> {
        match &self.rest {
            Rest::Manifests(planner, deletes) => {
                let job = |manifest| {
                    let (run, planner, deletes, then) =
                        (self.run.clone(), planner.clone(), deletes.clone(), then.clone());
                    Job::new(move |outlet| {
                        let tasks = run.tally.planning.time(|| planner.plan_manifest(manifest, &deletes))?;
                        then(tasks.into_iter().map(|task| Planned { task, footer: None }).collect(), outlet)
                    })
                };
                (0..planner.data_manifests().len()).map(job).collect()
            }
            // The filter may be false only for the first file's types, as `x = 1.5` is for a long.
            Rest::Files(set, ..) if self.run.scan.filter.is_false() => {
                let job = |(path, _): &(Arc<str>, _)| {
                    let (run, set, path) = (self.run.clone(), set.clone(), path.clone());
                    Job::new(move |_| set.check_types(&*read_footer(&run, &path)?, &path).map(|()| Vec::new()))
                };
                set.files.iter().map(job).collect()
            }
            Rest::Files(set, tasks, _) => {
                let job = |task: &FileTask| {
                    let (run, set, task, then) = (self.run.clone(), set.clone(), task.clone(), then.clone());
                    Job::new(move |outlet| {
                        let footer = read_footer(&run, &task.path)?;
                        set.check_types(&footer, &task.path)?;
                        let task = FileTask { record_count: footer.rows(), size: footer.file_size(), ..task };
                        then(vec![Planned { task, footer: Some(footer) }], outlet)
                    })
                };
                tasks.iter().map(job).collect()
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
            Rest::Files(.., counters) => PlanCounters::clone(counters),
        }
    }
}

fn index_deletes(run: &Run, planner: &Arc<Planner>) -> Result<DeleteIndex> {
    let job = |manifest| {
        let planner = planner.clone();
        Job::new(move |outlet| outlet.send(planner.read_delete_manifest(manifest)?).map(|()| Vec::new()))
    };
    DeleteIndex::new(flatten(run.gather((0..planner.delete_manifests().len()).map(job).collect())?))
}

fn flatten<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    lists.into_iter().for_each(|list| all.extend(list));
    all
}
