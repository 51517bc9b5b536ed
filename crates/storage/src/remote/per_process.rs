//! State that a forked child must not share: threads don't survive a fork, and sockets would have two readers.

use std::process;
use std::sync::OnceLock;

/// A value for each process. It is a chain rather than a slot behind a lock, which might be held at the fork.
pub struct PerProcess<T>(OnceLock<Box<Link<T>>>);

struct Link<T> {
    process: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self, make: impl Fn() -> T) -> &T {
        let link = self.0.get_or_init(|| Box::new(Link { process: process::id(), value: make(), child: Self::new() }));
        if link.process == process::id() { &link.value } else { link.child.get(make) }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}
