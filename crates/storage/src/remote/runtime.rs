//! Runs requests for threads that are not async, and lets those stop waiting.

use std::cell::RefCell;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use icesift_error::{Result, bail, ensure, error};
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

use super::per_process::PerProcess;

const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// Enough to decrypt what a fast network delivers.
const MAX_THREADS: usize = 8;

thread_local! {
    static SHOULD_STOP: RefCell<Option<Rc<dyn Fn() -> bool>>> = const { RefCell::new(None) };
}

/// A request under way. Dropping it calls the request off.
pub(crate) struct Pending<T> {
    result: Receiver<Result<T>>,
    task: Result<AbortHandle>,
}

/// Runs `work`, in which any wait for the network fails soon after `should_stop` says so.
pub fn unless_stopped<T>(should_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    let outer = SHOULD_STOP.replace(Some(Rc::new(should_stop)));
    let result = work();
    SHOULD_STOP.set(outer);
    result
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
        let should_stop = SHOULD_STOP.with_borrow(Clone::clone);
        loop {
            match self.result.recv_timeout(STOP_CHECK_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => bail!(Internal, "a request ended without an answer"),
                Err(RecvTimeoutError::Timeout) => {
                    ensure!(!should_stop.as_ref().is_some_and(|asks| asks()), Cancelled, "the scan was interrupted");
                }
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
