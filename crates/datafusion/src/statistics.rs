//! What a plan tells DataFusion's optimizer.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::stats::Precision;
use datafusion::common::{ColumnStatistics, ScalarValue, Statistics};
use icesift::{ScanPlan, engine};

/// The guess that DataFusion makes for a filter that it knows nothing about: one row in this many passes.
const UNDECIDED_ROWS_PER_MATCH: u64 = 5;

/// Bounds are never exact, since DataFusion would then give them as the answer to `min` and `max`.
pub(crate) fn of(plan: &ScanPlan, schema: &Schema, limit: Option<usize>) -> Statistics {
    let num_rows = engine::row_counts(plan).map_or(Precision::Absent, |counts| {
        let rows = counts.matching.saturating_add(counts.undecided.div_ceil(UNDECIDED_ROWS_PER_MATCH));
        let rows = usize::try_from(rows).unwrap_or(usize::MAX).min(limit.unwrap_or(usize::MAX));
        if counts.are_exact { Precision::Exact(rows) } else { Precision::Inexact(rows) }
    });
    let scanned = plan.schema();
    let column = |name: &str| {
        let inexact =
            |bound: ArrayRef| ScalarValue::try_from_array(&bound, 0).map_or(Precision::Absent, Precision::Inexact);
        let bounds = scanned.index_of(name).ok().and_then(|place| engine::bounds(plan, place));
        let [min_value, max_value] = bounds.map_or([Precision::Absent, Precision::Absent], |it| it.map(inexact));
        ColumnStatistics { min_value, max_value, ..ColumnStatistics::new_unknown() }
    };
    let column_statistics = schema.fields().iter().map(|field| column(field.name())).collect();
    let mut statistics = Statistics { num_rows, total_byte_size: Precision::Absent, column_statistics };
    statistics.calculate_total_byte_size(schema);
    statistics
}
