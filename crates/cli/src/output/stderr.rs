//! Errors and warnings, which go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use icesift::Warning;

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
