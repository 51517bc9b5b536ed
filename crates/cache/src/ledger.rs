//! The lock under which a cache folder is changed, and the count of its bytes. Readers need neither.
//!
//! Both are one small file. The system releases the lock when its process dies. The count may be too high, as an entry
//! is counted before it is written, and it is put right whenever the folder is gone through.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::private;

const RETRY_INTERVAL: Duration = Duration::from_micros(500);
/// A holder that changes nothing for this long may have been suspended, and must not hold up a scan.
const PATIENCE: Duration = Duration::from_secs(3);

/// Holds the lock.
pub(crate) struct Ledger(File);

impl Ledger {
    /// `is_stuck` remembers that the last wait was in vain, so that the next one is not as long.
    pub fn lock(path: &Path, is_stuck: &AtomicBool) -> io::Result<Self> {
        let file = private::for_writing().read(true).open(path)?;
        let (mut count, mut since) = (read_count(&file), Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(fs::TryLockError::Error(error)) => return Err(error),
                Err(fs::TryLockError::WouldBlock) => thread::sleep(RETRY_INTERVAL),
            }
            let latest = read_count(&file);
            if latest != count {
                (count, since) = (latest, Instant::now());
                is_stuck.store(false, Relaxed);
            } else if is_stuck.load(Relaxed) || since.elapsed() > PATIENCE {
                is_stuck.store(true, Relaxed);
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps it locked"));
            }
        }
        is_stuck.store(false, Relaxed);
        Ok(Self(file))
    }

    /// `None` if it is new or damaged.
    pub fn count(&self) -> Option<u64> {
        read_count(&self.0)
    }

    pub fn set_count(&mut self, bytes: u64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all([bytes, !bytes].map(u64::to_le_bytes).as_flattened())
    }
}

/// The count is followed by its complement, which shows damage.
fn read_count(mut file: &File) -> Option<u64> {
    let mut stored = [[0; 8]; 2];
    file.rewind().and_then(|()| file.read_exact(stored.as_flattened_mut())).ok()?;
    let [count, complement] = stored.map(u64::from_le_bytes);
    (count == !complement).then_some(count)
}

impl Drop for Ledger {
    /// Closing would not be enough if a child was forked meanwhile, since that has the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
