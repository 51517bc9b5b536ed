//! The `parquet` crate's decoders panic on some damaged files, and a scan turns that into an error.

use std::backtrace::Backtrace;
use std::panic::{self, AssertUnwindSafe};

/// Lets those panics unwind. Any other still reaches libFuzzer's hook, which aborts.
pub fn tolerate_parquet_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !is_inside_parquet(&Backtrace::force_capture().to_string()) {
            report(info);
        }
    }));
}

pub fn unless_parquet_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Whether the `parquet` crate is nearer to the panic than any of icesift is.
fn is_inside_parquet(backtrace: &str) -> bool {
    let functions = backtrace.lines().filter_map(|line| Some(line.split_once(": ")?.1.trim_start_matches('<')));
    let mut callers = functions.filter(|function| !function.starts_with("icesift_fuzz"));
    let nearest = callers.find(|function| function.starts_with("parquet::") || function.starts_with("icesift_"));
    nearest.is_some_and(|function| function.starts_with("parquet::"))
}
