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
        ("=", [path, value]) => column(path)?.eq(constant(value)?),
        ("!=", [path, value]) => column(path)?.not_eq(constant(value)?),
        ("<", [path, value]) => column(path)?.lt(constant(value)?),
        ("<=", [path, value]) => column(path)?.lt_eq(constant(value)?),
        (">", [path, value]) => column(path)?.gt(constant(value)?),
        (">=", [path, value]) => column(path)?.gt_eq(constant(value)?),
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

fn column(path: &Bound<'_, PyAny>) -> PyResult<Expression> {
    argument::<Vec<String>>("row_filter", path).map(Expression::path)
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
