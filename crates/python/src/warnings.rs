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
    pub fn issue_from_new_thread(&self) {
        let warnings = self.take();
        if !warnings.is_empty() {
            let report = move |py: Python<'_>| issue(py, &warnings).map_err(|error| error.write_unraisable(py, None));
            drop(thread::Builder::new().spawn(|| Python::try_attach(report)));
        }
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
