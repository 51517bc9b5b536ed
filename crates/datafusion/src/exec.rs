//! A planned scan, as a node of DataFusion's physical plan.

use std::fmt;
use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{DynamicFilterTracking, EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::filter_pushdown::{ChildPushdownResult, FilterPushdownPhase, FilterPushdownPropagation};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, StatisticsArgs};
use icesift::ScanPlan;

use crate::request::Request;
use crate::{statistics, stream};

#[derive(Clone, Debug)]
pub(crate) struct IcesiftExec {
    pub request: Request,
    pub plan: ScanPlan,
    /// How many parts were asked for. The same number divides the plan in the same way in any process.
    pub target_partitions: usize,
    /// From joins and top N. They test this node's output, and only spare work: DataFusion does not rely on them.
    pub dynamic_filters: Vec<Arc<dyn PhysicalExpr>>,
    parts: Vec<ScanPlan>,
    statistics: Arc<Statistics>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl IcesiftExec {
    pub fn new(request: Request, plan: ScanPlan, target_partitions: usize) -> Result<Self> {
        let (schema, parts) =
            (Arc::new(request.snapshot.schema.project(&request.columns)?), plan.split(target_partitions));
        let statistics = statistics::of(&plan, &schema, request.limit).into();
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(parts.len()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let (dynamic_filters, metrics) = Default::default();
        Ok(Self {
            request,
            plan,
            target_partitions,
            dynamic_filters,
            parts,
            statistics,
            properties: properties.into(),
            metrics,
        })
    }

    fn part(&self, partition: usize) -> Result<&ScanPlan> {
        self.parts.get(partition).ok_or_else(|| internal_datafusion_err!("IcesiftExec has no partition {partition}"))
    }
}

impl ExecutionPlan for IcesiftExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.dynamic_filters.iter().try_fold(TreeNodeRecursion::Continue, |last, it| last.visit_sibling(|| visit(it)))
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let statistics = match args.partition() {
            Some(partition) => statistics::of(self.part(partition)?, &self.schema(), self.request.limit).into(),
            None => self.statistics.clone(),
        };
        Ok(if self.dynamic_filters.is_empty() {
            statistics
        } else {
            Statistics::clone(&statistics).to_inexact().into()
        })
    }

    fn handle_child_pushdown_result(
        &self,
        _: FilterPushdownPhase,
        offered: ChildPushdownResult,
        _: &ConfigOptions,
    ) -> Result<FilterPushdownPropagation<Arc<dyn ExecutionPlan>>> {
        let filters = offered.parent_filters.iter().map(|offer| &offer.filter);
        let is_dynamic = |filter: &&Arc<_>| DynamicFilterTracking::classify(filter).contains_dynamic_filter();
        let dynamic_filters = self.dynamic_filters.iter().chain(filters.filter(is_dynamic)).cloned().collect();
        let updated = Self { dynamic_filters, ..self.clone() };
        Ok(FilterPushdownPropagation::<Arc<dyn ExecutionPlan>>::all_unsupported(offered)
            .with_updated_node(Arc::new(updated)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (part, batch_rows) = (self.part(partition)?, context.session_config().batch_size());
        Ok(stream::read(part, self.schema(), &self.dynamic_filters, batch_rows, &self.metrics, partition))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

impl DisplayAs for IcesiftExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(", ")));
        let filters = |filters: &[Arc<dyn PhysicalExpr>]| listed(filters.iter().map(ToString::to_string).collect());
        let details = [
            ("partitions", Some(self.parts.len().to_string())),
            ("bytes", Some(self.plan.size_in_bytes().to_string())),
            ("projection", listed(self.schema().fields().iter().map(|field| field.name().clone()).collect())),
            ("filters", filters(&self.request.filters)),
            ("dynamic_filters", filters(&self.dynamic_filters)),
            ("limit", self.request.limit.map(|rows| rows.to_string())),
        ];
        let details =
            Vec::from_iter(details.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))));
        match format {
            DisplayFormatType::TreeRender => f.write_str(&details.join("\n")),
            _ => write!(f, "{}: {}", self.name(), details.join(", ")),
        }
    }
}
