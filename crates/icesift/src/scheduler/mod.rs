//! Runs a tree of jobs on several threads, and hands out what they send in the tree's order.
//!
//! A manifest's job leaves a job for each file, and a file's one for each row group. A free thread always takes the
//! earliest job, so reading starts before planning ends and planning stays only a little ahead.
//!
//! Over a store there are more threads than cores, as most are waiting for it. They claim a core to decode.
//!
//! The threads belong to the pipeline and end with it. There is no thread pool, so a slow consumer starves no other
//! scan, and a forked child has no pool to rebuild.

mod claim;
mod outlet;
mod pool;

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use icesift_error::{Result, error};
use icesift_storage::{is_stopped, unless_stopped};

pub(crate) use self::claim::{Claim, Claims, Resource};
pub(crate) use self::outlet::Outlet;
use self::pool::Pool;

const INTERRUPT_INTERVAL: Duration = Duration::from_millis(50);
/// Room for the deepest filter over the deepest schema.
const STACK_BYTES: usize = 16 << 20;

/// Sends items, then leaves jobs whose items come next.
pub(crate) struct Job<T>(Box<Work<T>>);

type Work<T> = dyn FnOnce(&Outlet<'_, T>) -> Result<Vec<Job<T>>> + Send;

impl<T> Job<T> {
    pub fn new(work: impl FnOnce(&Outlet<'_, T>) -> Result<Vec<Self>> + Send + 'static) -> Self {
        Self(Box::new(work))
    }
}

impl<T: Send + 'static> Job<T> {
    /// A job that sends its one result, and leaves no others.
    pub fn sending(work: impl FnOnce(&dyn Claims) -> Result<T> + Send + 'static) -> Self {
        Self::new(|outlet| outlet.send(work(outlet)?).map(|()| Vec::new()))
    }
}

/// Asked now and then whether the caller wants to stop.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(pub Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Interrupt {
    /// Runs `work` on the caller's thread, and hears the interrupt while it waits for a store.
    pub fn heard_in<T>(&self, work: impl FnOnce() -> T) -> T {
        let asks = self.0.clone();
        unless_stopped(move || asks.as_ref().is_some_and(|should_stop| should_stop()), work)
    }
}

/// How much may go on at once.
#[derive(Clone, Copy)]
pub(crate) struct Concurrency {
    pub cores: usize,
    pub threads: usize,
    /// The threads to begin with. Each job that ends a branch of the tree allows one more.
    pub first_threads: usize,
    pub fetched_bytes: usize,
}

impl Concurrency {
    /// For jobs that never wait for a store.
    pub fn of_cores(cores: usize) -> Self {
        Self { cores, threads: cores, first_threads: cores, fetched_bytes: usize::MAX }
    }
}

/// The share of the read-ahead that an item takes up until it is consumed.
pub(crate) type Weigh<T> = Box<dyn Fn(&T) -> f64 + Send + Sync>;

/// The way from the root to a job. Sorted, these are the order of the output.
type Place = Vec<u32>;

pub(crate) struct Pipeline<T> {
    shared: Arc<Shared<T>>,
    interrupt: Interrupt,
    next_interrupt_check: Instant,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    for_consumer: Condvar,
    for_workers: Condvar,
    stopped: AtomicBool,
    concurrency: Concurrency,
    weigh: Weigh<T>,
}

struct State<T> {
    waiting: BTreeMap<Place, Job<T>>,
    /// The jobs that are running, or whose items haven't been consumed.
    started: BTreeMap<Place, Output<T>>,
    running: usize,
    threads: usize,
    allowed_threads: usize,
    /// By [`Resource`].
    pools: [Pool; 2],
    /// At 1, only the job that the consumer waits for goes on.
    backlog: f64,
}

struct Output<T> {
    items: VecDeque<(Result<T>, f64)>,
    is_complete: bool,
}

impl<T: Send + 'static> Pipeline<T> {
    pub fn start(jobs: Vec<Job<T>>, concurrency: Concurrency, interrupt: Interrupt, weigh: Weigh<T>) -> Self {
        let state = State {
            waiting: BTreeMap::new(),
            started: BTreeMap::new(),
            running: 0,
            threads: 0,
            allowed_threads: concurrency.first_threads,
            pools: [concurrency.cores, concurrency.fetched_bytes].map(Pool::new),
            backlog: 0.0,
        };
        let (for_consumer, for_workers) = (Condvar::new(), Condvar::new());
        let shared = Arc::new(Shared {
            state: state.into(),
            for_consumer,
            for_workers,
            stopped: false.into(),
            concurrency,
            weigh,
        });
        shared.add_jobs(&mut shared.lock(), &[], jobs);
        Self { shared, interrupt, next_interrupt_check: Instant::now() + INTERRUPT_INTERVAL }
    }

    /// `None` if it is time to check for an interrupt.
    fn wait_for_item(&self) -> Option<Option<Result<T>>> {
        let mut state = self.shared.lock();
        loop {
            let head = state.head().cloned();
            let Some(head) = head else { return Some(None) };
            match state.started.get_mut(&head).map(|output| (output.items.pop_front(), output.is_complete)) {
                Some((Some((item, weight)), _)) => {
                    self.shared.release(&mut state, weight);
                    return Some(Some(item));
                }
                Some((None, true)) => {
                    state.started.remove(&head);
                    state.serve();
                    self.shared.release(&mut state, 0.0);
                }
                _ if state.threads == 0 => return Some(Some(Err(error!(Io, "no thread could be started")))),
                _ => {
                    let timeout = self.next_interrupt_check.checked_duration_since(Instant::now())?;
                    state =
                        self.shared.for_consumer.wait_timeout(state, timeout).unwrap_or_else(PoisonError::into_inner).0;
                }
            }
        }
    }
}

impl<T: Send + 'static> Iterator for Pipeline<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            if Instant::now() >= self.next_interrupt_check {
                if self.interrupt.heard_in(is_stopped) {
                    return Some(Err(error!(Cancelled, "the scan was interrupted")));
                }
                self.next_interrupt_check = Instant::now() + INTERRUPT_INTERVAL;
            }
            if let Some(item) = self.wait_for_item() {
                return item;
            }
        }
    }
}

impl<T> Drop for Pipeline<T> {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::Relaxed);
        // Under the lock, so that no worker is between looking at the flag and going to sleep.
        let state = self.shared.lock();
        state.pools.iter().for_each(Pool::wake_all);
        self.shared.for_workers.notify_all();
    }
}

impl<T> State<T> {
    /// The job that the consumer is at.
    fn head(&self) -> Option<&Place> {
        self.waiting.keys().take(1).chain(self.started.keys().take(1)).min()
    }

    /// Called whenever a pool or the head has changed.
    fn serve(&mut self) {
        if self.pools.iter().any(Pool::has_queue) {
            let head = self.head().cloned();
            self.pools.iter_mut().for_each(|pool| pool.serve(head.as_ref()));
        }
    }

    fn may_go_on(&self, place: &Place) -> bool {
        let is_awaited =
            || self.head() == Some(place) && self.started.get(place).is_none_or(|output| output.items.is_empty());
        self.backlog < 1.0 || is_awaited()
    }
}

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` once the pipeline is dropped.
    fn wait_until<'a>(
        &self,
        state: MutexGuard<'a, State<T>>,
        ready: impl Fn(&State<T>) -> bool,
    ) -> Option<MutexGuard<'a, State<T>>> {
        let is_dropped = || self.stopped.load(Ordering::Relaxed);
        let state = self.for_workers.wait_while(state, |state| !is_dropped() && !ready(state));
        (!is_dropped()).then(|| state.unwrap_or_else(PoisonError::into_inner))
    }

    fn release(&self, state: &mut State<T>, weight: f64) {
        if state.backlog >= 1.0 {
            self.for_workers.notify_all();
        }
        state.backlog -= weight;
    }

    fn push(&self, state: &mut State<T>, place: &Place, item: Result<T>) {
        let weight = item.as_ref().map_or(1.0, &self.weigh).min(1.0);
        state.backlog += weight;
        state.started.get_mut(place).expect("the job is running").items.push_back((item, weight));
        if state.head() == Some(place) {
            self.for_consumer.notify_one();
        }
    }
}

impl<T: Send + 'static> Shared<T> {
    fn add_jobs(self: &Arc<Self>, state: &mut State<T>, parent: &[u32], jobs: Vec<Job<T>>) {
        state.waiting.extend((0..).zip(jobs).map(|(index, job)| ([parent, &[index]].concat(), job)));
        while state.threads < state.allowed_threads.min(state.running + state.waiting.len()) {
            let shared = self.clone();
            let work = move || {
                let watched = shared.clone();
                unless_stopped(move || watched.stopped.load(Ordering::Relaxed), || shared.work())
            };
            let worker = thread::Builder::new().name("icesift".into()).stack_size(STACK_BYTES).spawn(work);
            // The threads that did start can do all the work.
            let Ok(_) = worker else { break };
            state.threads += 1;
        }
        self.for_workers.notify_all();
    }

    /// Ends when no job is left, or can be.
    fn work(self: Arc<Self>) -> Option<()> {
        let can_start =
            |state: &State<T>| state.waiting.keys().next().map_or(state.running == 0, |place| state.may_go_on(place));
        let mut state = self.lock();
        loop {
            state = self.wait_until(state, can_start)?;
            let (place, job) = state.waiting.pop_first()?;
            state.started.insert(place.clone(), Output { items: VecDeque::new(), is_complete: false });
            state.running += 1;
            drop(state);

            let jobs = without_panic(|| job.0(&Outlet::new(&self, &place)));

            state = self.lock();
            let jobs = jobs.map_err(|error| self.push(&mut state, &place, Err(error))).unwrap_or_default();
            let output = state.started.get_mut(&place)?;
            output.is_complete = true;
            if output.items.is_empty() {
                state.started.remove(&place);
            }
            state.running -= 1;
            state.allowed_threads = self.concurrency.threads.min(state.allowed_threads + usize::from(jobs.is_empty()));
            self.add_jobs(&mut state, &place, jobs);
            state.serve();
            let has_news =
                |head| state.started.get(head).is_some_and(|output| output.is_complete || !output.items.is_empty());
            if state.head().is_none_or(has_news) {
                self.for_consumer.notify_one();
            }
        }
    }
}

/// Turns a panic into an error. The stock Parquet reader has some, on damaged pages.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error!(Internal, "decoding failed, perhaps on damaged data: {}", message.unwrap_or("no reason was given")))
    })
}
