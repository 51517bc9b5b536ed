//! What jobs take turns at. The earliest job is served first.

use std::collections::BTreeMap;
use std::thread::{self, Thread};

use super::Place;

pub(super) struct Pool {
    capacity: usize,
    taken: usize,
    queue: BTreeMap<Place, (usize, Thread)>,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, taken: 0, queue: BTreeMap::new() }
    }

    pub fn has_room(&self) -> bool {
        self.taken < self.capacity
    }

    /// Queues the calling thread, which is unparked once it has been served.
    pub fn ask(&mut self, place: &Place, amount: usize) {
        self.queue.insert(place.clone(), (amount, thread::current()));
    }

    pub fn is_queued(&self, place: &Place) -> bool {
        self.queue.contains_key(place)
    }

    pub fn give_back(&mut self, amount: usize) {
        self.taken -= amount;
    }

    /// The job that the consumer waits for is served even beyond the capacity. Those that hold the rest may be
    /// waiting for the consumer.
    pub fn serve(&mut self, awaited: Option<&Place>) {
        while let Some(first) = self.queue.first_entry()
            && (self.taken + first.get().0 <= self.capacity || Some(first.key()) == awaited)
        {
            let (amount, thread) = first.remove();
            self.taken += amount;
            thread.unpark();
        }
    }

    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn wake_all(&self) {
        self.queue.values().for_each(|(_, thread)| thread.unpark());
    }
}
