//! How a run begins to plan. Most plans come from manifests alone, but changes and even shards take runs of their own.

use std::iter::{once, once_with};
use std::sync::Arc;

use icesift_error::Result;
use icesift_expr::Column;
use icesift_table::{PlanCounters, PlanOptions};
use tracing::info_span;

use crate::arrange::arrange;
use crate::bound_scan::BoundScan;
use crate::changes::ChangeTasks;
use crate::planner::{Purpose, ScanPlanner};
use crate::reader::Reader;
use crate::run::Run;
use crate::sink::Sink;
use crate::source::Plan;
use crate::stream::{Consumer, Plans, Stream, count_rows};

impl ScanPlanner {
    /// Each task will keep what is known of `fact_columns`, unless it was planned earlier. For a scan that is arranged,
    /// or of changes, this finishes planning.
    pub fn start(scan: &BoundScan, run: &Arc<Run>, purpose: Purpose, fact_columns: &[Column]) -> Result<Self> {
        let whole = |purpose| match begin(scan, run, purpose, fact_columns)? {
            Plan::Tasks(planning) => Result::<_>::Ok(Self::new(run, planning)),
            Plan::Commits(changelog) => {
                let mut changes = ChangeTasks::new(scan, run, *changelog);
                let tasks = changes.by_ref().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
                Ok(Self::finished(run, tasks, changes.counters()))
            }
        };
        let (tasks, counters) = match (&scan.plan, purpose) {
            (Some(tasks), _) => (arrange(scan, run, tasks)?, PlanCounters::default()),
            (None, _) if scan.arrangements.is_empty() => return whole(purpose),
            (None, Purpose::Explaining) => {
                let whole = whole(purpose)?;
                (arrange(scan, run, &whole.tasks()?)?, whole.counters())
            }
            (None, _) => {
                let plan = || whole(Purpose::Storing)?.tasks().map(Box::new);
                (arrange(scan, run, scan.whole_plan.get_or_try_init(plan)?)?, PlanCounters::default())
            }
        };
        Ok(Self::finished(run, tasks, counters))
    }
}

impl Stream {
    /// Changes are planned a few commits at a time, as the stream gets to them.
    pub fn new(scan: &Arc<BoundScan>, run: Arc<Run>, sink: Arc<dyn Sink>, consumer: Consumer) -> Self {
        let (scan, reader) = (scan.clone(), Reader::new(scan, run, sink));
        let (run, fact_columns) = (reader.run.clone(), reader.guidance.fact_columns.clone());
        let plans = once_with(move || in_turn(&scan, &run, &fact_columns))
            .flat_map(|plans| plans.unwrap_or_else(|error| Box::new(once(Err(error)))));
        Self::of_plans(reader, Box::new(plans), consumer)
    }

    /// Runs a sink that folds its rows, and gives how many it was given. It has one plan, so each task has its own
    /// place in plan order.
    pub fn fold(scan: &Arc<BoundScan>, run: Arc<Run>, sink: Arc<dyn Sink>) -> Result<u64> {
        let reader = Reader::new(scan, run, sink);
        let plan = ScanPlanner::start(scan, &reader.run, Purpose::Reading, &reader.guidance.fact_columns);
        count_rows(Self::of_plans(reader, Box::new(once(plan)), Consumer::Collects))
    }
}

fn in_turn(scan: &BoundScan, run: &Arc<Run>, fact_columns: &[Column]) -> Result<Plans> {
    if scan.plan.is_some() || !scan.arrangements.is_empty() {
        return Ok(Box::new(once(ScanPlanner::start(scan, run, Purpose::Reading, fact_columns))));
    }
    Ok(match begin(scan, run, Purpose::Reading, fact_columns)? {
        Plan::Tasks(planning) => Box::new(once(Ok(ScanPlanner::new(run, planning)))),
        Plan::Commits(changelog) => {
            let (changes, run) = (ChangeTasks::new(scan, run, *changelog), run.clone());
            Box::new(changes.map(move |tasks| Ok(ScanPlanner::finished(&run, tasks?, PlanCounters::default()))))
        }
    })
}

fn begin(scan: &BoundScan, run: &Arc<Run>, purpose: Purpose, fact_columns: &[Column]) -> Result<Plan> {
    let _span = info_span!(parent: &run.span, "plan", snapshot = scan.source.snapshot_id()).entered();
    let options = PlanOptions {
        residual_cache_size: run.settings.residual_cache_size,
        explain: purpose == Purpose::Explaining,
        keeps_metrics: purpose == Purpose::Storing,
        fact_columns: fact_columns.to_vec(),
        warnings: run.warnings.clone(),
    };
    let begin = || run.settings.interrupt.heard_in(|| scan.source.plan(run, &scan.filter, options));
    run.tally.planning.time(begin).inspect_err(|error| run.note_failure(error))
}
