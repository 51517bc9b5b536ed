//! Running a scan.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arrow::array::{RecordBatch, RecordBatchIterator};
use arrow::error::ArrowError;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::call::{argument, raise, released};
use crate::stream;
use crate::task::FileTasks;

#[pyclass(frozen, module = "icesift._native")]
pub struct Scan(pub icesift::Scan);

#[pymethods]
impl Scan {
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stream::to_pyarrow(py, self.0.schema(), Vec::new())?.getattr("schema")
    }

    fn to_arrow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let batches = released(py, || self.0.collect())?;
        stream::to_pyarrow(py, self.0.schema(), batches)
    }

    fn batches(&self) -> Batches {
        Batches(Mutex::new(self.0.batches()))
    }

    fn c_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = ForeignBatches { batches: self.0.batches(), home: thread::current().id() };
        stream::export(py, RecordBatchIterator::new(batches, self.0.schema()))
    }

    fn count(&self, py: Python<'_>) -> PyResult<u64> {
        released(py, || self.0.count())
    }

    fn plan_files(&self, py: Python<'_>) -> PyResult<FileTasks> {
        released(py, || self.0.plan_files()).map(FileTasks)
    }

    fn shard(&self, index: &Bound<'_, PyAny>, count: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.0.shard(argument("index", index)?, argument("count", count)?).map(Self).map_err(raise)
    }

    fn planned(&self, py: Python<'_>) -> PyResult<Self> {
        released(py, || self.0.planned()).map(Self)
    }

    fn plan_shares(&self, py: Python<'_>, count: usize) -> PyResult<Vec<(String, u64)>> {
        Ok(released(py, || self.0.plan_shares(count))?.into_iter().map(|share| (share.tasks, share.bytes)).collect())
    }

    fn with_tasks(&self, py: Python<'_>, tasks: &str) -> PyResult<Self> {
        released(py, || self.0.with_tasks(tasks)).map(Self)
    }

    fn explain(&self, py: Python<'_>, analyze: bool) -> PyResult<(String, String, String)> {
        released(py, || {
            let report = if analyze { self.0.analyze()? } else { self.0.explain()? };
            Ok((report.to_string(), report.to_json(), report.to_html()))
        })
    }
}

/// Batches for Python to pull. Unlike a C stream, an iterator can raise `icesift.Error`.
#[pyclass(frozen, module = "icesift._native")]
pub struct Batches(Mutex<icesift::Batches>);

#[pymethods]
impl Batches {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let batch = released(py, || self.0.lock().unwrap_or_else(PoisonError::into_inner).next().transpose())?;
        let convert = |batch: RecordBatch| stream::to_pyarrow(py, batch.schema(), vec![batch]);
        batch.map(|batch| convert(batch)?.call_method0("to_batches")?.get_item(0)).transpose()
    }
}

/// Batches for another native library to pull, on any thread and with or without the GIL.
struct ForeignBatches {
    batches: icesift::Batches,
    /// The thread that asked for the stream. On any other, waiting for the GIL could deadlock with this one.
    home: ThreadId,
}

impl Iterator for ForeignBatches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut pull = || self.batches.next().transpose();
        let batch = if thread::current().id() == self.home {
            Python::attach(|py| released(py, pull).map_err(|error| to_message(py, &error)))
        } else {
            pull().map_err(|error| error.to_string())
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
