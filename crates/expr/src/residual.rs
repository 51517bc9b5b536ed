//! The one function that prunes at every level.

use std::ops::Bound;

use crate::eval::fold;
use crate::filter::{join, junction};
use crate::{Column, Expr, Facts, May, Op, Scalar, Sieve, Value, ValueSet};

/// What is left of `filter` for rows of which `facts` hold. It picks the same rows from them.
///
/// When the facts decide nothing, the result is `filter` itself, not a copy.
pub fn residual(filter: &Expr, facts: &(impl Facts + ?Sized)) -> Expr {
    match reduce(filter, facts) {
        Outcome::Stays => filter.clone(),
        Outcome::Decided(truth) => Expr::constant(truth),
        Outcome::Smaller(rest) => rest,
    }
}

/// Whether a filter lists the values that it wants, so that a hash or a membership filter could rule it out.
pub fn names_only_points(filter: &Expr) -> bool {
    struct Nothing;

    impl Sieve for Nothing {
        fn may_hold(&self, _: Value<'_>) -> bool {
            false
        }
    }

    impl Facts for Nothing {
        fn may(&self, _: &Column) -> Option<May<'_>> {
            Some(May { null: false, nan: false, sieve: Some(self), ..May::ANYTHING })
        }
    }

    residual(filter, &Nothing).is_false()
}

/// The value that `expr` has in all rows of which `facts` hold, if they show that there is only one.
pub fn constant_value(expr: &Expr, facts: &dyn Facts) -> Option<Scalar> {
    // Any one row gives the only candidate, and `residual` says whether all the others agree.
    let mut has_sample = true;
    let sample = expr.replace(&mut |expr| {
        let may = facts.may(expr.as_fact_column()?);
        let value = may.and_then(|may| match may.range {
            Some((Bound::Included(lowest), _)) => Some(Some(lowest)),
            _ => only_value(&may, expr),
        });
        has_sample &= value.is_some();
        Some(Expr::literal(value?.map_or(Scalar::Null, Scalar::from), expr.data_type().clone()))
    });
    let candidate = has_sample.then(|| fold(&sample))??.as_literal()?.clone();
    let only_candidate = match candidate.value() {
        None => ValueSet::nulls(),
        Some(value) if value.is_nan() => ValueSet { nan: true, ..ValueSet::default() },
        Some(_) => ValueSet::points([candidate.clone()]),
    };
    residual(&expr.clone().in_set(only_candidate), facts).is_true().then_some(candidate)
}

enum Outcome {
    Stays,
    Decided(bool),
    Smaller(Expr),
}

fn reduce(filter: &Expr, facts: &(impl Facts + ?Sized)) -> Outcome {
    let verdict = match (filter.op(), filter.args()) {
        (op @ (Op::And | Op::Or), terms) => return reduce_junction(op, terms, facts),
        (Op::Literal(_) | Op::Undecided, _) => None,
        (Op::In(set), [input]) if let Some(column) = input.as_fact_column() => {
            facts.may(column).and_then(|may| set.verdict(&may, column.data_type.is_floating()))
        }
        _ if facts.implied_by(filter).is_some_and(|implied| residual(implied, facts).is_false()) => Some(false),
        _ => decide_opaque(filter, facts),
    };
    verdict.map_or(Outcome::Stays, Outcome::Decided)
}

fn reduce_junction(op: &Op, terms: &[Expr], facts: &(impl Facts + ?Sized)) -> Outcome {
    let decisive = matches!(op, Op::Or);
    // Nothing is allocated until a term is known to survive next to one that changed.
    let mut kept = Vec::new();
    let (mut copied_until, mut reshaped) = (0, false);
    for (index, term) in terms.iter().enumerate() {
        let replacement = match reduce(term, facts) {
            Outcome::Stays => continue,
            Outcome::Decided(truth) if truth == decisive => return Outcome::Decided(truth),
            Outcome::Decided(_) => None,
            Outcome::Smaller(rest) => Some(rest),
        };
        reshaped |= replacement.is_some();
        kept.extend(terms[copied_until..index].iter().cloned().chain(replacement));
        copied_until = index + 1;
    }
    if copied_until == 0 {
        return Outcome::Stays;
    }
    kept.extend_from_slice(&terms[copied_until..]);
    if kept.is_empty() {
        return Outcome::Decided(!decisive);
    }
    // Dropping terms leaves a junction in normal form; a term that shrank may now merge with its siblings.
    // This runs for each file and row group, so a long set is left as it is.
    let rest = if reshaped { junction(op, kept, |set| !set.is_long()) } else { join(op, kept) };
    rest.as_truth().map_or(Outcome::Smaller(rest), Outcome::Decided)
}

/// Evaluates a leaf all of whose columns are constant. One that fails stays, for rows that its guards let through.
fn decide_opaque(leaf: &Expr, facts: &(impl Facts + ?Sized)) -> Option<bool> {
    fn is_constant(expr: &Expr, facts: &(impl Facts + ?Sized)) -> bool {
        match expr.as_fact_column() {
            Some(column) => facts.may(column).is_some_and(|may| only_value(&may, expr).is_some()),
            None => expr.args().iter().all(|arg| is_constant(arg, facts)),
        }
    }
    if !is_constant(leaf, facts) {
        return None;
    }
    let substituted = leaf.replace(&mut |expr| {
        let value = only_value(&facts.may(expr.as_fact_column()?)?, expr)?;
        Some(Expr::literal(value.map_or(Scalar::Null, Scalar::from), expr.data_type().clone()))
    });
    fold(&substituted).map(|folded| folded.is_true())
}

/// The value that all rows hold, where the inner `None` is null.
fn only_value<'a>(may: &May<'a>, column: &Expr) -> Option<Option<Value<'a>>> {
    match (may.null, may.nan && column.data_type().is_floating(), may.range) {
        (true, false, None) => Some(None),
        (false, true, None) => Some(Some(Value::Float(f64::NAN))),
        // Bounds of zero leave its sign open, and a cast to a string would show it.
        (false, false, Some((Bound::Included(lower), Bound::Included(upper)))) => {
            (lower == upper && lower != Value::Float(0.0)).then_some(Some(lower))
        }
        _ => None,
    }
}
