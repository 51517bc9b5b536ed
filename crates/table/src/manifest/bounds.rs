//! The range of values that a recorded pair of bounds leaves possible.

use std::ops::Bound::{Excluded, Included, Unbounded};

use arrow::datatypes::DataType;
use icesift_expr::{May, Value};
use icesift_faults::bounds::upper_bound_cut_short;

use crate::value::from_bound;

/// Bounds as a manifest or a manifest list has them.
pub(super) struct Bounds<'a> {
    pub lower: Option<&'a [u8]>,
    pub upper: Option<&'a [u8]>,
    /// [`past_prefix`](crate::value::past_prefix) of the upper bound, in case that is only the start of a value.
    pub past_upper: Option<&'a [u8]>,
}

impl<'a> Bounds<'a> {
    /// `nan` is whether the counts or flags beside the bounds allow for NaN.
    #[inline(always)]
    pub fn may(self, data_type: &DataType, null: bool, nan: bool) -> May<'a> {
        let (lower, upper) =
            (self.lower.and_then(|it| from_bound(it, data_type)), self.upper.and_then(|it| from_bound(it, data_type)));
        let mut may = May { null, nan, ..May::between(lower, upper) };
        match (upper, &mut may.range) {
            (Some(Value::Bytes(upper)), Some((_, end @ Included(_)))) if upper_bound_cut_short(upper, data_type) => {
                *end = self.past_upper.map(Value::Bytes).map_or(Unbounded, Excluded);
            }
            _ => may.nan |= lower.is_some_and(Value::is_nan) || upper.is_some_and(Value::is_nan),
        }
        may
    }
}
