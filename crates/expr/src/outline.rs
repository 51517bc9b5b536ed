//! A value set in the terms that other filter languages have: lists, ranges, and tests for null and NaN.

use std::ops::Bound;

use crate::cuts::Cut;
use crate::{Scalar, Value, ValueSet};

/// The parts whose union is a [`ValueSet`].
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub null: bool,
    pub nan: bool,
    pub points: Vec<Scalar>,
    pub ranges: Vec<(Bound<Scalar>, Bound<Scalar>)>,
}

impl ValueSet {
    /// A float's zero is two values, and so a range.
    pub fn outline(&self) -> Outline {
        let bound = |cut: Option<&Cut>, is_upper| match cut {
            Some(cut) if cut.above == is_upper => Bound::Included(cut.value.clone()),
            Some(cut) => Bound::Excluded(cut.value.clone()),
            None => Bound::Unbounded,
        };
        let mut outline = Outline { null: self.null, nan: self.nan, ..Outline::default() };
        for (start, end) in self.ranges() {
            match start.zip(end).and_then(|(start, end)| start.point_until(end)) {
                Some(point) if point != Value::Float(0.0) => outline.points.push(point.into()),
                _ => outline.ranges.push((bound(start, false), bound(end, true))),
            }
        }
        outline
    }

    /// The values that the set lacks, if they are a list. NaN counts as a value, and null does not.
    pub fn exceptions(&self, type_has_nan: bool) -> Option<Vec<Scalar>> {
        let others = self.others(type_has_nan).outline();
        (!others.nan && others.ranges.is_empty()).then_some(others.points)
    }
}
