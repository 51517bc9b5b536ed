//! How tests run.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;

/// Runs a property under `count` seeds, or as many as `ICESIFT_SEEDS` says, and names the one that fails.
pub fn for_each_seed(count: u64, mut property: impl FnMut(&mut Rng)) {
    let count = std::env::var("ICESIFT_SEEDS").map_or(count, |count| count.parse().expect("a number of seeds"));
    for seed in 0..count {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| property(&mut Rng::with_seed(seed)))) {
            eprintln!("failed with seed {seed}");
            resume_unwind(panic);
        }
    }
}

/// Runs a test on the 2 MiB of stack that a pool's threads have, whatever the test runner's have.
pub fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(test).expect("a thread starts");
    thread.join().unwrap_or_else(|panic| resume_unwind(panic));
}
