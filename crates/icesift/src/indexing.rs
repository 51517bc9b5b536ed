//! Builds an index: one ordinary run for each segment, which is stored before the next begins.

use std::sync::Arc;

use foldhash::HashSet;
use icesift_cache::{Folder, Key};
use icesift_error::{Result, ensure, error};
use icesift_expr::{Column, Expr, find_column, type_name};
use icesift_index::{BucketKeys, Index, SegmentBuilder, Span};
use icesift_storage::is_stopped;
use icesift_table::{Deletes, FileTask, is_metadata_column};

use crate::bound_scan::BoundScan;
use crate::indexes::can_be_indexed;
use crate::planner::Purpose;
use crate::progress::{Progress, Unfinished};
use crate::run::Run;
use crate::scan::Scan;
use crate::scheduler::Job;
use crate::sink::IndexKeys;
use crate::stream::Stream;

/// A row's key is held twice while it is sorted into its bucket.
const BYTES_PER_ROW: usize = 16;
/// These bound the work that an interruption loses.
const MAX_SEGMENT_ROWS: u64 = 4 << 20;
const MAX_SEGMENT_SPANS: usize = 4096;

/// What [building an index](crate::Table::build_index) has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexSummary {
    /// The data files that were to be indexed, and now are.
    pub files: u64,
    /// Those of them that had to be read, as no earlier call had indexed them.
    pub files_added: u64,
    /// The rows of all those files, deleted ones included.
    pub rows: u64,
    /// The size of the column's whole index.
    pub bytes: u64,
}

/// A span that is yet to be indexed.
struct Pending<'a> {
    span: Span,
    task: &'a FileTask,
    /// The last span of a file stands for the file in the progress.
    _unfinished: Option<Unfinished>,
}

impl Scan {
    /// [`Table::build_index`](crate::Table::build_index) for the files that this scan would read, on its threads.
    ///
    /// `on_progress` is called at the start, and whenever more of the index has been stored.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let table = icesift::Session::builder().cache_dir(folder.path()).build()?.open("../../examples/trips")?;
    /// let recent = table.scan().filter("day >= '2024-01-03'").build()?;
    /// let summary = recent.build_index("id", |it| println!("{} of {}", it.files_done(), it.files_planned()))?;
    /// assert_eq!(summary.files as usize, recent.plan_files()?.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn build_index(&self, column: &str, mut on_progress: impl FnMut(&Progress)) -> Result<IndexSummary> {
        let (scan, run) = (&self.0, self.0.new_run());
        let column = find_indexable(scan, column)?;
        let folder = run.storage.caches().folder.clone();
        let folder = folder.ok_or_else(|| {
            error!(
                InvalidArgument,
                "an index is kept in a cache folder; open the table in a session with a `cache_dir`"
            )
        })?;
        let (files, key) = (with_keys(&run, self.tasks(Purpose::Reading, &[])?)?, scan.source.column_key(&column));
        if let Some((task, _)) = files.iter().find(|(_, key)| key.is_none()) {
            let path = run.storage.describe(&task.path);
            return Err(error!(
                Unsupported,
                "{path} can't be indexed, as no ETag or exact time would show a change to it"
            ));
        }
        let mut seen = HashSet::default();
        let files: Vec<_> =
            files.iter().filter_map(|(task, key)| Some((task, key.filter(|key| seen.insert(*key))?))).collect();
        let spans_of = |(task, key): &(&FileTask, Key)| Span::all_of(*key, task.record_count);

        Index::repair(&folder, key);
        let (index, progress, mut pending) = (Index::open(&folder, key), Progress::default(), Vec::new());
        index.mark_as_used(files.iter().flat_map(spans_of));
        for file in &files {
            let mut missing = spans_of(file).filter(|span| !index.covers(span)).peekable();
            while let Some(span) = missing.next() {
                let _unfinished = missing.peek().is_none().then(|| progress.add_file());
                pending.push(Pending { span, task: file.0, _unfinished });
            }
        }
        on_progress(&progress);
        let max_rows = MAX_SEGMENT_ROWS.min((run.memory_budget() / BYTES_PER_ROW) as u64);
        let mut pending = pending.into_iter().peekable();
        while let Some(first) = pending.next() {
            ensure!(!run.settings.interrupt.heard_in(is_stopped), Cancelled, "building the index was interrupted");
            let (mut rows, mut segment) = (first.span.len(), vec![first]);
            while let Some(next) =
                pending.next_if(|it| rows + it.span.len() <= max_rows && segment.len() < MAX_SEGMENT_SPANS)
            {
                rows += next.span.len();
                segment.push(next);
            }
            build_segment(scan, &run, &column, &folder, segment)?;
            on_progress(&progress);
        }

        let index = Index::open(&folder, key);
        let is_whole = files.iter().flat_map(spans_of).all(|span| index.covers(&span));
        ensure!(
            is_whole,
            LimitExceeded,
            "part of the index was evicted while it was being built; raise `cache_dir_size`"
        );
        let rows = files.iter().map(|(task, _)| task.record_count).sum();
        Ok(IndexSummary { files: files.len() as u64, files_added: progress.files_done(), rows, bytes: index.bytes() })
    }
}

fn find_indexable(scan: &BoundScan, name: &str) -> Result<Column> {
    let (column, _) = find_column(name, &scan.fields, scan.unbound_filter.1.case_sensitive)?;
    ensure!(!is_metadata_column(column.id), InvalidArgument, "can't index `{name}`, which is a metadata column");
    ensure!(can_be_indexed(&column), InvalidArgument, "can't index `{name}`, of type {}", type_name(&column.data_type));
    Ok(column)
}

/// Each task with its true number of rows, and its file's key. A file is opened only if the manifest doesn't tell.
pub(crate) fn with_keys(run: &Arc<Run>, tasks: Vec<FileTask>) -> Result<Vec<(FileTask, Option<Key>)>> {
    let recorded = |task: &FileTask| run.storage.recorded_key(task.id()).filter(|_| !task.is_record_count_doubted);
    let mut files: Vec<_> =
        tasks.into_iter().map(|task| (recorded(&task), task)).map(|(key, task)| (task, key)).collect();
    let job = |(task, _): &(FileTask, _)| {
        let (run, task) = (run.clone(), task.clone());
        Job::sending(move |resources| {
            let footer = run.read_footer_of(&task, resources)?;
            Ok(vec![(footer.rows(), run.file_key(&task, &*footer))])
        })
    };
    let opened = run.gather(files.iter().filter(|(_, key)| key.is_none()).map(job).collect())?;
    for ((task, key), found) in files.iter_mut().filter(|(_, key)| key.is_none()).zip(opened) {
        (task.record_count, *key) = found;
    }
    Ok(files)
}

fn build_segment(
    scan: &BoundScan,
    run: &Arc<Run>,
    column: &Column,
    folder: &Folder,
    spans: Vec<Pending<'_>>,
) -> Result<()> {
    let tasks = spans.iter().map(|it| task_for(&it.span, it.task)).collect();
    let only_spans = Arc::new(BoundScan { filter: Expr::constant(true), ..scan.with_plan(tasks) });
    let sink = Arc::new(IndexKeys::new(column, SegmentBuilder::new(spans.iter().map(|it| it.span.clone()).collect())));
    let rows = Stream::fold(&only_spans, run.clone(), sink.clone())?;
    // An index that lacks a row would lose it from every lookup.
    ensure!(
        rows == spans.iter().map(|it| it.span.len()).sum::<u64>(),
        Corrupt,
        "a data file changed while it was being read"
    );

    let job =
        |keys: BucketKeys| Job::sending(|resources| resources.take_core().and_then(|()| Ok(vec![keys.encode()?])));
    let buckets = run.gather(sink.segment.take_buckets().into_iter().map(job).collect())?;
    sink.segment.write(folder, scan.source.column_key(column), &buckets)
}

/// The task that reads every row of a span. Deleted rows are among them, since another snapshot may have those.
fn task_for(span: &Span, task: &FileTask) -> FileTask {
    let residual = Expr::row_index().is_within(span.rows.start.into()..span.rows.end.into());
    FileTask { residual, before_metrics: None, facts: None, deletes: Deletes::default(), subset: None, ..task.clone() }
}
