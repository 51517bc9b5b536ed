//! Sessions.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::allocator;
use crate::call::{argument, raise};

#[pyclass(frozen, module = "icesift._native")]
pub struct Session(pub icesift::Session);

#[pymethods]
impl Session {
    #[new]
    fn new(
        threads: &Bound<'_, PyAny>,
        memory_budget: &Bound<'_, PyAny>,
        cache_size: &Bound<'_, PyAny>,
        cache_dir: Option<PathBuf>,
        cache_dir_size: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let mut session = icesift::Session::builder().cache_size(argument("cache_size", cache_size)?);
        if let Some(path) = cache_dir {
            session = session.cache_dir(path);
        }
        if let Some(bytes) = argument("cache_dir_size", cache_dir_size)? {
            session = session.cache_dir_size(bytes);
        }
        if let Some(threads) = argument("threads", threads)? {
            session = session.threads(threads);
        }
        if let Some(bytes) = argument("memory_budget", memory_budget)? {
            allocator::become_frugal();
            session = session.memory_budget(bytes);
        }
        session.build().map(Self).map_err(raise)
    }

    fn cache_stats(&self) -> (u64, u64, u64) {
        let stats = self.0.cache_stats();
        (stats.hits, stats.misses, stats.bytes)
    }
}
