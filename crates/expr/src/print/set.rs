//! Prints a value set as comparisons.
//!
//! A set inside another term was written as one test, and prints as one. Were its input repeated, the text of nested
//! tests would double at each level.

use arrow::datatypes::{DataType, i256};

use super::{Binding, Phrase};
use crate::cuts::Cut;
use crate::eval::Pattern;
use crate::scalar::float_at;
use crate::syntax::MAX_TERMS;
use crate::types::{Family, MAX_WIDE_DECIMAL_DIGITS, domain, family, is_wide_decimal};
use crate::wide_decimal::power_of_ten;
use crate::{Key, Scalar, ValueSet};

type Range<'a> = (Option<&'a Cut>, Option<&'a Cut>);

pub(super) struct SetPrinter<'a> {
    pub input: String,
    pub data_type: &'a DataType,
    pub is_filter: bool,
}

impl SetPrinter<'_> {
    pub fn phrase(&self, set: &ValueSet) -> Phrase {
        match self.null_test(set, false) {
            Some(test) => test,
            None if set.null => Phrase::joined(vec![self.values(set), self.test("IS NULL")], Binding::Or),
            None => self.values(set),
        }
    }

    pub fn negation(&self, set: &ValueSet) -> Phrase {
        self.null_test(set, true).unwrap_or_else(|| self.phrase(set).negated())
    }

    /// The `IS` test for a set that admits null, if there is one.
    fn null_test(&self, set: &ValueSet, negated: bool) -> Option<Phrase> {
        let others = set.null.then(|| set.others(self.data_type.is_floating()))?;
        let (has_not, what) = match (&others.cuts[..], others.starts_inside, others.nan) {
            _ if set.has_no_values() => (negated, "NULL".into()),
            ([], false, true) => (!negated, "NAN".into()),
            ([start, end], false, false) => {
                (negated, format!("DISTINCT FROM {}", self.literal(&start.point_until(end)?.into())))
            }
            _ => return None,
        };
        Some(self.test(&format!("IS {}{what}", if has_not { "NOT " } else { "" })))
    }

    fn values(&self, set: &ValueSet) -> Phrase {
        let others = set.others(self.data_type.is_floating());
        if self.is_filter && others.has_no_values() {
            return self.test("IS NOT NULL");
        }
        if self.is_filter && set.nan && set.cuts.is_empty() {
            return self.test("IS NAN");
        }
        if !others.nan
            && let Some(test) = self.one_test(&others, true)
        {
            return test;
        }
        // NaN fails every comparison that makes up the other values.
        if set.nan { self.ordinary_values(&others).negated() } else { self.ordinary_values(set) }
    }

    fn ordinary_values(&self, set: &ValueSet) -> Phrase {
        if let Some(test) = self.one_test(set, false) {
            return test;
        }
        let (mut points, mut phrases) = (Vec::new(), Vec::new());
        for range in set.ranges() {
            match range.0.zip(range.1).and_then(|(start, end)| start.point_until(end)) {
                Some(point) => points.push(point.into()),
                None => phrases.push(self.range(range)),
            }
        }
        if !points.is_empty() {
            phrases.insert(0, self.list(&points, false));
        }
        if phrases.is_empty() {
            // False, but unknown for null.
            phrases.push(self.test(&format!("< {}", self.literal(&self.lowest()))));
        }
        Phrase::joined(phrases, Binding::Or)
    }

    /// The `IN`, `LIKE` or `BETWEEN` that is true of just this set's ordinary values, or its negation.
    fn one_test(&self, set: &ValueSet, negated: bool) -> Option<Phrase> {
        if set.starts_inside || set.cuts.is_empty() {
            return None;
        }
        let not = if negated { "NOT " } else { "" };
        match (self.points(set), &set.cuts[..]) {
            (Some(points), _) => Some(self.list(&points, negated)),
            (_, [_, _]) if let Some(pattern) = Pattern::for_set(set).filter(|_| *self.data_type == DataType::Utf8) => {
                Some(self.test(&format!("{not}{pattern}")))
            }
            (_, [start, end]) if !self.is_filter && end.above => {
                let first = match &start.value {
                    Scalar::Int(int) => Scalar::Int(int + i128::from(start.above)),
                    other => (!start.above).then(|| other.clone())?,
                };
                Some(self.test(&format!("{not}BETWEEN {} AND {}", self.literal(&first), self.literal(&end.value))))
            }
            _ => None,
        }
    }

    /// The values of a set that is a list. Neighbours in a list of numbers have fused, and are taken apart if need be.
    fn points(&self, set: &ValueSet) -> Option<Vec<Scalar>> {
        let mut points = Vec::new();
        for (start, end) in set.ranges() {
            let (start, end) = (start?, end?);
            match (start.point_until(end), start.position().0, end.position().0) {
                (Some(point), ..) => points.push(point.into()),
                (_, Key::Int(first), Key::Int(end)) if !self.is_filter && set.cuts.len() > 2 => {
                    if end.saturating_sub(first) > MAX_TERMS.saturating_sub(points.len()) as i128 {
                        return None;
                    }
                    let is_float = self.data_type.is_floating();
                    let value = |key| if is_float { Scalar::Float(float_at(key as i64)) } else { Scalar::Int(key) };
                    points.extend((first..end).map(value));
                }
                _ => return None,
            }
        }
        Some(points)
    }

    fn range(&self, range: Range<'_>) -> Phrase {
        let bound = |cut: &Cut, symbols: [&str; 2]| {
            self.test(&format!("{} {}", symbols[usize::from(cut.above)], self.literal(&cut.value)))
        };
        let (from, until) = (|cut| bound(cut, [">=", ">"]), |cut| bound(cut, ["<", "<="]));
        match range {
            (Some(start), Some(end)) if !start.above && end.above => {
                self.test(&format!("BETWEEN {} AND {}", self.literal(&start.value), self.literal(&end.value)))
            }
            (Some(start), Some(end)) => Phrase::joined(vec![from(start), until(end)], Binding::And),
            (Some(start), None) => from(start),
            (None, Some(end)) => until(end),
            // True, but unknown for null and false for NaN.
            (None, None) => from(&Cut { value: self.lowest(), above: false }),
        }
    }

    fn list(&self, points: &[Scalar], negated: bool) -> Phrase {
        let (one, many) = if negated { ("!=", "NOT IN") } else { ("=", "IN") };
        match &points.iter().map(|point| self.literal(point)).collect::<Vec<_>>()[..] {
            [point] => self.test(&format!("{one} {point}")),
            points => self.test(&format!("{many} ({})", points.join(", "))),
        }
    }

    fn lowest(&self) -> Scalar {
        match family(self.data_type) {
            _ if self.data_type.is_floating() => Scalar::Float(f64::NEG_INFINITY),
            Family::Text | Family::Binary => Scalar::from(""),
            _ if is_wide_decimal(self.data_type) => {
                Scalar::wide_decimal(i256::ONE - power_of_ten(MAX_WIDE_DECIMAL_DIGITS))
            }
            Family::TimeOfDay => Scalar::Int(0),
            _ => Scalar::Int(*domain(self.data_type).start()),
        }
    }

    fn literal(&self, value: &Scalar) -> String {
        value.display(self.data_type).to_string()
    }

    fn test(&self, rest: &str) -> Phrase {
        Phrase(format!("{} {rest}", self.input), Binding::Predicate)
    }
}
