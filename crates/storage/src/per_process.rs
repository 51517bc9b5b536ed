//! State that a forked child must not share: threads don't survive a fork, so a lock that one of them held stays
//! locked, and sockets would have two readers.

use std::sync::OnceLock;
use std::{mem, process};

use once_cell::race::OnceBox;

/// A value for each process. It is a chain that grows without a lock, since any lock might be held at the fork.
pub struct PerProcess<T>(OnceBox<Link<T>>);

struct Link<T> {
    process: u32,
    /// Made only once the link is in place, or a child that is forked meanwhile would wait for ever for it.
    value: OnceLock<T>,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get(&self, make: impl FnOnce() -> T) -> &T {
        let process = process::id();
        let link = self.0.get_or_init(|| Box::new(Link { process, value: OnceLock::new(), child: Self::new() }));
        if link.process == process { link.value.get_or_init(make) } else { link.child.get(make) }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for Link<T> {
    /// The fork may have caught the parent's value halfway through a change, so a child can't even drop it.
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(mem::take(&mut self.value));
        }
    }
}
