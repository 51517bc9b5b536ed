//! Bounds and counts, in the table's types.

use std::ops::{Bound, Range};

use foldhash::HashMap;
use icesift_expr::{Column, Facts, May, Scalar, Value};

/// What some rows of a column may hold.
#[derive(Clone)]
pub struct Summary {
    /// Null for an open end.
    pub lower: Scalar,
    pub upper: Scalar,
    pub may_be_null: bool,
    pub may_be_nan: bool,
    pub has_values: bool,
}

impl Summary {
    pub const ANYTHING: Self =
        Self { lower: Scalar::Null, upper: Scalar::Null, may_be_null: true, may_be_nan: true, has_values: true };

    /// Of no rows at all.
    pub const NOTHING: Self =
        Self { lower: Scalar::Null, upper: Scalar::Null, may_be_null: false, may_be_nan: false, has_values: false };

    /// It may be a little wider, as its bounds are inclusive.
    pub fn of(may: May<'_>) -> Self {
        let (lower, upper) = may.range.unwrap_or((Bound::Unbounded, Bound::Unbounded));
        let [lower, upper] = [lower, upper].map(|bound| end(bound).map_or(Scalar::Null, Scalar::from));
        Self { lower, upper, may_be_null: may.null, may_be_nan: may.nan, has_values: may.range.is_some() }
    }

    pub fn of_constant(value: &Scalar) -> Self {
        let may = May::only(value.value());
        Self {
            lower: value.clone(),
            upper: value.clone(),
            may_be_null: may.null,
            may_be_nan: may.nan,
            has_values: may.range.is_some(),
        }
    }

    pub fn of_positions(rows: Range<u64>) -> Self {
        let (lower, upper) = (Scalar::Int(rows.start.into()), Scalar::Int(i128::from(rows.end) - 1));
        Self { lower, upper, may_be_null: false, ..Self::ANYTHING }
    }

    /// Of these rows and those together.
    pub fn or(&self, other: &Self) -> Self {
        let ranges = [self.may().range, other.may().range];
        let lowest = ranges.iter().flatten().map(|(lower, _)| end(*lower)).min_by_key(|end| end.map(Value::key));
        let upper_ends = ranges.iter().flatten().map(|(_, upper)| end(*upper));
        let highest = upper_ends.max_by_key(|end| (end.is_none(), end.map(Value::key)));
        Self {
            lower: lowest.flatten().map_or(Scalar::Null, Scalar::from),
            upper: highest.flatten().map_or(Scalar::Null, Scalar::from),
            may_be_null: self.may_be_null || other.may_be_null,
            may_be_nan: self.may_be_nan || other.may_be_nan,
            has_values: self.has_values || other.has_values,
        }
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let allocated = |bound: &Scalar| if let Scalar::Bytes(bytes) = bound { bytes.len() + 32 } else { 0 };
        size_of::<Self>() + allocated(&self.lower) + allocated(&self.upper)
    }

    pub fn may(&self) -> May<'_> {
        let range = May::between(self.lower.value(), self.upper.value()).range.filter(|_| self.has_values);
        May { null: self.may_be_null, nan: self.may_be_nan, range, sieve: None }
    }
}

fn end(bound: Bound<Value<'_>>) -> Option<Value<'_>> {
    match bound {
        Bound::Included(value) | Bound::Excluded(value) => Some(value),
        Bound::Unbounded => None,
    }
}

/// Facts about the same rows of several columns, by field id.
#[derive(Default)]
pub struct Summaries(pub HashMap<i32, Summary>);

impl Facts for Summaries {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        self.0.get(&column.id).map(Summary::may)
    }
}
