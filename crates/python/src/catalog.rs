//! Catalogs.

use icesift::Identifier;
use pyo3::prelude::*;

use crate::call::released;
use crate::table::{Options, Table};

#[pyclass(frozen, module = "icesift._native")]
pub struct Catalog(icesift::Catalog);

#[pymethods]
impl Catalog {
    #[new]
    fn load(py: Python<'_>, name: Option<&str>, properties: Vec<(String, String)>) -> PyResult<Self> {
        released(py, || icesift::Catalog::load(name, properties)).map(Self)
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn list_namespaces(&self, py: Python<'_>, parent: Vec<String>) -> PyResult<Vec<Vec<String>>> {
        released(py, || self.0.list_namespaces(parent)).map(levels)
    }

    fn list_tables(&self, py: Python<'_>, namespace: Vec<String>) -> PyResult<Vec<Vec<String>>> {
        released(py, || self.0.list_tables(namespace)).map(levels)
    }

    fn load_table(&self, py: Python<'_>, identifier: Vec<String>, options: &Options) -> PyResult<Table> {
        Table::opened(py, || self.0.load_table_with(identifier, &options.0))
    }
}

fn levels(names: Vec<Identifier>) -> Vec<Vec<String>> {
    names.iter().map(|name| name.levels().to_vec()).collect()
}
