//! Evaluation over Arrow arrays, under a row selection.

mod arithmetic;
mod cast;
mod compare;
mod like;
mod like_engine;
mod matcher;
mod membership;
mod packed;
mod strings;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, StructArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{interleave, is_null, not, nullif};
use arrow::datatypes::DataType;
pub use cast::cast;
use icesift_error::{Context, ErrorKind, Result, bail};
pub use like::Pattern;
pub use matcher::Matcher;
pub(crate) use membership::contains;
pub use packed::PackedStrings;

use crate::{Expr, Op, Selection, Step, repeat, scalar_at};

/// Where an expression's columns come from. Each is asked for only under the rows that still need it.
pub trait Scope {
    /// The values at `path`, one for each selected row.
    fn column(&self, path: &[Step], rows: &Selection) -> Result<ArrayRef>;

    /// The selected rows in which a leaf of a filter is true, if there is a quicker way than evaluating it.
    fn shortcut(&self, _leaf: &Expr, _rows: &Selection) -> Result<Option<Selection>> {
        Ok(None)
    }

    /// The `_pos` of row 0.
    fn first_row_index(&self) -> u64 {
        0
    }
}

/// An array held whole in memory.
impl Scope for ArrayRef {
    fn column(&self, path: &[Step], rows: &Selection) -> Result<ArrayRef> {
        let window = rows.window();
        rows.apply(descend(self.slice(window.start, window.len()), path)?)
    }
}

/// The rows of a batch for which a filter is true.
pub fn matches(filter: &Expr, batch: &RecordBatch) -> Result<BooleanBuffer> {
    let input: ArrayRef = Arc::new(StructArray::from(batch.clone()));
    Ok(Matcher::new(filter, &|_| 1.0).select(&input, &Selection::all(0..batch.num_rows()))?.mask().clone())
}

/// The literal that an expression without columns comes to, unless it fails.
pub(crate) fn fold(expr: &Expr) -> Option<Expr> {
    let no_columns: ArrayRef = Arc::new(StructArray::new_empty_fields(1, None));
    let result = evaluate(expr, &no_columns, &Selection::all(0..1)).ok()?;
    Some(Expr::literal(scalar_at(&result, 0)?, expr.data_type().clone()))
}

/// The expression's value in each selected row.
pub fn evaluate(expr: &Expr, scope: &dyn Scope, rows: &Selection) -> Result<ArrayRef> {
    match expr.op() {
        Op::Literal(value) => repeat(value, expr.data_type(), rows.count()),
        Op::Column(column) => scope.column(&column.path, rows),
        Op::RowIndex => {
            let first = scope.first_row_index() as i64;
            Ok(Arc::new(Int64Array::from_iter_values(rows.rows().map(|row| first + row as i64))))
        }
        Op::And | Op::Or => junction(expr, scope, rows),
        Op::Coalesce => coalesce(expr, scope, rows),
        Op::Arithmetic(operators) => {
            // One operand at a time: a chain may have very many.
            let mut result = evaluate(&expr.args()[0], scope, rows)?;
            for (operator, operand) in operators.iter().zip(&expr.args()[1..]) {
                result = blame(expr, arithmetic::apply(*operator, &result, &evaluate(operand, scope, rows)?))?;
            }
            Ok(result)
        }
        _ => {
            let args = expr.args().iter().map(|arg| evaluate(arg, scope, rows)).collect::<Result<_>>()?;
            blame(expr, apply(expr, args, rows.count()))
        }
    }
}

/// Names the term that failed on a row.
fn blame(expr: &Expr, result: Result<ArrayRef>) -> Result<ArrayRef> {
    match &result {
        Err(error) if error.kind() == ErrorKind::Evaluation => {
            result.context(|| format!("in `{:.200}`", expr.to_string()))
        }
        _ => result,
    }
}

fn apply(expr: &Expr, mut args: Vec<ArrayRef>, len: usize) -> Result<ArrayRef> {
    Ok(match (expr.op(), expr.data_type()) {
        (Op::In(set), _) => Arc::new(membership::test(set, &args[0])),
        (Op::Not, _) => Arc::new(not(args[0].as_boolean())?),
        (Op::Compare(comparison), _) => Arc::new(compare::compare(*comparison, &args[0], &args[1])?),
        (Op::NotDistinct, _) => Arc::new(compare::not_distinct(&args[0], &args[1])?),
        (Op::Like(pattern), _) => {
            let matched = pattern.test(&PackedStrings::of(args[0].as_string()), &Selection::all(0..len));
            Arc::new(BooleanArray::new(matched, args[0].nulls().cloned()))
        }
        (Op::Cast, data_type) => cast::cast(&args[0], data_type)?,
        (Op::Lower, _) => strings::map(&args[0], str::to_lowercase),
        (Op::Upper, _) => strings::map(&args[0], str::to_uppercase),
        (Op::Length, _) => strings::length(&args[0])?,
        (Op::Pack, DataType::Struct(fields)) => {
            let nulls = args.split_off(fields.len()).pop().map(|is_null| NullBuffer::new(!&true_rows(&is_null)));
            Arc::new(StructArray::try_new_with_length(fields.clone(), args, nulls, len)?)
        }
        (op, _) => bail!(Internal, "{op:?} has no kernel"),
    })
}

/// Three-valued `AND` or `OR`. A term runs only on the rows that those before it left open.
fn junction(expr: &Expr, scope: &dyn Scope, rows: &Selection) -> Result<ArrayRef> {
    let decisive = matches!(expr.op(), Op::Or);
    let mut open = rows.clone();
    let mut never_unknown = rows.clone();
    for term in expr.args() {
        if open.is_empty() {
            break;
        }
        let values = evaluate(term, scope, &open)?;
        if let Some(nulls) = values.nulls() {
            never_unknown = never_unknown.without(&open.narrowed(&!nulls.inner()));
        }
        let decided = if decisive { true_rows(&values) } else { true_rows(&not(values.as_boolean())?) };
        open = open.narrowed(&!&decided);
    }
    let decided = !&rows.membership(&open);
    let known = &decided | &rows.membership(&never_unknown);
    Ok(Arc::new(BooleanArray::new(if decisive { decided } else { !&decided }, Some(NullBuffer::new(known)))))
}

fn coalesce(expr: &Expr, scope: &dyn Scope, rows: &Selection) -> Result<ArrayRef> {
    let mut open = rows.clone();
    let mut pieces = Vec::new();
    let mut sources = vec![(0, 0); rows.count()];
    for arg in expr.args() {
        let piece = blame(expr, cast::cast(&evaluate(arg, scope, &open)?, expr.data_type()))?;
        for (index, row) in rows.membership(&open).set_indices().enumerate() {
            sources[row] = (pieces.len(), index);
        }
        open = open.narrowed(is_null(&piece)?.values());
        pieces.push(piece);
        if open.is_empty() {
            break;
        }
    }
    Ok(interleave(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &sources)?)
}

/// Where a boolean array is true, rather than false or null.
pub fn true_rows(array: &dyn Array) -> BooleanBuffer {
    let values = array.as_boolean().values();
    array.nulls().filter(|nulls| nulls.null_count() > 0).map_or_else(|| values.clone(), |nulls| values & nulls.inner())
}

/// The field at `path` in nested structs. It is null wherever one of them is.
pub fn descend(mut array: ArrayRef, path: &[Step]) -> Result<ArrayRef> {
    for step in path {
        let field = array.as_struct().column(step.index).clone();
        let inherits_nulls = array.null_count() > 0 && !field.data_type().is_null();
        array = if inherits_nulls { nullif(&field, &is_null(&array)?)? } else { field };
    }
    Ok(array)
}
