//! What all the tasks of one run are read with.

use std::sync::Arc;

use arrow::array::RecordBatch;
use icesift_error::Result;
use icesift_expr::{Column, Expr, Field};
use icesift_format::{File, Footer};
use icesift_table::{LAST_UPDATED_SEQUENCE_NUMBER_ID, Partition, ROW_ID_ID};

use crate::bound_scan::BoundScan;
use crate::run::Run;
use crate::scheduler::Outlet;
use crate::sink::Sink;
use crate::source::Source;

/// Enough rows to spread a window's fixed costs, and few enough for their codes and masks to stay in cache.
pub(super) const WINDOW_ROWS: usize = 64 << 10;

pub(super) type BatchOutlet<'a> = Outlet<'a, RecordBatch>;

pub(crate) struct Reader {
    pub run: Arc<Run>,
    pub sink: Arc<dyn Sink>,
    pub(super) source: Arc<dyn Source>,
    pub(super) fields: Arc<[Field]>,
    /// Whether the filter or the sink needs a column of row lineage.
    pub(super) uses_lineage: bool,
}

impl Reader {
    pub fn new(scan: &BoundScan, run: Arc<Run>, sink: Arc<dyn Sink>) -> Arc<Self> {
        let is_lineage = |column: &Column| matches!(column.id, ROW_ID_ID | LAST_UPDATED_SEQUENCE_NUMBER_ID);
        let uses_lineage = [&scan.filter, sink.columns()].map(Expr::columns).iter().flatten().any(is_lineage);
        Arc::new(Self { run, sink, source: scan.source.clone(), fields: scan.fields.clone(), uses_lineage })
    }

    /// A data or delete file, matched to these fields.
    pub(super) fn bind(
        &self,
        fields: &[Field],
        footer: Arc<dyn Footer>,
        path: &str,
        partition: &Partition,
    ) -> Result<Arc<dyn File>> {
        let columns = self.source.match_columns(fields, &*footer, path, partition)?;
        Ok(footer.bind(columns, self.run.tally.pages.clone()))
    }
}
