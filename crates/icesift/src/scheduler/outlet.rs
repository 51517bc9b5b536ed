//! A running job's side of the pipeline.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use icesift_error::{Result, ensure};

use super::claim::{Claim, Claims, Lender, Resource};
use super::{Job, Place, Shared};

/// Where a running job sends its items.
pub(crate) struct Outlet<'a, T> {
    shared: &'a Arc<Shared<T>>,
    place: &'a Place,
    handed_over: Cell<u32>,
}

impl<'a, T: Send + 'static> Outlet<'a, T> {
    pub(super) fn new(shared: &'a Arc<Shared<T>>, place: &'a Place) -> Self {
        Self { shared, place, handed_over: Cell::new(0) }
    }

    /// Whether a core has nothing to do, and so could take over the end of this job.
    pub fn has_idle_thread(&self) -> bool {
        let state = self.shared.lock();
        let has_core =
            state.pools[Resource::Cores as usize].has_room() && state.running < self.shared.concurrency.threads;
        state.waiting.is_empty() && has_core && state.backlog < 1.0
    }

    /// Starts a job whose items come after this one's, but before those of any that it handed over earlier.
    pub fn hand_over(&self, job: Job<T>) {
        self.handed_over.set(self.handed_over.get() + 1);
        let place = [&self.place[..], &[u32::MAX - self.handed_over.get()]].concat();
        self.shared.add_jobs(&mut self.shared.lock(), &place, vec![job]);
    }

    /// Returns when there is room to make another.
    pub fn send(&self, item: T) -> Result<()> {
        let mut state = self.shared.lock();
        self.shared.push(&mut state, self.place, Ok(item));
        drop(self.shared.wait_until(state, |state| state.may_go_on(self.place)));
        self.check_wanted()
    }

    /// Fails once the pipeline is dropped. A job that goes long without sending calls this as it works.
    pub fn check_wanted(&self) -> Result<()> {
        ensure!(!self.shared.stopped.load(Ordering::Relaxed), Cancelled, "the scan was dropped");
        Ok(())
    }
}

impl<T: Send + 'static> Claims for Outlet<'_, T> {
    fn claim(&self, resource: Resource, amount: usize) -> Result<Claim> {
        let mut state = self.shared.lock();
        state.pools[resource as usize].ask(self.place, amount);
        state.serve();
        while state.pools[resource as usize].is_queued(self.place) {
            self.check_wanted()?;
            drop(state);
            thread::park();
            state = self.shared.lock();
        }
        Ok(Claim::new(Arc::<Shared<T>>::downgrade(self.shared), resource, amount))
    }
}

impl<T: Send> Lender for Shared<T> {
    fn give_back(&self, resource: Resource, amount: usize) {
        let mut state = self.lock();
        state.pools[resource as usize].give_back(amount);
        state.serve();
    }
}
