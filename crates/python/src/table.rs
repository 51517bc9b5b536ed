//! Opening a table, and building its scans from Python's arguments.

use icesift::{FileSchema, OpenOptions, ScanBuilder};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{argument, invalid_argument, raise, released};
use crate::inspect::metadata_table;
use crate::predicate::{Predicate, param};
use crate::scan::Scan;
use crate::session::Session;
use crate::{stream, warnings};

/// The ways to open a table.
#[pyclass(frozen, module = "icesift._native")]
pub struct Options(pub OpenOptions);

#[pymethods]
impl Options {
    #[new]
    fn new(
        relocate: Vec<(String, String)>,
        storage_options: Vec<(String, String)>,
        allow_local_files: &Bound<'_, PyAny>,
        metadata_cache_size: &Bound<'_, PyAny>,
        session: Option<&Session>,
    ) -> PyResult<Self> {
        let mut options = OpenOptions::new().allow_local_files(argument("allow_local_files", allow_local_files)?);
        if let Some(bytes) = argument("metadata_cache_size", metadata_cache_size)? {
            options = options.metadata_cache_size(bytes);
        }
        let options = session.into_iter().fold(options, |options, session| options.session(&session.0));
        let options = relocate.into_iter().fold(options, |options, (old, new)| options.relocate(old, new));
        Ok(Self(
            storage_options.into_iter().fold(options, |options, (name, value)| options.storage_option(name, value)),
        ))
    }

    fn open(&self, py: Python<'_>, source: &str) -> PyResult<Table> {
        Table::opened(py, || self.0.open(source))
    }

    /// `schema` is the name of a choice, or an empty stream with the columns.
    fn open_files(
        &self,
        py: Python<'_>,
        paths: Vec<String>,
        schema: &Bound<'_, PyAny>,
        variants: &Bound<'_, PyAny>,
    ) -> PyResult<Table> {
        let options =
            self.0.clone().variants(argument("variants", variants)?).file_schema(match schema.extract::<&str>() {
                Ok("union") => FileSchema::Union,
                Ok("first") => FileSchema::First,
                _ => FileSchema::Given(stream::import(schema)?.schema()),
            });
        Table::opened(py, || options.open_files(paths))
    }

    fn open_metadata(
        &self,
        py: Python<'_>,
        location: &str,
        json: String,
        properties: Vec<(String, String)>,
        is_from_server: bool,
    ) -> PyResult<Table> {
        released(py, || self.0.open_metadata(location, json.into(), properties.into_iter().collect(), is_from_server))
            .map(Table)
    }
}

#[pyclass(frozen, module = "icesift._native")]
pub struct Table(pub icesift::Table);

impl Table {
    pub fn opened(py: Python<'_>, open: impl FnOnce() -> icesift::Result<icesift::Table> + Send) -> PyResult<Self> {
        let table = released(py, open)?;
        warnings::issue(py, table.warnings())?;
        Ok(Self(table))
    }
}

#[pymethods]
impl Table {
    /// For `pickle`.
    #[new]
    fn unpack(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        released(py, || icesift::Table::unpack(packed)).map(Self)
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.pack(),)
    }

    fn for_scans(&self) -> Self {
        Self(self.0.for_scans())
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<Self> {
        Self::opened(py, || self.0.refresh())
    }

    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stream::to_pyarrow(py, self.0.schema(), Vec::new())?.getattr("schema")
    }

    fn snapshot_id(&self) -> Option<i64> {
        self.0.snapshot_id()
    }

    fn inspect<'py>(&self, name: &str, snapshot_id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        metadata_table(&self.0, name, snapshot_id)
    }

    fn describe(&self, py: Python<'_>) -> PyResult<(String, String)> {
        released(py, || self.0.describe().map(|report| (report.to_string(), report.to_json())))
    }

    fn scan<'py>(
        &self,
        py: Python<'py>,
        arguments: &Bound<'py, PyDict>,
        params: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>, bool)>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<Scan> {
        let mut scan = match arguments.get_item("changes_since")? {
            Some(since) => self.0.changes(argument("since", &since)?),
            None => self.0.scan(),
        };
        for (name, value) in arguments {
            scan = with_argument(scan, name.extract()?, &value)?;
        }
        for (name, values, is_list) in params {
            scan = scan.param(argument::<String>("params", &name)?, param(&values, is_list)?);
        }
        for (name, value) in options {
            scan = with_option(scan, &argument::<String>("options", &name)?, &value)?;
        }
        Scan::build(py, scan)
    }
}

fn with_argument(scan: ScanBuilder, name: &str, value: &Bound<'_, PyAny>) -> PyResult<ScanBuilder> {
    Ok(match name {
        "row_filter" if let Ok(built) = value.cast::<Predicate>() => scan.predicate(built.get().predicate.clone()),
        "row_filter" => scan.filter(argument::<String>(name, value)?),
        "selected_fields" => scan.select(argument::<Vec<String>>(name, value)?),
        "case_sensitive" => scan.case_sensitive(argument(name, value)?),
        "skip_overwrites" => scan.skip_overwrites(argument(name, value)?),
        _ if value.is_none() || name == "changes_since" => scan,
        "until" => scan.snapshot_id(argument(name, value)?),
        "order_by" => scan.order_by(argument::<Vec<String>>(name, value)?),
        "appended_since" => scan.appended_since(argument(name, value)?),
        "snapshot_id" => scan.snapshot_id(argument(name, value)?),
        "now" => scan.now(argument(name, value)?),
        "limit" => scan.limit(argument(name, value)?),
        "ref" => scan.reference(argument::<String>(name, value)?),
        "as_of" => scan.as_of(icesift::parse_instant(value.str()?.to_str()?).map_err(raise)?),
        _ => return Err(invalid_argument(format!("a scan has no argument `{name}`"))),
    })
}

fn with_option(scan: ScanBuilder, name: &str, value: &Bound<'_, PyAny>) -> PyResult<ScanBuilder> {
    Ok(match name {
        "memory_budget" => scan.memory_budget(argument(name, value)?),
        "residual_cache_size" => scan.residual_cache_size(argument(name, value)?),
        "string_views" => scan.string_views(argument(name, value)?),
        "threads" => scan.threads(argument(name, value)?),
        _ => {
            let known = "memory_budget, residual_cache_size, string_views and threads";
            return Err(invalid_argument(format!("there is no option `{name}`; the options are {known}")));
        }
    })
}
