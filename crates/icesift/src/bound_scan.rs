//! All that a scan is, once its names have been resolved.

use std::sync::Arc;

use icesift_error::Warning;
use icesift_expr::{Expr, Field};
use icesift_table::Shipment;

use crate::columns::Projection;
use crate::run::{Run, Settings};
use crate::source::Source;

#[derive(Clone)]
pub(crate) struct BoundScan {
    pub source: Arc<dyn Source>,
    /// The source's columns and its metadata columns.
    pub fields: Arc<[Field]>,
    pub filter: Expr,
    /// For `explain`.
    pub filter_notes: Vec<String>,
    pub projection: Projection,
    pub limit: Option<u64>,
    /// Tasks that another process planned, in place of a plan of this one's.
    pub shipped_tasks: Option<Arc<Shipment>>,
    /// Indices and counts, each of a shard of the one before.
    pub shards: Vec<(usize, usize)>,
    /// Those of opening the table.
    pub warnings: Arc<[Warning]>,
    pub settings: Settings,
}

impl BoundScan {
    pub fn new_run(&self) -> Arc<Run> {
        Arc::new(Run::new(&self.settings, self.source.storage(), self.source.is_remote()))
    }
}
