//! What the threads of one run of a scan share, whatever it reads and whatever becomes of its rows.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use icesift_cache::Key;
use icesift_error::{Error, ErrorKind, Result, WarningListener, Warnings, ensure};
use icesift_format::Footer;
use icesift_storage::{Opening, Storage, is_stopped};
use icesift_table::{FileFormat, FileTask};
use tracing::{Span, debug_span, info_span};

use crate::capacity::Capacity;
use crate::footers::decode_footer;
use crate::progress::Progress;
use crate::scheduler::{Interrupt, Job, Pipeline, Resources, Scheduler, TreeLimits, Weight};
use crate::tally::Tally;

/// How a scan runs. None of it changes the rows.
#[derive(Clone)]
pub(crate) struct Settings {
    pub residual_cache_size: usize,
    pub capacity: Capacity,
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

    /// For work on the caller's thread, which no pipeline can stop.
    pub fn check_not_interrupted(&self) -> Result<()> {
        ensure!(!self.settings.interrupt.heard_in(is_stopped), Cancelled, "the scan was interrupted");
        Ok(())
    }

    pub fn memory_budget(&self) -> usize {
        self.settings.capacity.memory_budget
    }

    pub fn window_bytes(&self) -> usize {
        self.settings.capacity.window_bytes()
    }

    /// See [`Capacity::scheduler`].
    pub fn scheduler(&self, fetched_bytes: usize) -> (Scheduler, TreeLimits) {
        self.settings.capacity.scheduler(self.is_remote, fetched_bytes)
    }

    /// Runs jobs on all threads, and joins the lists that they send.
    pub fn gather<T: Send + 'static>(&self, jobs: Vec<Job<Vec<T>>>) -> Result<Vec<T>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let (scheduler, limits) = self.scheduler(self.memory_budget() / 2);
        let pipeline = Pipeline::start(scheduler, jobs, limits, self.settings.interrupt.clone(), |_| Weight::default());
        let lists = pipeline.collect::<Result<Vec<_>>>().inspect_err(|error| self.note_failure(error))?;
        let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        lists.into_iter().for_each(|list| all.extend(list));
        Ok(all)
    }

    /// A store may have sent damaged bytes only once, or the file may be repaired. The caches must not repeat them.
    pub fn note_failure(&self, error: &Error) {
        if error.kind() == ErrorKind::Corrupt {
            self.storage.forget_what_was_read();
        }
    }

    /// What indexes know a data file by: what its table records of it, or else its ETag or its times.
    pub fn file_key(&self, task: &FileTask, footer: &dyn Footer) -> Option<Key> {
        self.storage.recorded_key(task.id()).or(footer.source().key())
    }

    /// The rows of a task's file. Only a count that was already doubted may differ from them.
    pub fn checked_rows(&self, task: &FileTask, footer: &dyn Footer) -> Result<u64> {
        let (rows, recorded) = (footer.rows(), task.record_count);
        ensure!(
            rows == recorded || task.is_record_count_doubted,
            Corrupt,
            "{} has {rows} rows, but its manifest says {recorded}",
            self.storage.describe(&task.path)
        );
        Ok(rows)
    }

    pub fn read_footer_of(&self, task: &FileTask, resources: &dyn Resources) -> Result<Arc<dyn Footer>> {
        let opening = self.storage.start_opening(task.id());
        self.read_footer(&task.path, task.format, opening, resources)
    }

    pub fn read_footer(
        &self,
        path: &str,
        format: FileFormat,
        opening: Opening,
        resources: &dyn Resources,
    ) -> Result<Arc<dyn Footer>> {
        let _span = debug_span!(parent: &self.span, "footer", path = self.storage.describe(path)).entered();
        self.tally.footers.time(|| decode_footer(&self.storage, path, format, opening, resources))
    }
}
