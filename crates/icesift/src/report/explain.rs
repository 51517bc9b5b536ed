//! What a scan reads, and why no more.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use icesift_error::Result;
use icesift_expr::Expr;
use icesift_layout::{LayoutPlan, optimize};
use icesift_storage::without_secrets;
use icesift_table::{FileTask, PlanCounters};
use serde::Serialize;

use super::diagnosis::{Diagnosis, KeptFiles};
use super::indexes::index_notes;
use super::text::{counted, number};
use crate::aggregation::Aggregation;
use crate::batches::Batches;
use crate::bound_scan::{Arrangement, BoundScan};
use crate::planner::{Purpose, ScanPlanner};
use crate::reader::{DataFile, Reader};
use crate::run::Run;
use crate::scan::Scan;
use crate::scheduler::{Job, Resources, without_panic};
use crate::sink::{Rows, Sink};
use crate::stream::{Consumer, count_rows};
use crate::tally::{Level, Stopwatch, Subtrees};

/// A filter can have thousands of each, and nobody reads that many.
const MAX_LISTED: usize = 20;

/// A scan's funnel, why any term pruned nothing, its residuals, the cache's counts, and one file's plan before and after the rules.
///
/// It prints as a report.
#[derive(Clone, Debug)]
pub struct Explanation(pub(super) Box<Report>);

#[derive(Clone, Debug, Serialize)]
pub(super) struct Report {
    pub filter: String,
    pub columns: Vec<String>,
    pub order_by: Vec<String>,
    pub group_by: Vec<String>,
    pub snapshot_id: Option<i64>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    pub funnel: Funnels,
    pub files_cut_by: FilesCut,
    pub term_count: u64,
    /// The first ones.
    pub terms: Vec<Term>,
    pub distinct_residuals: u64,
    /// The most common ones.
    pub residuals: Vec<ResidualUse>,
    pub cache: Cache,
    pub file_plan: Option<FilePlan>,
    pub analysis: Option<Analysis>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Funnel {
    pub kept: u64,
    pub total: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Funnels {
    pub manifests: Funnel,
    pub files: Funnel,
    pub delete_files: Funnel,
    pub rows: Funnel,
    pub bytes: Funnel,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct FilesCut {
    pub manifest: u64,
    pub partition: u64,
    pub metrics: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Term {
    pub term: String,
    pub manifests_cut: u64,
    pub files_cut_by_partition: u64,
    pub files_cut_by_metrics: u64,
    /// If it cut nothing.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ResidualUse {
    pub residual: String,
    pub files: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Cache {
    pub size: usize,
    pub hits: u64,
    pub misses: u64,
    pub evictions: u64,
    pub peak_size: u64,
}

/// The plan of one row group, or why there is none to show.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct FilePlan {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Analysis {
    pub files_opened: u64,
    pub delete_files_read: u64,
    pub row_groups: Funnel,
    /// Of the column chunks that were opened.
    pub pages: Funnel,
    /// Those that no index ruled out, of those in the files opened.
    pub rows_examined: Funnel,
    pub rows_deleted: u64,
    pub rows_returned: u64,
    /// What the sink took in from facts alone, and the rows of that.
    pub answered: SubtreeCounts,
    pub rows_answered: u64,
    /// The filter that the sink added, as it was in the end, and what it ruled out on the way.
    pub tightened_filter: Option<String>,
    pub skipped: SubtreeCounts,
    pub requests: u64,
    pub bytes_read: u64,
    pub seconds: Seconds,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct SubtreeCounts {
    pub manifests: u64,
    pub files: u64,
    pub row_groups: u64,
    pub pages: u64,
}

/// All but `wall` are summed over threads.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Seconds {
    pub wall: f64,
    pub planning: f64,
    pub footers: f64,
    pub indexes: f64,
    pub deletes: f64,
    pub filter: f64,
    pub projection: f64,
    /// These two are part of the stages above. Together they are what no reader of the same pages could avoid.
    pub disk: f64,
    pub decompression: f64,
}

impl Scan {
    /// Plans the scan, and reports what each level of the table ruled out.
    pub fn explain(&self) -> Result<Explanation> {
        Explanation::of(&self.0, None, false)
    }

    /// Like [`explain`](Self::explain), but also runs the scan, to count row groups, pages, rows and time.
    pub fn analyze(&self) -> Result<Explanation> {
        Explanation::of(&self.0, None, true)
    }
}

impl Aggregation {
    /// Like [`Scan::explain`]. It also says how many files need not be opened.
    pub fn explain(&self) -> Result<Explanation> {
        Explanation::of(&self.scan, Some(self), false)
    }

    /// Like [`Scan::analyze`]. It also says what was answered from metadata, at each level.
    pub fn analyze(&self) -> Result<Explanation> {
        Explanation::of(&self.scan, Some(self), true)
    }
}

impl Explanation {
    /// The same content as data.
    pub fn to_json(&self) -> String {
        super::to_json(&self.0)
    }

    fn of(scan: &Arc<BoundScan>, aggregation: Option<&Aggregation>, analyze: bool) -> Result<Self> {
        let run = scan.new_run();
        let (schema, sink): (_, Arc<dyn Sink>) = match aggregation.map(Aggregation::bind).transpose()? {
            Some((schema, groups)) => (schema, groups),
            None => (scan.projection.schema.clone(), Arc::new(Rows(scan.projection.clone()))),
        };
        let reader = Reader::new(scan, run.clone(), sink);
        let plan = ScanPlanner::start(scan, &run, Purpose::Explaining, &reader.guidance.fact_columns)?;
        let tasks = plan.tasks()?;
        let counters = plan.counters();
        let cache = &counters.cache;
        let (filter, snapshot_id) = (&scan.filter, scan.source.snapshot_id());
        let kept = KeptFiles::new(&tasks, &counters, snapshot_id.is_some());
        let sample = tasks.iter().find(|task| !task.residual.is_true()).or(tasks.first());
        let file_plan = run.gather(sample.map(|task| file_plan_job(&reader, task)).into_iter().collect())?.pop();
        let analysis = analyze.then(|| analysis(scan, aggregation, &run, &counters)).transpose()?;
        let mut notes = scan.filter_notes.clone();
        notes.extend(scan.arrangements.iter().filter_map(arrangement_note));
        notes.extend(index_notes(&run, &reader.indexes, filter, &tasks).into_iter().take(MAX_LISTED));
        if aggregation.is_some() && scan.limit.is_none() && !analyze {
            notes.extend(answered_by_manifests(&reader, &tasks)?);
        }
        Ok(Self(Box::new(Report {
            filter: filter.to_string(),
            columns: schema.fields().iter().map(|field| field.name().clone()).collect(),
            order_by: scan.unbound_order.to_vec(),
            group_by: aggregation.map(|aggregation| aggregation.keys.clone()).unwrap_or_default(),
            snapshot_id,
            warnings: scan.warnings.iter().chain(&run.warnings.to_vec()).map(ToString::to_string).collect(),
            notes,
            funnel: funnels(&counters, &tasks),
            files_cut_by: FilesCut {
                manifest: counters.files_cut_by_manifest,
                partition: counters.files_cut_by_partition,
                metrics: counters.files_cut_by_metrics,
            },
            term_count: if filter.is_true() { 0 } else { filter.conjuncts().len() as u64 },
            terms: terms(filter, &counters, &kept),
            distinct_residuals: counters.distinct_residuals,
            residuals: residuals(&tasks),
            cache: Cache {
                size: scan.settings.residual_cache_size,
                hits: cache.hits,
                misses: cache.misses,
                evictions: cache.evictions,
                peak_size: cache.peak_size,
            },
            file_plan,
            analysis,
        })))
    }
}

fn arrangement_note(arrangement: &Arrangement) -> Option<String> {
    Some(match arrangement {
        Arrangement::Sample { fraction, .. } => format!(
            "This is a sample of {fraction} of the rows. It takes whole runs of neighbouring rows and skips the others, so \
             it is worth fewer rows where neighbours are alike."
        ),
        Arrangement::RowGroups => {
            "The rows are shuffled, so a file counts here once for each run of rows that is read from it.".into()
        }
        _ => return None,
    })
}

fn funnels(counters: &PlanCounters, tasks: &[FileTask]) -> Funnels {
    let funnel = |funnel: &icesift_table::Funnel| Funnel { kept: funnel.kept, total: funnel.total };
    // Nothing is known of plain files that were never opened.
    let summed = |amount: fn(&FileTask) -> u64, total: u64| {
        let kept = tasks.iter().map(amount).fold(0, u64::saturating_add);
        Funnel { kept, total: total.max(kept) }
    };
    Funnels {
        manifests: funnel(&counters.manifests),
        files: funnel(&counters.files),
        delete_files: funnel(&counters.delete_files),
        rows: summed(FileTask::rows, counters.rows.total),
        bytes: summed(
            |task| if task.subset().positions.is_some() { task.weight() } else { task.size },
            counters.bytes.total,
        ),
    }
}

fn terms(filter: &Expr, counters: &PlanCounters, kept: &KeptFiles) -> Vec<Term> {
    let terms = filter.conjuncts().iter().zip(&counters.terms).filter(|(term, _)| !term.is_true());
    let term = |(term, counts): (&Expr, &icesift_table::TermCounters)| Term {
        term: term.to_string(),
        manifests_cut: counts.manifests_cut,
        files_cut_by_partition: counts.files_cut_by_partition,
        files_cut_by_metrics: counts.files_cut_by_metrics,
        diagnosis: kept.diagnose(term, counts),
    };
    terms.take(MAX_LISTED).map(term).collect()
}

fn residuals(tasks: &[FileTask]) -> Vec<ResidualUse> {
    let mut uses = HashMap::<&Expr, (u64, usize)>::default();
    for (index, task) in tasks.iter().enumerate() {
        uses.entry(&task.residual).or_insert((0, index)).0 += 1;
    }
    let mut uses: Vec<_> = uses.into_iter().collect();
    uses.sort_by_key(|(_, (files, first))| (std::cmp::Reverse(*files), *first));
    uses.into_iter()
        .take(MAX_LISTED)
        .map(|(residual, (files, _))| ResidualUse { residual: residual.to_string(), files })
        .collect()
}

/// For `min` and `max` that is known only once the first files have been read.
fn answered_by_manifests(reader: &Reader, tasks: &[FileTask]) -> Result<Option<String>> {
    tasks.iter().try_for_each(|task| reader.settle_file(task).map(drop))?;
    let answered = reader.run.tally.answered.at(Level::File).get();
    let planned = counted(tasks.len() as u64, "file");
    Ok((answered > 0).then(|| format!("The manifests alone answer for {} of the {planned}.", number(answered))))
}

fn file_plan_job(reader: &Arc<Reader>, task: &FileTask) -> Job<Vec<FilePlan>> {
    let (reader, task) = (reader.clone(), task.clone());
    Job::sending(move |resources| Ok(vec![file_plan(reader, &task, resources)]))
}

/// A file that can't be read is no reason to withhold the rest of the report.
fn file_plan(reader: Arc<Reader>, task: &FileTask, resources: &dyn Resources) -> FilePlan {
    let plans = without_panic(|| {
        let plans = DataFile::open(reader, task.clone().into(), resources)?.first_plans()?;
        let print = |plans: &[LayoutPlan]| {
            let printed: Vec<_> = plans.iter().map(LayoutPlan::to_string).collect();
            (!plans.is_empty()).then(|| printed.join("\n"))
        };
        Ok((print(&plans), print(&plans.iter().map(optimize).collect::<Result<Vec<_>>>()?)))
    });
    let path = without_secrets(&task.path);
    match plans {
        Ok((before, after)) => FilePlan { path, before, after, error: None },
        Err(error) => FilePlan { path, error: Some(error.to_string()), ..FilePlan::default() },
    }
}

fn analysis(
    scan: &Arc<BoundScan>,
    aggregation: Option<&Aggregation>,
    planned: &Run,
    counters: &PlanCounters,
) -> Result<Analysis> {
    let (run, start) = (Arc::new(planned.again()), Instant::now());
    let rows_returned = match aggregation {
        Some(aggregation) => aggregation.run(&run)?.num_rows() as u64,
        None => count_rows(Batches::of_rows(scan, run.clone(), Consumer::Streams))?,
    };
    let (wall, tally, io) = (start.elapsed().as_secs_f64(), &run.tally, run.storage.counts());
    let seconds = |stage: &Stopwatch| stage.total().as_secs_f64();
    Ok(Analysis {
        files_opened: tally.files_opened.get(),
        delete_files_read: tally.delete_files_read.get(),
        row_groups: Funnel { kept: tally.row_groups_read.get(), total: tally.row_groups.get() },
        pages: Funnel { kept: tally.pages.decoded(), total: tally.pages.total() },
        rows_examined: Funnel { kept: tally.rows_examined.get(), total: tally.rows_in_row_groups.get() },
        rows_deleted: tally.rows_deleted.get(),
        rows_returned,
        answered: subtree_counts(&tally.answered),
        rows_answered: tally.rows_answered.get(),
        tightened_filter: tally.tightened.get().filter(|filter| !filter.is_true()).map(Expr::to_string),
        skipped: subtree_counts(&tally.skipped),
        requests: io.requests,
        bytes_read: io.bytes,
        seconds: Seconds {
            wall,
            planning: seconds(&tally.planning),
            footers: seconds(&tally.footers),
            indexes: seconds(&tally.indexes),
            deletes: seconds(&tally.deletes),
            filter: seconds(&tally.filtering),
            projection: seconds(&tally.projecting),
            disk: run.storage.disk_time().as_secs_f64(),
            decompression: (counters.decompression + tally.pages.decompression()).as_secs_f64(),
        },
    })
}

fn subtree_counts(subtrees: &Subtrees) -> SubtreeCounts {
    let levels = [Level::Manifest, Level::File, Level::RowGroup, Level::Page];
    let [manifests, files, row_groups, pages] = levels.map(|level| subtrees.at(level).get());
    SubtreeCounts { manifests, files, row_groups, pages }
}
