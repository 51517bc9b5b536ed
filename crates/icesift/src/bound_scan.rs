//! All that a scan is, once its names have been resolved.

use std::ops::Range;
use std::sync::Arc;

use icesift_error::{Result, Warning};
use icesift_expr::{BindOptions, Expr, Field, SortKey, bind_with_notes};
use icesift_table::FileTask;
use once_cell::race::OnceBox;
use serde::{Deserialize, Serialize};

use crate::clauses::Names;
use crate::columns::Projection;
use crate::predicate::RowFilter;
use crate::run::{Run, Settings};
use crate::source::Source;

#[derive(Clone)]
pub(crate) struct BoundScan {
    pub source: Arc<dyn Source>,
    /// The source's columns and its metadata columns.
    pub fields: Arc<[Field]>,
    pub filter: Expr,
    /// The filter as it was given, by which a stored plan knows its scan.
    pub unbound_filter: Arc<(RowFilter, BindOptions)>,
    /// For `explain`.
    pub filter_notes: Vec<String>,
    pub projection: Projection,
    /// The columns as they were given, and whether their strings are views.
    pub unbound_columns: Arc<(Vec<String>, bool)>,
    /// Empty for plan order. Otherwise there is a limit.
    pub order: Vec<SortKey>,
    pub unbound_order: Arc<[String]>,
    pub limit: Option<u64>,
    /// The tasks, if they have been planned once and for all.
    pub plan: Option<Arc<[FileTask]>>,
    /// What is done to the tasks, one after another.
    pub arrangements: Vec<Arrangement>,
    /// The tasks before any of that. The first to run of the scans that are arranged from one plans them for all.
    pub whole_plan: Arc<OnceBox<Vec<FileTask>>>,
    /// If it is shuffled.
    pub mixing: Option<Mixing>,
    /// Those of opening the table.
    pub warnings: Arc<[Warning]>,
    pub settings: Settings,
}

/// A choice among a plan's rows, or a new order of its tasks.
#[derive(Clone)]
pub(crate) enum Arrangement {
    /// One of `count` shares of about equal bytes.
    Shard {
        index: usize,
        count: usize,
    },
    /// One of `count` shares of equal matching rows.
    EvenShard {
        index: usize,
        count: usize,
    },
    /// The matching rows that have these places in plan order.
    Rows(Range<u64>),
    Sample {
        fraction: f64,
        seed: u64,
    },
    /// A task for each row group.
    RowGroups,
    Permute {
        seed: u64,
    },
}

/// How the rows of a shuffled scan's tasks are mixed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mixing {
    pub seed: u64,
    /// In rows, if the caller chose it.
    pub window: Option<u64>,
}

impl BoundScan {
    /// The same scan, of just these tasks.
    pub fn with_plan(&self, tasks: Arc<[FileTask]>) -> Self {
        Self { plan: Some(tasks), arrangements: Vec::new(), ..self.clone() }
    }

    pub fn arranged(&self, arrangement: Arrangement) -> Self {
        Self { arrangements: [&self.arrangements[..], &[arrangement]].concat(), ..self.clone() }
    }

    /// What `now()` gives, in microseconds since 1970.
    pub fn now(&self) -> i64 {
        self.unbound_filter.1.now
    }

    /// The same scan, as if it had been built at another time. Its source is then good only for tasks already planned.
    pub fn built_at(&self, now: i64) -> Result<Self> {
        if now == self.now() {
            return Ok(self.clone());
        }
        let ((unbound, options), (columns, views)) = (&*self.unbound_filter, &*self.unbound_columns);
        let options = BindOptions { now, ..options.clone() };
        let (filter, filter_notes) = bind_with_notes(&unbound.to_tree()?, &self.fields, &options)?;
        let projection = Projection::new(columns, &self.fields, self.source.columns().len(), &options, *views)?;
        let order = Names { projection: &projection, fields: &self.fields, options: &options }
            .sort_keys(&self.unbound_order)?;
        let unbound_filter = Arc::new((unbound.clone(), options));
        Ok(Self { filter, filter_notes, projection, order, unbound_filter, ..self.clone() })
    }

    pub fn names(&self) -> Names<'_> {
        Names { projection: &self.projection, fields: &self.fields, options: &self.unbound_filter.1 }
    }

    pub fn new_run(&self) -> Arc<Run> {
        Arc::new(Run::new(&self.settings, self.source.storage(), self.source.is_remote()))
    }
}
