//! The one error type that every icesift crate returns: a kind, a cause and a chain of context. Warnings too.

mod warning;

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use arrow::error::ArrowError;

pub use crate::warning::{Warning, WarningListener, Warnings, new_warning};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most that a block, page or metadata file may decompress to.
pub const MAX_DECODED_BYTES: usize = 1 << 30;

/// What went wrong, coarsely enough for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The filter does not parse, or does not fit the table's columns.
    InvalidFilter,
    /// Another argument is wrong: a column to select, a snapshot, an option.
    InvalidArgument,
    /// A table or one of its files does not exist.
    NotFound,
    /// A store or catalog refused the credentials, or a remote table named a local file.
    PermissionDenied,
    /// A file could not be read, or a server could not be reached.
    Io,
    /// A file's contents break its format or contradict the table.
    Corrupt,
    /// The scan needs a feature that icesift does not read.
    Unsupported,
    /// The input is past one of the documented limits.
    LimitExceeded,
    /// The filter failed on a row: a zero divisor, an overflow, a bad cast.
    Evaluation,
    /// The caller stopped the scan.
    Cancelled,
    /// A bug in icesift.
    Internal,
}

/// A failure, printed as its context from the outside in and then its cause.
#[derive(Clone)]
pub struct Error(Box<Details>);

/// It never changes, so a panic can't leave it broken.
type Source = Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>;

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    /// Innermost first.
    context: Vec<String>,
    source: Option<Source>,
}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(AssertUnwindSafe(Box::new(source))));
        self
    }
}

/// Backs [`error!`]. Not a method, which would be public through the `icesift` crate.
#[cold]
pub fn new_error(kind: ErrorKind, cause: fmt::Arguments<'_>) -> Error {
    Error(Box::new(Details { kind, cause: cause.to_string(), context: Vec::new(), source: None }))
}

/// Builds an [`Error`]: `error!(Corrupt, "the page claims {rows} rows")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::new_error($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] from the function.
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+))
    };
}

/// Returns an [`Error`] from the function unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($arguments:tt)+) => {
        if !$condition {
            $crate::bail!($($arguments)+);
        }
    };
}

/// Says where a failure happened.
pub trait Context<T> {
    /// Adds a place, such as `manifest /t/m0.avro`, outside those that the error already names.
    fn context(self, place: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, place: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| {
            let mut error = error.into();
            error.0.context.push(place());
            error
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in self.0.context.iter().rev() {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.cause)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

/// The source is the error of the operating system or of Arrow, if the failure began as one of those.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(|source| &*source.0 as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => error!(NotFound, "{error}"),
            std::io::ErrorKind::PermissionDenied => error!(PermissionDenied, "{error}"),
            _ => error!(Io, "{error}"),
        }
        .caused_by(error)
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        match &error {
            ArrowError::DivideByZero => error!(Evaluation, "division by zero"),
            ArrowError::ArithmeticOverflow(cause) | ArrowError::CastError(cause) => error!(Evaluation, "{cause}"),
            // Arrow checks arrays as they are built, and they are built from what a file holds.
            other => error!(Corrupt, "{other}"),
        }
        .caused_by(error)
    }
}
