//! Partition values that their writer may have got wrong. A file that has one is not pruned by its partition.

use icesift_expr::Value;
use icesift_faults::deletes::filed_under_the_current_spec;
use icesift_faults::partitions::null_filed_as_zero;

use super::evaluator::Evaluator;
use crate::manifest::{Entry, EntryContent, FieldSummary};
use crate::{Manifest, ManifestContent};

/// Which values are in doubt in one manifest.
#[derive(Clone, Copy)]
pub(super) struct PartitionDoubts {
    nulls: bool,
    zeros: bool,
}

impl PartitionDoubts {
    pub fn of(manifest: &Manifest, specs: usize) -> Self {
        let nulls = manifest.content == ManifestContent::Deletes && filed_under_the_current_spec(specs);
        Self { nulls, zeros: null_filed_as_zero(manifest.existing) }
    }

    /// Whether a field that the filter depends on may have such a value.
    pub fn touch_summaries(self, evaluator: &Evaluator, summaries: &[FieldSummary]) -> bool {
        let mut relevant = evaluator.relevant.iter().filter_map(|&position| summaries.get(position));
        self.zeros || self.nulls && relevant.any(FieldSummary::may_be_null)
    }

    /// Whether a field that the filter depends on has such a value.
    #[inline]
    pub fn touch_entry(self, evaluator: &Evaluator, entry: &Entry<'_>) -> bool {
        let is_doubted = |&position: &usize| match entry.partition_value(position) {
            None => self.nulls && entry.content == EntryContent::PositionDeletes,
            Some(value) => self.zeros && matches!(value, Value::Int(0) | Value::Float(0.0) | Value::Bytes([])),
        };
        (self.nulls || self.zeros) && evaluator.relevant.iter().any(is_doubted)
    }
}
