//! What every call into the library needs: its arguments checked, the GIL released, Ctrl-C heard, its errors raised.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use icesift::ErrorKind;
use pyo3::prelude::*;

use crate::allocator;

pyo3::import_exception!(icesift._error, Error);

static ARE_WAITS_CANCELLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// What a signal handler or a callback raised while this thread waited.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> icesift::Result<T> + Send) -> PyResult<T> {
    let result = py.detach(|| icesift::unless_stopped(is_interrupted, work));
    allocator::sweep_soon();
    RAISED.take().map_or_else(|| result.map_err(raise), Err)
}

/// Calls back into Python from inside [`released`]. If that raises, the work is interrupted, as by a signal handler.
pub fn call_back(call: impl FnOnce(Python<'_>) -> PyResult<()>) {
    if let Some(Err(raised)) = Python::try_attach(call) {
        RAISED.set(Some(raised));
    }
}

/// While this is on, every wait inside [`released`] fails. Signals reach only the main thread.
#[pyfunction]
pub fn cancel_waits(is_on: bool) {
    ARE_WAITS_CANCELLED.store(is_on, Ordering::Relaxed);
}

/// Whether waits are cancelled, or one of Python's signal handlers raised. [`released`] then raises that.
/// Only a thread inside it is asked, which is Python's and so free to take the GIL.
fn is_interrupted() -> bool {
    if ARE_WAITS_CANCELLED.load(Ordering::Relaxed) || RAISED.with_borrow(Option::is_some) {
        return true;
    }
    let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) else { return false };
    RAISED.set(Some(raised));
    true
}

/// Converts an argument, so that a wrong one is an `icesift.Error` that names it.
pub fn argument<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract::<T>().map_err(|error| invalid_argument(format!("{name}: {}", error.into().value(value.py()))))
}

pub fn invalid_argument(message: String) -> PyErr {
    Error::new_err((message, kind_name(ErrorKind::InvalidArgument)))
}

pub fn raise(error: icesift::Error) -> PyErr {
    Error::new_err((error.to_string(), kind_name(error.kind())))
}

fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::InvalidFilter => "invalid_filter",
        ErrorKind::InvalidArgument => "invalid_argument",
        ErrorKind::NotFound => "not_found",
        ErrorKind::PermissionDenied => "permission_denied",
        ErrorKind::Io => "io",
        ErrorKind::Corrupt => "corrupt",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::LimitExceeded => "limit_exceeded",
        ErrorKind::Evaluation => "evaluation",
        ErrorKind::Cancelled => "cancelled",
        _ => "internal",
    }
}
