//! The files that a scan plans to read. A task becomes a Python object only when it is looked at.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::call::{raise, released};
use crate::stream;

#[pyclass(frozen, module = "icesift._native")]
pub struct FileTasks(pub Vec<icesift::FileTask>);

#[pymethods]
impl FileTasks {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn get(this: Py<Self>, index: usize) -> FileTask {
        FileTask { plan: this, index }
    }

    fn entries(&self, py: Python<'_>) -> PyResult<String> {
        released(py, || icesift::FileTask::entries(&self.0))
    }
}

/// One data file to read, and what is left of the filter for its rows.
#[pyclass(frozen, module = "icesift")]
pub struct FileTask {
    plan: Py<FileTasks>,
    index: usize,
}

impl FileTask {
    fn task(&self) -> &icesift::FileTask {
        &self.plan.get().0[self.index]
    }
}

#[pymethods]
impl FileTask {
    /// The file's path, as the table records it.
    #[getter]
    fn path(&self) -> &str {
        self.task().path()
    }

    /// The rows in the file, before deletes and the filter.
    #[getter]
    fn record_count(&self) -> u64 {
        self.task().record_count()
    }

    /// The file's size.
    #[getter]
    fn size_in_bytes(&self) -> u64 {
        self.task().size_in_bytes()
    }

    /// The id of the partition spec that the file was written under.
    #[getter]
    fn spec_id(&self) -> i32 {
        self.task().spec_id()
    }

    /// The file's partition values, by the names of their partition fields.
    #[getter]
    fn partition<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let row = self.task().partition().map_err(raise)?;
        if row.num_columns() == 0 {
            return Ok(PyDict::new(py).into_any());
        }
        stream::to_pyarrow(py, row.schema(), vec![row])?.call_method0("to_pylist")?.get_item(0)
    }

    /// The paths of the delete files that apply to the file.
    #[getter]
    fn delete_files(&self) -> Vec<String> {
        self.task().delete_files()
    }

    /// The part of the filter that the table's metadata did not settle for this file.
    #[getter]
    fn residual(&self) -> Residual {
        Residual(self.task().residual())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.path() == other.path()
            && self.residual() == other.residual()
            && self.delete_files() == other.delete_files()
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        PyString::new(py, self.path()).hash()
    }

    fn __repr__(&self) -> String {
        format!("icesift.{:?}", self.task())
    }
}

/// What is left of a filter. `str()` gives it as a filter that a scan accepts.
#[pyclass(frozen, eq, hash, str = "{0}", module = "icesift")]
#[derive(PartialEq, Hash)]
pub struct Residual(icesift::Residual);

#[pymethods]
impl Residual {
    fn __repr__(&self) -> String {
        format!("<icesift.Residual {}>", self.0)
    }
}
