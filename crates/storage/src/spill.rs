//! Keeps what was fetched, and is too much for memory, in a temporary file that has no name.
//!
//! Fetching it a piece at a time as it is decoded would take two passes, one for the page headers and one for the
//! pages, with a round trip for each piece.

use std::env;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use icesift_error::{Result, error};

use crate::fetch::Piece;
use crate::held::{Place, Span};
use crate::local::LocalFile;

/// Takes one piece at a time. The file is gone when its spans are.
pub(crate) fn spill(pieces: impl Iterator<Item = Result<Piece>>) -> Result<Vec<Span>> {
    let mut file = explained(tempfile::tempfile())?;
    let (mut written, mut len) = (Vec::new(), 0);
    for piece in pieces {
        let (start, bytes) = piece?;
        explained(file.write_all(&bytes))?;
        written.push((start..start + bytes.len() as u64, len));
        len += bytes.len() as u64;
    }
    let file = Arc::new(LocalFile::new(file, len));
    let span = |(range, offset): (Range<u64>, u64)| Span { range, place: Place::Disk(file.clone(), offset) };
    Ok(written.into_iter().map(span).collect())
}

fn explained<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| {
        let (folder, remedy) = (env::temp_dir(), "raise `memory_budget`, or set TMPDIR");
        error!(
            Io,
            "a row group is past the memory budget, and can't be kept in {}: {cause}; {remedy}",
            folder.display()
        )
    })
}
