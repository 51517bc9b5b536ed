//! The threads that list folders and read footers while files are opened.

use std::num::NonZero;
use std::thread;

use icesift_error::Result;

use crate::scheduler::{Concurrency, Interrupt, Job, Pipeline};

const MAX_REQUESTS: usize = 64;
/// The threads wait when this many results are ahead of their consumer.
const MAX_PENDING_RESULTS: f64 = 256.0;

/// The result of `work` for each input, in their order. Waiting for one can be interrupted, and dropping them ends
/// the work.
pub(super) fn map<Input: Send + 'static, Output: Send + 'static>(
    inputs: impl Iterator<Item = Input>,
    is_remote: bool,
    work: impl Fn(Input) -> Result<Output> + Clone + Send + 'static,
) -> impl Iterator<Item = Result<Output>> {
    let job = |input| {
        let work = work.clone();
        Job::sending(move |_| work(input))
    };
    let threads = if is_remote { MAX_REQUESTS } else { thread::available_parallelism().map_or(1, NonZero::get) };
    let weigh = Box::new(|_: &Output| MAX_PENDING_RESULTS.recip());
    Pipeline::start(inputs.map(job).collect(), Concurrency::of_cores(threads), Interrupt::default(), weigh)
}
