//! The residual of a filter in a partition.

use std::sync::Arc;

use icesift_expr::{Column, Expr, May, Value, residual};

use crate::manifest::FieldSummary;
use crate::partition::PartitionFacts;
use crate::value::fits;
use crate::{PartitionType, Transform};

/// One spec, prepared for one filter. It is immutable, and a call keeps its state on the stack.
pub(super) struct Evaluator {
    pub partition_type: Arc<PartitionType>,
    pub filter: Expr,
    /// The positions of the partition fields that say something about one of the filter's columns.
    pub relevant: Vec<usize>,
}

impl Evaluator {
    pub fn new(partition_type: PartitionType, filter: Expr, columns: &[Column]) -> Self {
        let fields = partition_type.columns.iter().map(|column| &column.field).enumerate();
        let relevant = fields
            .filter(|(_, field)| !matches!(field.transform, Transform::Void | Transform::Unknown(_)))
            .filter(|(_, field)| columns.iter().any(|column| Some(column.id) == field.source_id))
            .map(|(position, _)| position)
            .collect();
        Self { partition_type: Arc::new(partition_type), filter, relevant }
    }

    /// `value_at` gives the partition value at a position of the spec.
    pub fn residual<'a>(&'a self, value_at: impl Fn(usize) -> Option<Value<'a>>) -> Expr {
        residual(&self.filter, &self.partition_facts(value_at))
    }

    pub fn partition_facts<'a>(&'a self, value_at: impl Fn(usize) -> Option<Value<'a>>) -> PartitionFacts<'a> {
        let mut facts = PartitionFacts::default();
        for &position in &self.relevant {
            let (column, value) = (&self.partition_type.columns[position], value_at(position));
            if column.data_type.as_ref().is_some_and(|data_type| value.is_none_or(|value| fits(value, data_type))) {
                facts.learn(column, May::only(value));
            }
        }
        facts
    }

    pub fn summary_facts<'a>(&'a self, summaries: &'a [FieldSummary]) -> PartitionFacts<'a> {
        let columns = &self.partition_type.columns;
        let mut facts = PartitionFacts::default();
        if summaries.len() == columns.len() {
            for &position in &self.relevant {
                facts.learn(&columns[position], summaries[position].may(&columns[position]));
            }
        }
        facts
    }
}
