//! An open file.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use icesift_error::{Result, ensure};

use crate::counters::Counters;
use crate::local::LocalFile;

/// An open file, whose ranges any number of threads may read at once.
#[derive(Clone, Debug)]
pub struct Source {
    file: Arc<LocalFile>,
    counters: Arc<Counters>,
}

impl Source {
    pub(crate) fn new(file: LocalFile, counters: Arc<Counters>) -> Self {
        Self { file: Arc::new(file), counters }
    }

    /// The size that the file had when it was opened, whatever a manifest says.
    pub fn len(&self) -> u64 {
        self.file.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads exactly these bytes.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (Range { start, end }, len) = (range, self.len());
        ensure!(start <= end && end <= len, Corrupt, "bytes {start}..{end} lie outside the file, which has {len}");
        self.counters.add_request(end - start);
        Ok(self.file.read(start, end - start)?.into())
    }
}
