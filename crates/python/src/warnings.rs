//! Warnings on their way to Python. A scan's threads can't take the GIL, so what they meet waits for a thread that can.

use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, thread};

use icesift::Warning;
use pyo3::prelude::*;

#[derive(Clone, Default)]
pub struct PendingWarnings(Arc<Mutex<Vec<Warning>>>);

impl PendingWarnings {
    pub fn add(&self, warning: &Warning) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(warning.clone());
    }

    pub fn issue(&self, py: Python<'_>) -> PyResult<()> {
        issue(py, &self.take())
    }

    /// For a thread of another library's, which could deadlock if it waited for the GIL itself.
    /// No exception could reach that library from there, so if warnings are errors, the first is returned instead.
    pub fn issue_from_new_thread(&self, are_errors: bool) -> Result<(), Warning> {
        let mut warnings = self.take();
        if !warnings.is_empty() {
            if are_errors {
                return Err(warnings.remove(0));
            }
            let report = move |py: Python<'_>| issue(py, &warnings).map_err(|error| error.write_unraisable(py, None));
            drop(thread::Builder::new().spawn(|| Python::try_attach(report)));
        }
        Ok(())
    }

    fn take(&self) -> Vec<Warning> {
        mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Fails if the program has made such warnings errors.
pub fn issue(py: Python<'_>, warnings: &[Warning]) -> PyResult<()> {
    for warning in warnings {
        py.import("icesift._error")?.call_method1("warn", (warning.to_string(),))?;
    }
    Ok(())
}

/// Whether the program has made such warnings errors.
pub fn are_errors(py: Python<'_>) -> PyResult<bool> {
    py.import("icesift._error")?.call_method0("are_warnings_errors")?.extract()
}
