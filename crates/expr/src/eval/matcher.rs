//! Runs a filter window after window, learning which of its terms to try first.

use icesift_error::Result;

use super::{Scope, evaluate, true_rows};
use crate::{Column, Expr, Op, Selection};

/// A filter, and how its terms have fared so far.
pub struct Matcher {
    expr: Expr,
    /// Those of an `AND` or `OR`, in the order to run them.
    terms: Vec<Matcher>,
    cost: f64,
    rows_seen: u64,
    rows_matched: u64,
}

impl Matcher {
    /// `cost` gives the relative price of reading one row of a column.
    pub fn new(filter: &Expr, cost: &dyn Fn(&Column) -> f64) -> Self {
        fn price(expr: &Expr, cost: &dyn Fn(&Column) -> f64) -> f64 {
            expr.as_column().map_or(0.1, cost) + expr.args().iter().map(|arg| price(arg, cost)).sum::<f64>()
        }
        let (terms, cost) = match filter.op() {
            Op::And | Op::Or => {
                let terms: Vec<_> = filter.args().iter().map(|term| Self::new(term, cost)).collect();
                let cost = terms.iter().map(|term| term.cost).sum();
                (terms, cost)
            }
            _ => (Vec::new(), price(filter, cost)),
        };
        Self { expr: filter.clone(), terms, cost, rows_seen: 0, rows_matched: 0 }
    }

    /// The selected rows for which the filter is true.
    pub fn select(&mut self, scope: &dyn Scope, rows: &Selection) -> Result<Selection> {
        let matched = match self.expr.op() {
            Op::And => self.undecided(false, scope, rows)?,
            Op::Or => rows.without(&self.undecided(true, scope, rows)?),
            _ => match scope.shortcut(&self.expr, rows)? {
                Some(matched) => matched,
                None => rows.narrowed(&true_rows(&evaluate(&self.expr, scope, rows)?)),
            },
        };
        self.rows_seen += rows.count() as u64;
        self.rows_matched += matched.count() as u64;
        Ok(matched)
    }

    /// The rows in which no term comes out as `decisive`.
    fn undecided(&mut self, decisive: bool, scope: &dyn Scope, rows: &Selection) -> Result<Selection> {
        self.terms.sort_by(|a, b| a.rank(decisive).total_cmp(&b.rank(decisive)));
        let mut open = rows.clone();
        for term in &mut self.terms {
            if open.is_empty() {
                break;
            }
            let matched = term.select(scope, &open)?;
            open = if decisive { open.without(&matched) } else { matched };
        }
        Ok(open)
    }

    /// The price of each row that this term decides. Terms that can fail tie for last, so they keep their order.
    fn rank(&self, decisive: bool) -> f64 {
        if self.expr.can_fail() {
            return f64::INFINITY;
        }
        let decided = if decisive { self.rows_matched } else { self.rows_seen - self.rows_matched };
        // A term that has not run yet counts as deciding half.
        self.cost * (self.rows_seen + 2) as f64 / (decided + 1) as f64
    }
}
