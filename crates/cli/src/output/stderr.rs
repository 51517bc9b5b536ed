//! Errors, warnings and the steps of a scan, which go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use icesift::Warning;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use super::printable;

pub fn report(label: &str, message: &dyn Display) {
    for line in format!("{label}: {message}").lines() {
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

pub fn warn(warning: &Warning) {
    report("warning", warning);
}

/// Prints each of icesift's spans as it ends. Those of its dependencies are left out, since they may hold credentials.
pub fn show_spans() {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_span_events(FmtSpan::CLOSE);
    let lines = lines.with_timer(uptime()).with_level(false).with_target(false);
    // Within Python the command may run twice, and the first subscriber then serves.
    let _ =
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("icesift", Level::DEBUG)).try_init();
}
