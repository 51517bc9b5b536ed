//! The local file system. Files are read by position and never mapped: a mapped file that shrinks kills the process.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use icesift_cache::Key;
use icesift_error::{Result, bail, ensure};

use crate::identity::local_key;

#[derive(Debug)]
pub(crate) struct LocalFile {
    file: File,
    pub len: u64,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a named pipe would block, so look first.
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), Io, "not a regular file");
        Ok(Self::new(File::open(path)?, metadata.len()))
    }

    pub fn new(file: File, len: u64) -> Self {
        Self { file, len }
    }

    pub fn key(&self, path: &Path) -> Option<Key> {
        local_key(path, &self.file.metadata().ok().filter(|metadata| metadata.len() == self.len)?)
    }

    pub fn read(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let Some(len) = usize::try_from(len).ok().filter(|&len| buffer.try_reserve_exact(len).is_ok()) else {
            bail!(LimitExceeded, "{len} bytes do not fit in memory");
        };
        while buffer.len() < len {
            let offset = start + buffer.len() as u64;
            match append_from(&self.file, offset, &mut buffer) {
                Ok(0) => bail!(Io, "the file shrank while it was being read"),
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
                _ => {}
            }
        }
        buffer.truncate(len);
        Ok(buffer)
    }
}

/// Reads into the buffer's spare capacity, which need not be zeroed first.
#[cfg(unix)]
fn append_from(file: &File, offset: u64, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::pread(file, rustix::buffer::spare_capacity(buffer), offset)?)
}

#[cfg(windows)]
fn append_from(file: &File, offset: u64, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let filled = buffer.len();
    buffer.resize(buffer.capacity(), 0);
    let read = std::os::windows::fs::FileExt::seek_read(file, &mut buffer[filled..], offset);
    buffer.truncate(filled + read.as_ref().map_or(0, |&count| count));
    read
}

pub(crate) fn list(folder: &Path) -> Result<Option<Vec<String>>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    names.collect::<Result<_>>().map(Some)
}
