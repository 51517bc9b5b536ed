//! A table for DataFusion to plan with.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DFSchema, Result, Statistics};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExecBuilder;
use icesift::{Table, engine};

use crate::blocking::{external, unblocked};
use crate::exec::IcesiftExec;
use crate::filter::translate;
use crate::request::{Request, Snapshot};

/// One snapshot of a table, as a [`TableProvider`]. Its string columns are `Utf8View`, as DataFusion's own are.
///
/// Its scans use the [session](icesift::Session) that the table was opened in, if there is one, and so its caches.
#[derive(Clone, Debug)]
pub struct IcesiftTable(pub(crate) Snapshot);

impl IcesiftTable {
    /// The table as it was when it was opened. It may be one of plain files.
    pub fn new(table: Table) -> Result<Self> {
        Snapshot::new(table, None).map(Self)
    }

    /// This snapshot, with the schema that it had.
    ///
    /// ```
    /// # use icesift_datafusion::IcesiftTable;
    /// let trips = icesift::Table::open("../../examples/trips")?;
    /// let snapshot_id = trips.snapshot_id().expect("the table has rows");
    /// let provider = IcesiftTable::at_snapshot(trips, snapshot_id)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn at_snapshot(table: Table, snapshot_id: i64) -> Result<Self> {
        Snapshot::new(table, Some(snapshot_id)).map(Self)
    }

    fn request(&self, filters: Vec<Arc<dyn PhysicalExpr>>) -> Request {
        Request { snapshot: self.0.clone(), columns: Vec::new(), filters, limit: None }
    }

    fn to_physical(&self, filter: &Expr) -> Result<Arc<dyn PhysicalExpr>> {
        let schema = DFSchema::try_from(self.schema())?;
        create_physical_expr(&unnormalize_col(filter.clone()), &schema, &ExecutionProps::new(), &Default::default())
    }

    fn support_for(&self, filter: &Expr) -> TableProviderFilterPushDown {
        // Building a scan shows whether the predicate is within icesift's limits. It reads nothing.
        match self.to_physical(filter).and_then(|filter| self.request(vec![filter]).scan()) {
            Ok(_) => TableProviderFilterPushDown::Exact,
            Err(_) => TableProviderFilterPushDown::Unsupported,
        }
    }

    async fn plan(&self, request: Request, state: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let scan = request.scan()?;
        let plan = unblocked(move || engine::plan(&scan)).await?.map_err(external)?;
        Ok(Arc::new(IcesiftExec::new(request, plan, state.config().target_partitions())?))
    }
}

#[async_trait]
impl TableProvider for IcesiftTable {
    fn schema(&self) -> SchemaRef {
        self.0.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// DataFusion may rewrite a filter after it has asked. So all are taken, and `scan` sees to what icesift can't test.
    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(filters.iter().map(|filter| self.support_for(filter)).collect())
    }

    fn statistics(&self) -> Option<Statistics> {
        let totals = engine::totals(&self.request(Vec::new()).scan().ok()?)?;
        Some(Statistics::new_unknown(&self.0.schema).with_num_rows(Precision::Inexact(totals.rows.try_into().ok()?)))
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = &self.0.schema;
        let physical = filters.iter().map(|filter| self.to_physical(filter)).collect::<Result<Vec<_>>>()?;
        let inexact = filters.iter().zip(&physical).filter(|(_, it)| !translate(&***it, schema).is_exact);
        let rest = conjunction(inexact.map(|(filter, _)| unnormalize_col(filter.clone())));
        let mut columns = projection.map_or_else(|| (0..schema.fields().len()).collect(), <[_]>::to_vec);
        let Some(rest) = rest else {
            return self.plan(Request { columns, limit, ..self.request(physical) }, state).await;
        };

        let wanted = (0..columns.len()).collect();
        let tested =
            rest.column_refs().iter().map(|it| schema.index_of(&it.name)).collect::<Result<BTreeSet<_>, _>>()?;
        columns.extend(Vec::from_iter(tested.into_iter().filter(|place| !columns.contains(place))));
        let rows = self.plan(Request { columns, ..self.request(physical) }, state).await?;
        let rest = state.create_physical_expr(rest, &rows.schema().try_into()?)?;
        Ok(Arc::new(FilterExecBuilder::new(rest, rows).apply_projection(Some(wanted))?.with_fetch(limit).build()?))
    }
}
