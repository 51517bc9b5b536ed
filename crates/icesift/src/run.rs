//! What the threads of one run of a scan share, whatever it reads and whatever becomes of its rows.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use icesift_error::{Result, WarningListener, Warnings};
use icesift_format::Footer;
use icesift_storage::{Opening, Storage};
use icesift_table::FileFormat;
use tracing::{Span, debug_span, info_span};

use crate::footers::decode_footer;
use crate::progress::Progress;
use crate::scheduler::{Concurrency, Interrupt, Job, Pipeline};
use crate::tally::Tally;

/// How many jobs may be waiting for a store, beside those that decode.
const WAITING_JOBS: usize = 62;

/// How a scan runs. None of it changes the rows.
#[derive(Clone)]
pub(crate) struct Settings {
    pub residual_cache_size: usize,
    pub threads: usize,
    pub memory_budget: usize,
    pub interrupt: Interrupt,
    pub on_warning: Option<WarningListener>,
}

pub(crate) struct Run {
    pub settings: Settings,
    /// Counts this run's requests alone.
    pub storage: Storage,
    pub progress: Progress,
    pub warnings: Warnings,
    /// Of the delete files that are being fetched before their turn.
    pub bytes_opened_ahead: AtomicU64,
    pub tally: Tally,
    /// The parent of the spans on all of its threads.
    pub span: Span,
    is_remote: bool,
}

impl Run {
    pub fn new(settings: &Settings, storage: &Storage, is_remote: bool) -> Self {
        Self {
            settings: settings.clone(),
            storage: storage.with_fresh_counters(),
            progress: Progress::default(),
            warnings: Warnings::new(settings.on_warning.clone()),
            bytes_opened_ahead: 0.into(),
            tally: Tally::default(),
            span: info_span!("scan"),
            is_remote,
        }
    }

    /// A run that counts from zero, and repeats none of this one's warnings.
    pub fn again(&self) -> Self {
        Self { warnings: self.warnings.clone(), ..Self::new(&self.settings, &self.storage, self.is_remote) }
    }

    /// What one window of one thread may decode to. A thread holds a few times that, in pages and in copies.
    pub fn window_bytes(&self) -> usize {
        (self.settings.memory_budget / 8 / self.settings.threads).clamp(64 << 10, 8 << 20)
    }

    pub fn concurrency(&self) -> Concurrency {
        let (cores, threads) = (self.settings.threads, self.settings.threads + WAITING_JOBS);
        if !self.is_remote {
            return Concurrency::of_cores(cores);
        }
        Concurrency { cores, threads, first_threads: threads, fetched_bytes: self.settings.memory_budget / 2 }
    }

    /// Runs jobs on all threads, and joins the lists that they send.
    pub fn gather<T: Send + 'static>(&self, jobs: Vec<Job<Vec<T>>>) -> Result<Vec<T>> {
        let pipeline = Pipeline::start(jobs, self.concurrency(), self.settings.interrupt.clone(), Box::new(|_| 0.0));
        let lists = pipeline.collect::<Result<Vec<_>>>()?;
        let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        lists.into_iter().for_each(|list| all.extend(list));
        Ok(all)
    }

    /// `size` is the recorded one.
    pub fn read_footer(&self, path: &str, format: FileFormat, size: Option<u64>) -> Result<Arc<dyn Footer>> {
        self.finish_footer(path, format, self.storage.start_opening(path, size))
    }

    pub fn finish_footer(&self, path: &str, format: FileFormat, opening: Opening) -> Result<Arc<dyn Footer>> {
        let _span = debug_span!(parent: &self.span, "footer", path = self.storage.describe(path)).entered();
        self.tally.footers.time(|| decode_footer(&self.storage, path, format, opening))
    }
}
