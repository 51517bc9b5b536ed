//! Simplifications that hold where only "true or not" matters: along the `AND`s and `OR`s from a filter's root.

use std::ops::Range;

use arrow::datatypes::DataType;
use foldhash::HashMap;

use crate::cuts::Cut;
use crate::{Comparison, Expr, Op, Scalar, ValueSet};

impl Expr {
    /// This boolean as a filter: flat, with a value set for every leaf that has one.
    pub fn to_filter(&self) -> Self {
        let truth = |column: &Expr, truth| column.clone().in_set(ValueSet::points([Scalar::Int(truth)]));
        match (self.op(), self.args()) {
            (op @ (Op::And | Op::Or), terms) => junction(op, terms.iter().map(Self::to_filter).collect(), |_| true),
            (Op::Literal(_), _) => Self::constant(self.is_true()),
            (Op::Column(_), _) => truth(self, 1),
            (Op::In(set), _) if !set.null && set.has_no_values() => Self::constant(false),
            (Op::Not, [inner]) => match (inner.op(), inner.args()) {
                (Op::Column(_), _) => truth(inner, 0),
                (Op::In(set), [input]) => input.clone().in_set(set.others(input.data_type().is_floating())).to_filter(),
                _ => self.clone(),
            },
            _ => self.clone(),
        }
    }

    /// Splits a filter into the conjuncts that can't fail and those that can.
    pub fn split_fallible(&self) -> (Self, Self) {
        if !self.can_fail() {
            return (self.clone(), Self::constant(true));
        }
        let (fallible, safe) = self.conjuncts().iter().cloned().partition(Self::can_fail);
        (join(&Op::And, safe), join(&Op::And, fallible))
    }

    /// The strict `rest` for which this is exactly `column IS NULL OR rest`, if a leaf admits null and there is one.
    pub fn without_null_test(&self) -> Option<Self> {
        let terms = if matches!(self.op(), Op::Or) { self.args() } else { std::slice::from_ref(self) };
        let strict_part = |term: &Expr| match (term.op(), term.args()) {
            (Op::In(set), [input]) if set.null && input.as_column().is_some() => {
                input.clone().in_set(set.with_null(false))
            }
            _ => term.clone(),
        };
        let rest = join(&Op::Or, terms.iter().map(strict_part).collect());
        (!self.is_strict() && rest.is_strict()).then_some(rest)
    }

    /// The filter for the rows that pass both filters.
    pub fn narrowed_by(&self, other: Self) -> Self {
        if other.is_true() { self.clone() } else { Self::all_of(vec![self.clone(), other]) }
    }

    /// The filter for the rows in which this has one of the values, none of which is null or NaN.
    pub fn is_among(self, values: impl IntoIterator<Item = Scalar>) -> Self {
        self.in_set(ValueSet::points(values))
    }

    /// The filter for the rows in which this integer lies in a range that is not empty.
    pub fn is_within(self, range: Range<i128>) -> Self {
        let [start, end] = [range.start, range.end].map(|int| Cut { value: Scalar::Int(int), above: false });
        self.in_set(ValueSet::held_by(&[&ValueSet::above(start), &ValueSet::below(end)], 2))
    }

    /// The filter for the rows that pass all of these.
    pub fn all_of(terms: Vec<Self>) -> Self {
        junction(&Op::And, terms, |set| !set.is_long())
    }

    /// The three-valued `OR` of both, as it stands.
    pub fn or(self, other: Self) -> Self {
        join(&Op::Or, vec![self, other])
    }

    /// The three-valued `AND` of both, as it stands.
    pub fn and(self, other: Self) -> Self {
        join(&Op::And, vec![self, other])
    }

    /// The filter `self = constant`, with a value set if the constant is of the same type.
    pub fn equals(self, constant: Self) -> Self {
        match constant.as_literal().and_then(Scalar::value) {
            _ if self.data_type().is_null() => Self::constant(false),
            Some(value) if constant.data_type() == self.data_type() && !value.is_nan() => {
                self.in_set(ValueSet::points([value.into()]))
            }
            _ => Self::new(Op::Compare(Comparison::Equal), vec![self, constant], DataType::Boolean),
        }
    }
}

/// `AND` or `OR` over these terms, as they stand.
pub(crate) fn join(op: &Op, mut terms: Vec<Expr>) -> Expr {
    match terms.len() {
        0 => Expr::constant(*op == Op::And),
        1 => terms.swap_remove(0),
        _ => Expr::new(op.clone(), terms, DataType::Boolean),
    }
}

type MayMerge = fn(&ValueSet) -> bool;

/// `AND` or `OR` over filters: flattened, with the sibling sets that `may_merge` merged, and the terms that can
/// fail last.
pub(crate) fn junction(op: &Op, mut terms: Vec<Expr>, may_merge: MayMerge) -> Expr {
    let decisive = *op == Op::Or;
    if terms.iter().any(|term| term.op() == op) {
        let flatten = |term: &Expr| if term.op() == op { term.args().to_vec() } else { vec![term.clone()] };
        terms = terms.iter().flat_map(flatten).collect();
    }
    if terms.iter().filter(|term| mergeable(term, may_merge).is_some()).nth(1).is_some() {
        terms = merge_sets(op, &terms, may_merge);
    }
    if terms.iter().any(|term| term.as_truth() == Some(decisive)) {
        return Expr::constant(decisive);
    }
    terms.retain(|term| term.as_truth().is_none());
    terms.sort_by_key(Expr::can_fail);
    join(op, terms)
}

fn mergeable(term: &Expr, may_merge: MayMerge) -> Option<(&Expr, &ValueSet)> {
    match (term.op(), term.args()) {
        (Op::In(set), [input]) if !input.can_fail() && may_merge(set) => Some((input, set)),
        _ => None,
    }
}

/// Merges the sets on each input in the place of the first. All at once, so that a long chain costs one sort.
fn merge_sets(op: &Op, terms: &[Expr], may_merge: MayMerge) -> Vec<Expr> {
    let mut sets_by_input = HashMap::<&Expr, Vec<&ValueSet>>::default();
    for (input, set) in terms.iter().filter_map(|term| mergeable(term, may_merge)) {
        sets_by_input.entry(input).or_default().push(set);
    }
    let merged = terms.iter().filter_map(|term| {
        let Some((input, _)) = mergeable(term, may_merge) else { return Some(term.clone()) };
        let sets = sets_by_input.remove(input)?;
        let quorum = if *op == Op::And { sets.len() } else { 1 };
        Some(if sets.len() == 1 {
            term.clone()
        } else {
            input.clone().in_set(ValueSet::held_by(&sets, quorum)).to_filter()
        })
    });
    merged.collect()
}
