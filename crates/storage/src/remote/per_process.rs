//! State that a forked child must not share: threads don't survive a fork, and sockets would have two readers.

use std::process;
use std::sync::OnceLock;

/// A value for each process. It is a chain rather than a slot behind a lock, which might be held at the fork.
pub struct PerProcess<T>(OnceLock<Box<Link<T>>>);

struct Link<T> {
    process: u32,
    /// Made only once the link is in place, or a child that is forked meanwhile would wait for ever for it.
    value: OnceLock<T>,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self, make: impl FnOnce() -> T) -> &T {
        let new = || Box::new(Link { process: process::id(), value: OnceLock::new(), child: Self::new() });
        let link = self.0.get_or_init(new);
        if link.process == process::id() { link.value.get_or_init(make) } else { link.child.get(make) }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}
