//! Running a scan.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arrow::array::{ArrayRef, RecordBatch, RecordBatchIterator};
use arrow::error::ArrowError;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCapsule;

use crate::call::{argument, call_back, raise, released};
use crate::task::FileTasks;
use crate::warnings::{PendingWarnings, are_errors};
use crate::{allocator, deep, stream};

#[pyclass(frozen, module = "icesift._native")]
pub struct Scan {
    scan: icesift::Scan,
    warnings: PendingWarnings,
}

impl Scan {
    pub fn build(py: Python<'_>, builder: icesift::ScanBuilder) -> PyResult<Self> {
        let warnings = PendingWarnings::default();
        let pending = warnings.clone();
        let scan = released(py, || builder.on_warning(move |warning| pending.add(warning)).build())?;
        Ok(Self { scan, warnings })
    }

    fn derived(&self, scan: icesift::Result<icesift::Scan>) -> PyResult<Self> {
        Ok(Self { scan: scan.map_err(raise)?, warnings: self.warnings.clone() })
    }

    fn aggregation(&self, aggregates: &Bound<'_, PyAny>, keys: &Bound<'_, PyAny>) -> PyResult<icesift::Aggregation> {
        let aggregates = argument::<Vec<String>>("aggregates", aggregates)?;
        Ok(self.scan.aggregate(aggregates).group_by(argument::<Vec<String>>("group_by", keys)?))
    }
}

/// Runs part of a scan without the GIL, and then issues the warnings that it met.
fn run<T: Send>(
    py: Python<'_>,
    warnings: &PendingWarnings,
    work: impl FnOnce() -> icesift::Result<T> + Send,
) -> PyResult<T> {
    let (result, issued) = (released(py, work), warnings.issue(py));
    result.and_then(|value| issued.map(|()| value))
}

#[pymethods]
impl Scan {
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stream::to_pyarrow(py, self.scan.schema(), Vec::new())?.getattr("schema")
    }

    fn to_arrow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let batches = run(py, &self.warnings, || self.scan.collect())?;
        stream::to_pyarrow(py, self.scan.schema(), batches)
    }

    #[pyo3(signature = (batch_size=None, offset=None))]
    fn batches(&self, batch_size: Option<&Bound<'_, PyAny>>, offset: Option<&Bound<'_, PyAny>>) -> PyResult<Batches> {
        let mut batches = self.scan.batches_from(offset.map_or(Ok(0), |offset| argument("offset", offset))?);
        if let Some(rows) = batch_size {
            batches = batches.with_size(argument("batch_size", rows)?).map_err(raise)?;
        }
        Ok(Batches { batches: Some(batches).into(), warnings: self.warnings.clone() })
    }

    fn snapshot_id(&self) -> Option<i64> {
        self.scan.snapshot_id()
    }

    /// With `dictionaries`, strings come as dictionary arrays.
    fn c_stream<'py>(&self, py: Python<'py>, dictionaries: bool) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = if dictionaries { icesift::engine::dictionary_batches(&self.scan) } else { self.scan.batches() };
        let (schema, warnings, home) = (batches.schema(), self.warnings.clone(), thread::current().id());
        let batches = ForeignBatches { batches, warnings, are_warnings_errors: are_errors(py)?, home };
        stream::export(py, RecordBatchIterator::new(batches, schema))
    }

    /// That of the stream with dictionaries.
    fn dictionary_schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stream::to_pyarrow(py, icesift::engine::dictionary_batches(&self.scan).schema(), Vec::new())?.getattr("schema")
    }

    /// Whether its schema is shallow enough for pyarrow to import a C stream.
    fn is_importable(&self) -> bool {
        self.scan.schema().fields().iter().all(|field| deep::is_importable(field))
    }

    /// The rows that the whole table claims, and whether it may have deletes.
    fn totals(&self) -> Option<(u64, bool)> {
        icesift::engine::totals(&self.scan).map(|totals| (totals.rows, totals.may_have_deletes))
    }

    /// For each column a table of its lower and upper bound, or `None`. It reads the manifests.
    fn bounds<'py>(&self, py: Python<'py>) -> PyResult<Vec<Option<Bound<'py, PyAny>>>> {
        let plan = run(py, &self.warnings, || icesift::engine::plan(&self.scan))?;
        let to_table = |[lower, upper]: [ArrayRef; 2]| {
            let row = RecordBatch::try_from_iter([("min", lower), ("max", upper)]).map_err(|it| raise(it.into()))?;
            stream::to_pyarrow(py, row.schema(), vec![row])
        };
        (0..plan.schema().fields().len())
            .map(|place| icesift::engine::bounds(&plan, place).map(to_table).transpose())
            .collect()
    }

    fn count(&self, py: Python<'_>) -> PyResult<u64> {
        run(py, &self.warnings, || self.scan.count())
    }

    fn plan_files(&self, py: Python<'_>) -> PyResult<FileTasks> {
        run(py, &self.warnings, || self.scan.plan_files()).map(FileTasks)
    }

    fn build_index(&self, column: &Bound<'_, PyAny>, progress: Option<Py<PyAny>>) -> PyResult<(u64, u64, u64, u64)> {
        let (py, column) = (column.py(), argument::<String>("column", column)?);
        let tell = |it: &icesift::Progress| {
            let files = (it.files_done(), it.files_planned());
            progress.iter().for_each(|progress| call_back(|py| progress.call1(py, files).map(drop)));
        };
        let summary = run(py, &self.warnings, || self.scan.build_index(&column, tell))?;
        Ok((summary.files, summary.files_added, summary.rows, summary.bytes))
    }

    fn shard(&self, index: &Bound<'_, PyAny>, count: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.derived(self.scan.shard(argument("index", index)?, argument("count", count)?))
    }

    fn even_shard(&self, index: &Bound<'_, PyAny>, count: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.derived(self.scan.even_shard(argument("index", index)?, argument("count", count)?))
    }

    fn rows(&self, start: u64, end: u64) -> PyResult<Self> {
        self.derived(self.scan.rows(start..end))
    }

    fn shuffle(&self, seed: &Bound<'_, PyAny>, window: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.derived(self.scan.shuffle(argument("seed", seed)?, argument("window", window)?))
    }

    fn sample(&self, fraction: &Bound<'_, PyAny>, seed: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.derived(self.scan.sample(argument("fraction", fraction)?, argument("seed", seed)?))
    }

    fn plan(&self, py: Python<'_>) -> PyResult<ScanPlan> {
        let plan = run(py, &self.warnings, || self.scan.plan())?;
        Ok(ScanPlan { plan, warnings: self.warnings.clone() })
    }

    fn restore_plan(&self, py: Python<'_>, stored: &Bound<'_, PyAny>) -> PyResult<ScanPlan> {
        let stored = argument::<PyBackedBytes>("stored", stored)?;
        let plan = released(py, || self.scan.restore_plan(&stored))?;
        Ok(ScanPlan { plan, warnings: self.warnings.clone() })
    }

    fn aggregate<'py>(&self, aggregates: &Bound<'py, PyAny>, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, aggregation) = (aggregates.py(), self.aggregation(aggregates, keys)?);
        let groups = run(py, &self.warnings, || aggregation.collect())?;
        stream::to_pyarrow(py, groups.schema(), vec![groups])
    }

    fn explain(
        &self,
        analyze: bool,
        aggregates: &Bound<'_, PyAny>,
        keys: &Bound<'_, PyAny>,
    ) -> PyResult<(String, String, String)> {
        let is_aggregated = aggregates.is_truthy()? || keys.is_truthy()?;
        let aggregation = is_aggregated.then(|| self.aggregation(aggregates, keys)).transpose()?;
        run(aggregates.py(), &self.warnings, || {
            let report = match (aggregation, analyze) {
                (Some(aggregation), true) => aggregation.analyze()?,
                (Some(aggregation), false) => aggregation.explain()?,
                (None, true) => self.scan.analyze()?,
                (None, false) => self.scan.explain()?,
            };
            Ok((report.to_string(), report.to_json(), report.to_html()))
        })
    }
}

#[pyclass(frozen, module = "icesift._native")]
pub struct ScanPlan {
    plan: icesift::ScanPlan,
    warnings: PendingWarnings,
}

#[pymethods]
impl ScanPlan {
    fn scan(&self) -> Scan {
        Scan { scan: icesift::Scan::clone(&self.plan), warnings: self.warnings.clone() }
    }

    fn size_in_bytes(&self) -> u64 {
        self.plan.size_in_bytes()
    }

    fn split(&self, count: &Bound<'_, PyAny>) -> PyResult<Vec<Self>> {
        let parts = self.plan.split(argument::<NonZero<usize>>("count", count)?.get());
        Ok(parts.into_iter().map(|plan| Self { plan, warnings: self.warnings.clone() }).collect())
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.plan.to_bytes())
    }
}

/// Batches for Python to pull. Unlike a C stream, an iterator can raise `icesift.Error`.
#[pyclass(frozen, module = "icesift._native")]
pub struct Batches {
    /// `None` after an exception, which may have cost a batch.
    batches: Mutex<Option<icesift::Batches>>,
    warnings: PendingWarnings,
}

#[pymethods]
impl Batches {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let convert = |batch: RecordBatch| stream::to_pyarrow(py, batch.schema(), vec![batch]);
        self.pull(py, 0)?.pop().map(|batch| convert(batch)?.call_method0("to_batches")?.get_item(0)).transpose()
    }

    /// The next batches, until they make up this many bytes, for a library that takes Arrow's PyCapsules.
    fn take(&self, py: Python<'_>, bytes: usize) -> PyResult<Option<stream::Stream>> {
        let batches = self.pull(py, bytes)?;
        batches.first().map(RecordBatch::schema).map(|schema| stream::Stream::of(py, schema, batches)).transpose()
    }
}

impl Batches {
    /// At least one batch, unless there are no more.
    fn pull(&self, py: Python<'_>, bytes: usize) -> PyResult<Vec<RecordBatch>> {
        let batches = || self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        let pull = || {
            let (mut pulled, mut held) = (Vec::new(), 0);
            for batch in batches().iter_mut().flatten() {
                pulled.push(batch?);
                held += pulled[pulled.len() - 1].get_array_memory_size();
                if held >= bytes {
                    break;
                }
            }
            Ok(pulled)
        };
        run(py, &self.warnings, pull).inspect_err(|_| py.detach(|| *batches() = None))
    }
}

/// Batches for another native library to pull, on any thread and with or without the GIL.
struct ForeignBatches {
    batches: icesift::Batches,
    warnings: PendingWarnings,
    are_warnings_errors: bool,
    /// The thread that asked for the stream. On any other, waiting for the GIL could deadlock with this one.
    home: ThreadId,
}

impl Iterator for ForeignBatches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut pull = || self.batches.next().transpose();
        let batch = if thread::current().id() == self.home {
            Python::attach(|py| run(py, &self.warnings, pull).map_err(|error| to_message(py, &error)))
        } else {
            let batch = pull();
            allocator::sweep_soon();
            let issued = self.warnings.issue_from_new_thread(self.are_warnings_errors);
            batch
                .map_err(|error| error.to_string())
                .and_then(|batch| issued.map(|()| batch).map_err(|it| it.to_string()))
        };
        // The message becomes a C string.
        batch.map_err(|message| ArrowError::ExternalError(message.replace('\0', "\\0").into())).transpose()
    }
}

/// A C stream carries only a message, so Ctrl-C is also sent again, for Python to raise once the consumer returns.
fn to_message(py: Python<'_>, error: &PyErr) -> String {
    if !error.is_instance_of::<PyKeyboardInterrupt>(py) {
        return error.value(py).to_string();
    }
    let resent = py.import("_thread").and_then(|threads| threads.call_method0("interrupt_main"));
    resent.map_or_else(|error| error.to_string(), |_| "interrupted".into())
}
