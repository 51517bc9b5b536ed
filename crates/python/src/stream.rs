//! Arrow data crosses to and from Python in one way: as a C stream in a capsule, without a copy.

use std::ffi::CStr;
use std::sync::Arc;

use arrow::array::{ArrayReader, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow::compute::concat_batches;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream, RecordBatchStreamReader};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyTuple, PyType};

use crate::call::raise;
use crate::deep;

const CAPSULE_NAME: &CStr = c"arrow_array_stream";

pub fn export(py: Python<'_>, reader: impl RecordBatchReader + Send + 'static) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), CAPSULE_NAME)
}

/// The rows of any object that has `__arrow_c_stream__`.
pub fn import(source: &Bound<'_, PyAny>) -> PyResult<RecordBatch> {
    read_all(take_stream(source)?).map_err(|error| raise(error.into()))
}

/// A stream of any type, as a `pyarrow.Table` of one column. It stops reading once it has more than `limit` values.
#[pyfunction]
pub fn read_values<'py>(source: &Bound<'py, PyAny>, limit: usize) -> PyResult<Bound<'py, PyAny>> {
    let (py, refuse) = (source.py(), |error: ArrowError| PyValueError::new_err(error.to_string()));
    let mut reader = ArrayStreamReader::try_new(take_stream(source)?).map_err(refuse)?;
    let schema = Arc::new(Schema::new(vec![Field::clone(reader.field()).with_nullable(true)]));
    let (mut batches, mut count) = (Vec::new(), 0);
    while count <= limit
        && let Some(array) = py.detach(|| reader.next()).transpose().map_err(refuse)?
    {
        py.check_signals()?;
        count += array.len();
        batches.push(RecordBatch::try_new(schema.clone(), vec![array]).map_err(refuse)?);
    }
    to_pyarrow(py, schema, batches)
}

fn take_stream(source: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(CAPSULE_NAME))?;
    #[allow(unsafe_code)]
    // SAFETY: By Arrow's PyCapsule interface, a capsule of this name points to a valid stream, which its
    // consumer may move out. `from_raw` leaves a released one behind for the capsule's destructor.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    Ok(stream)
}

fn read_all(stream: FFI_ArrowArrayStream) -> Result<RecordBatch, ArrowError> {
    let reader = RecordBatchStreamReader::try_new(stream)?;
    concat_batches(&reader.schema(), &reader.collect::<Result<Vec<_>, _>>()?)
}

/// A `pyarrow.Table` of these batches.
pub fn to_pyarrow(py: Python<'_>, schema: SchemaRef, batches: Vec<RecordBatch>) -> PyResult<Bound<'_, PyAny>> {
    if schema.fields().iter().all(|field| deep::is_importable(field)) {
        return through_c_stream(py, schema, batches);
    }
    let columns =
        schema.fields().iter().enumerate().map(|(index, field)| {
            to_piece(py, field, batches.iter().map(|batch| batch.column(index).clone()).collect())
        });
    py.import("icesift._deep")?.call_method1("join_table", (columns.collect::<PyResult<Vec<_>>>()?,))
}

/// A field and its array in each batch, as `_deep.py` takes them.
fn to_piece<'py>(py: Python<'py>, field: &Field, arrays: Vec<ArrayRef>) -> PyResult<Bound<'py, PyTuple>> {
    let (data_type, tops, children) = if deep::is_importable(field) {
        (field.data_type().clone(), arrays, Vec::new())
    } else {
        let (data_type, fields) = deep::split_field(field);
        let (tops, below): (_, Vec<_>) = arrays.iter().map(|array| deep::split_array(array)).unzip();
        let children = fields
            .iter()
            .enumerate()
            .map(|(index, field)| to_piece(py, field, below.iter().map(|arrays| arrays[index].clone()).collect()));
        (data_type, tops, children.collect::<PyResult<_>>()?)
    };
    // A required member is null where its struct is, but a required column can't be.
    let schema = Arc::new(Schema::new(vec![field.clone().with_data_type(data_type).with_nullable(true)]));
    let batches = tops.into_iter().map(|top| RecordBatch::try_new(schema.clone(), vec![top]));
    let batches = batches.collect::<Result<_, _>>().map_err(|error| raise(error.into()))?;
    let is_map = matches!(field.data_type(), DataType::Map(..));
    (through_c_stream(py, schema, batches)?, field.is_nullable(), is_map, children).into_pyobject(py)
}

/// It takes two calls into Python, however many batches there are.
fn through_c_stream(py: Python<'_>, schema: SchemaRef, batches: Vec<RecordBatch>) -> PyResult<Bound<'_, PyAny>> {
    static READER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let stream = Stream::of(py, schema, batches)?;
    READER.import(py, "pyarrow", "RecordBatchReader")?.call_method1("from_stream", (stream,))?.call_method0("read_all")
}

/// pyarrow and Polars take a capsule only from an object that offers one.
#[pyclass(frozen)]
pub struct Stream(Py<PyCapsule>);

impl Stream {
    pub fn of(py: Python<'_>, schema: SchemaRef, batches: Vec<RecordBatch>) -> PyResult<Self> {
        Ok(Self(export(py, RecordBatchIterator::new(batches.into_iter().map(Ok), schema))?.unbind()))
    }
}

#[pymethods]
impl Stream {
    #[pyo3(signature = (_requested_schema=None))]
    fn __arrow_c_stream__(&self, _requested_schema: Option<&Bound<'_, PyAny>>) -> &Py<PyCapsule> {
        &self.0
    }
}
