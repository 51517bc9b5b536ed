//! Prints a value set as comparisons.

use arrow::datatypes::DataType;

use super::{Binding, Phrase};
use crate::set::Cut;
use crate::{Scalar, ValueSet};

pub(super) fn phrase(input: &str, data_type: &DataType, set: &ValueSet, is_filter: bool) -> Phrase {
    let printer = SetPrinter { input, data_type, is_filter };
    let values = (!set.null || !set.has_no_values()).then(|| printer.values(set));
    Phrase::joined(values.into_iter().chain(set.null.then(|| printer.test("IS NULL"))).collect(), Binding::Or)
}

struct SetPrinter<'a> {
    input: &'a str,
    data_type: &'a DataType,
    is_filter: bool,
}

impl SetPrinter<'_> {
    fn values(&self, set: &ValueSet) -> Phrase {
        let is_float = self.data_type.is_floating();
        let others = set.others(is_float);
        if self.is_filter && set.cuts.is_empty() {
            match (set.starts_inside, set.nan) {
                (true, _) if others.has_no_values() => return self.test("IS NOT NULL"),
                (true, _) => {
                    return Phrase::joined(vec![self.test("IS NOT NULL"), self.test("IS NOT NAN")], Binding::And);
                }
                (false, true) => return self.test("IS NAN"),
                (false, false) => {}
            }
        }
        match self.points_and_ranges(&others) {
            (points, ranges) if ranges.is_empty() && !points.is_empty() && !others.nan => {
                self.list(&points, "!=", "NOT IN")
            }
            // NaN fails every comparison that makes up the other values.
            _ if set.nan => self.ordinary_values(&others).negated(),
            _ => self.ordinary_values(set),
        }
    }

    fn ordinary_values(&self, set: &ValueSet) -> Phrase {
        let (points, mut phrases) = self.points_and_ranges(set);
        if !points.is_empty() {
            phrases.insert(0, self.list(&points, "=", "IN"));
        }
        if phrases.is_empty() {
            // False, but unknown for null.
            phrases.push(self.test(&format!("< {}", self.input)));
        }
        Phrase::joined(phrases, Binding::Or)
    }

    fn points_and_ranges(&self, set: &ValueSet) -> (Vec<String>, Vec<Phrase>) {
        let literal = |value: &Scalar| value.display(self.data_type).to_string();
        let from = |cut: &Cut| self.test(&format!("{} {}", if cut.above { ">" } else { ">=" }, literal(&cut.value)));
        let until = |cut: &Cut| self.test(&format!("{} {}", if cut.above { "<=" } else { "<" }, literal(&cut.value)));
        let (mut points, mut ranges) = (Vec::new(), Vec::new());
        for range in set.ranges() {
            ranges.push(match range {
                (Some(start), Some(end)) if let Some(point) = start.point_until(end) => {
                    points.push(literal(&point.into()));
                    continue;
                }
                (Some(start), Some(end)) if !start.above && end.above => {
                    self.test(&format!("BETWEEN {} AND {}", literal(&start.value), literal(&end.value)))
                }
                (Some(start), Some(end)) => Phrase::joined(vec![from(start), until(end)], Binding::And),
                (Some(start), None) => from(start),
                (None, Some(end)) => until(end),
                // True, but unknown for null and false for NaN.
                (None, None) => self.test(&format!("= {}", self.input)),
            });
        }
        (points, ranges)
    }

    fn list(&self, points: &[String], one: &str, many: &str) -> Phrase {
        match points {
            [point] => self.test(&format!("{one} {point}")),
            _ => self.test(&format!("{many} ({})", points.join(", "))),
        }
    }

    fn test(&self, rest: &str) -> Phrase {
        Phrase(format!("{} {rest}", self.input), Binding::Predicate)
    }
}
