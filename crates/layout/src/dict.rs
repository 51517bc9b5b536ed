//! Rows stored as codes into a list of distinct values.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use arrow::array::{ArrayRef, AsArray, BooleanBufferBuilder, UInt32Array};
use arrow::datatypes::{DataType, UInt32Type};
use icesift_error::Result;
use icesift_expr::{Column, Expr, Op, Selection, bits, true_rows};

use crate::LayoutPlan;
use crate::expression::Expression;
use crate::gather::Dictionary;
use crate::leaf::test_codes;
use crate::plan::{Node, get_or_try_init};
use crate::split::{Subexpression, combine};

/// With this many values for each row that is read, most of a dictionary is not worth decoding.
const SPARSE: usize = 512;

pub(crate) struct Dict {
    pub codes: LayoutPlan,
    pub values: LayoutPlan,
    dictionary: RefCell<Option<Rc<Dictionary>>>,
    /// For boolean values: which are true, or `None` if none is.
    truths: OnceCell<Option<Vec<bool>>>,
}

impl LayoutPlan {
    /// `codes` are `UInt32` indices into `values`, and their leaf fails on one that is out of range.
    ///
    /// A null row has a null code, so a null among the stored values is never looked up.
    pub fn dict(codes: LayoutPlan, values: LayoutPlan) -> Self {
        let (data_type, rows) = (values.data_type().clone(), codes.rows());
        let node = Dict { codes, values, dictionary: RefCell::default(), truths: OnceCell::new() };
        Self::new(Node::Dict(node), data_type, rows)
    }
}

/// Expression × Dict: evaluates the expression once for each value, and keeps the codes.
pub(crate) fn push_down(parent: &Expression, child: &Dict) -> Option<LayoutPlan> {
    let Expression { expr, role, .. } = parent;
    let columns = expr.columns();
    // Anything but a boolean may be costlier to look up than to compute. Something that can fail might do so
    // on a value that no selected row has.
    if *expr.data_type() != DataType::Boolean || expr.can_fail() || expr.uses_row_index() {
        return None;
    }
    let [root @ Column { path, .. }] = &columns[..] else { return None };
    if !path.is_empty() {
        return None;
    }
    // A null code gives null whatever the values are, which only a strict expression agrees with.
    if expr.is_strict() {
        return Some(LayoutPlan::dict(child.codes.clone(), child.values.under(expr.clone(), *role)));
    }
    let strict = expr.without_null_test()?;
    let is_null = Expr::column(Column { data_type: DataType::UInt32, ..root.clone() }).is_null();
    if matches!(strict.op(), Op::In(set) if set.has_no_values()) {
        return Some(child.codes.under(is_null, *role));
    }
    let parts = [
        Subexpression::new("is_null", child.codes.under(is_null, *role)),
        Subexpression::new("matches", parent.child.under(strict, *role)),
    ];
    let either = parts[0].reference(0).or(parts[1].reference(1));
    Some(combine(parts.into(), parent.child.rows()).under(either, *role))
}

/// The selected rows whose code is true in `truths`. Leaves test their codes as they are stored.
fn select(codes: &LayoutPlan, truths: &[bool], rows: &Selection) -> Result<Selection> {
    Ok(match codes.node() {
        Node::Chunked(node) => return node.select_by(rows, |codes, rows| select(codes, truths, rows)),
        Node::Leaf(codes) => codes.select_codes(truths, rows)?,
        _ => rows.narrowed(&test_codes(&codes.read(rows)?, truths)),
    })
}

impl Dict {
    pub fn read_values(&self) -> Result<ArrayRef> {
        self.values.read(&Selection::all(0..self.values.rows()))
    }

    fn dictionary(&self) -> Result<Rc<Dictionary>> {
        let dictionary =
            self.dictionary.take().map_or_else(|| self.read_values().map(Dictionary::new).map(Rc::new), Ok)?;
        self.dictionary.replace(Some(dictionary.clone()));
        Ok(dictionary)
    }

    pub fn release(&self) {
        self.dictionary.take();
    }

    pub fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let (dictionary, codes) = self.look_up(rows)?;
        dictionary.gather(&codes)
    }

    fn is_sparse(&self, rows: &Selection) -> bool {
        rows.count() * SPARSE < self.values.rows() && self.dictionary.borrow().is_none()
    }

    /// The codes of these rows, and a dictionary for them. For a few rows, it has only their own values.
    fn look_up(&self, rows: &Selection) -> Result<(Rc<Dictionary>, UInt32Array)> {
        let codes = self.codes.read(rows)?.as_primitive::<UInt32Type>().clone();
        if !self.is_sparse(rows) {
            return Ok((self.dictionary()?, codes));
        }
        let mut distinct: Vec<_> = codes.iter().flatten().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let mut wanted = BooleanBufferBuilder::new(0);
        wanted.append_n(distinct.last().map_or(0, |last| *last as usize + 1), false);
        distinct.iter().for_each(|code| wanted.set_bit(*code as usize, true));
        let values = self.values.read(&Selection::new(0, wanted.finish()))?;
        Ok((Rc::new(Dictionary::new(values)), codes.unary(|code| distinct.partition_point(|it| *it < code) as u32)))
    }

    pub fn select(&self, rows: &Selection) -> Result<Selection> {
        let truths = get_or_try_init(&self.truths, || {
            let truths = true_rows(&self.read_values()?);
            Ok(truths.has_true().then(|| bits::to_bools(&truths)))
        })?;
        truths.as_ref().map_or_else(|| Ok(Selection::none(rows.window())), |truths| select(&self.codes, truths, rows))
    }

    /// A small page of codes can stand for gigabytes of strings.
    pub fn weigh(&self, rows: &Selection, budget: usize) -> Result<usize> {
        match self.values.data_type() {
            DataType::Utf8 | DataType::Binary => {}
            DataType::FixedSizeBinary(width) => return Ok(rows.count() * *width as usize),
            other => return Ok(rows.count() * other.primitive_width().unwrap_or(1)),
        }
        if !self.is_sparse(rows) {
            let at_most = rows.count() * (4 + self.dictionary()?.longest());
            if at_most <= budget {
                return Ok(at_most);
            }
        }
        if 4 * rows.count() > budget {
            return Ok(4 * rows.count());
        }
        let (dictionary, codes) = self.look_up(rows)?;
        Ok(4 * codes.len() + dictionary.total_len(&codes))
    }
}
