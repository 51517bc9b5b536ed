//! Runs requests for threads that are not async, and lets those stop waiting.

use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use icesift_error::{Result, bail, ensure, error};
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

use crate::per_process::PerProcess;
use crate::stop::is_stopped;

const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// Enough to decrypt what a fast network delivers.
const MAX_THREADS: usize = 8;

/// A request under way. Dropping it calls the request off.
pub(crate) struct Pending<T> {
    result: Receiver<Result<T>>,
    task: Result<AbortHandle>,
}

/// Runs a future on this process's runtime, and waits for it.
pub fn block_on<T: Send + 'static>(future: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    spawn(future).wait()
}

pub(crate) fn spawn<T: Send + 'static>(future: impl Future<Output = Result<T>> + Send + 'static) -> Pending<T> {
    let (sender, result) = mpsc::sync_channel(1);
    let task = runtime().map(|runtime| runtime.spawn(async move { drop(sender.send(future.await)) }).abort_handle());
    Pending { result, task }
}

impl<T> Pending<T> {
    pub fn wait(self) -> Result<T> {
        self.task.as_ref().map_err(Clone::clone)?;
        loop {
            match self.result.recv_timeout(STOP_CHECK_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => bail!(Internal, "a request ended without an answer"),
                Err(RecvTimeoutError::Timeout) => ensure!(!is_stopped(), Cancelled, "the scan was interrupted"),
            }
        }
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: PerProcess<std::io::Result<Runtime>> = PerProcess::new();
    let start = || {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        Builder::new_multi_thread().worker_threads(threads).thread_name("icesift-net").enable_all().build()
    };
    RUNTIME.get(start).as_ref().map_err(|cause| error!(Io, "the network's threads could not start: {cause}"))
}
