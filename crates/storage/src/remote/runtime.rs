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

/// Runs `work`, in which any wait for the network fails soon after `should_stop`, or an outer one, says so.
pub fn unless_stopped<T>(should_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    let outer = SHOULD_STOP.with_borrow(Clone::clone);
    let asks_outer = outer.clone();
    SHOULD_STOP.set(Some(Rc::new(move || should_stop() || asks_outer.as_ref().is_some_and(|asks| asks()))));
    let result = work();
    SHOULD_STOP.set(outer);
    result
}

/// Whether the thread has been told to stop waiting, by way of [`unless_stopped`].
pub fn is_stopped() -> bool {
    SHOULD_STOP.with_borrow(Clone::clone).is_some_and(|asks| asks())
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
