//! The predicates that the adapters build. `_predicate.py` is their Python half.

use icesift::{Expression, Param};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString, PyTuple};

use crate::call::{argument, invalid_argument};
use crate::stream;

/// An operator and its operands. Those are predicates, or else a column's path and perhaps a constant.
#[pyclass(frozen, module = "icesift._native")]
pub struct Predicate {
    pub predicate: icesift::Predicate,
    /// What it was made from, and so what it pickles as. Pickles outlive releases, so no operator may change meaning.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Predicate {
    #[new]
    #[pyo3(signature = (*arguments))]
    fn new(arguments: Bound<'_, PyTuple>) -> PyResult<Self> {
        let operator = arguments.get_item(0)?;
        let predicate = build(operator.extract()?, &arguments.iter().skip(1).collect::<Vec<_>>())?;
        Ok(Self { predicate, arguments: arguments.unbind() })
    }

    fn __getnewargs__(&self) -> &Py<PyTuple> {
        &self.arguments
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.predicate)
    }
}

fn build(operator: &str, operands: &[Bound<'_, PyAny>]) -> PyResult<icesift::Predicate> {
    let terms = || operands.iter().map(term).collect::<PyResult<Vec<_>>>();
    let text = |text| argument::<String>("row_filter", text);
    Ok(match (operator, operands) {
        ("and", _) => icesift::Predicate::all(terms()?),
        ("or", _) => icesift::Predicate::any(terms()?),
        ("not", [inner]) => !term(inner)?,
        ("undecided", []) => icesift::Predicate::undecided(),
        ("boolean", [path]) => column(path)?.into(),
        ("is_null", [path]) => column(path)?.is_null(),
        ("is_nan", [path]) => column(path)?.is_nan(),
        ("=", [path, value]) => column(path)?.eq(operand(value)?),
        ("!=", [path, value]) => column(path)?.not_eq(operand(value)?),
        ("<", [path, value]) => column(path)?.lt(operand(value)?),
        ("<=", [path, value]) => column(path)?.lt_eq(operand(value)?),
        (">", [path, value]) => column(path)?.gt(operand(value)?),
        (">=", [path, value]) => column(path)?.gt_eq(operand(value)?),
        ("in", [path, values]) => column(path)?.is_in(param(values, true)?),
        ("starts_with", [path, prefix]) => column(path)?.starts_with(&text(prefix)?),
        ("ends_with", [path, suffix]) => column(path)?.ends_with(&text(suffix)?),
        ("contains", [path, part]) => column(path)?.contains(&text(part)?),
        _ => return Err(invalid_argument(format!("no test `{operator}` takes {} operands", operands.len()))),
    })
}

fn term(term: &Bound<'_, PyAny>) -> PyResult<icesift::Predicate> {
    Ok(term.cast::<Predicate>()?.get().predicate.clone())
}

/// A column's name, and then steps: a field's name, or a tuple of `[]` or a function's name with its constants.
fn column(path: &Bound<'_, PyAny>) -> PyResult<Expression> {
    let steps = argument::<Vec<Bound<'_, PyAny>>>("row_filter", path)?;
    let (name, steps) = steps.split_first().ok_or_else(|| invalid_argument("a column's path is empty".into()))?;
    steps.iter().try_fold(Expression::column(argument::<String>("row_filter", name)?), |outer, step| {
        let Ok(call) = step.cast::<PyTuple>() else { return Ok(outer.field(argument::<String>("row_filter", step)?)) };
        let constants = call.iter().skip(1).map(|value| constant(&value).map(Expression::from));
        Ok(
            match (
                &*argument::<String>("row_filter", &call.get_item(0)?)?,
                &constants.collect::<PyResult<Vec<_>>>()?[..],
            ) {
                ("[]", [key]) => outer.get(key.clone()),
                (function, constants) => Expression::call(function, [outer].into_iter().chain(constants.to_vec())),
            },
        )
    })
}

/// A constant, or in a tuple the path of another column.
fn operand(value: &Bound<'_, PyAny>) -> PyResult<Expression> {
    if value.is_instance_of::<PyTuple>() { column(value) } else { constant(value).map(Expression::from) }
}

/// A plain Python value, or any other in a table.
fn constant(value: &Bound<'_, PyAny>) -> PyResult<Param> {
    match value {
        _ if value.is_instance_of::<PyBool>() => argument::<bool>("row_filter", value).map(Param::from),
        _ if value.is_instance_of::<PyInt>() => argument::<i64>("row_filter", value).map(Param::from),
        _ if value.is_instance_of::<PyFloat>() => argument::<f64>("row_filter", value).map(Param::from),
        _ if value.is_instance_of::<PyString>() => argument::<String>("row_filter", value).map(Param::from),
        table => param(table, false),
    }
}

/// The value or values in the one column of a table, as `_params.py` makes it.
pub fn param(table: &Bound<'_, PyAny>, is_list: bool) -> PyResult<Param> {
    let array = stream::import(table)?.column(0).clone();
    Ok(if is_list { Param::list(array) } else { Param::scalar(array) })
}
