//! A scan's rows as a stream.

use std::fmt;
use std::iter::{FusedIterator, from_fn, once, once_with};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use icesift_error::{Result, ensure};

use crate::bound_scan::{Arrangement, BoundScan};
use crate::mixer::Mixer;
use crate::ordered::first_rows;
use crate::progress::Progress;
use crate::rebatch::RowCursor;
use crate::run::Run;
use crate::sink::{Count, Limit, Rows, Sink};
use crate::stream::{Consumer, Stream};

type Items = Box<dyn Iterator<Item = Result<RecordBatch>> + Send + Sync>;

/// The batches of one run of a scan, none of them empty. It ends after an error, and dropping it stops the work.
pub struct Batches {
    schema: SchemaRef,
    progress: Progress,
    /// `None` once they have ended.
    items: Option<Items>,
}

impl Batches {
    pub(crate) fn of_rows(scan: &Arc<BoundScan>, run: Arc<Run>, consumer: Consumer) -> Self {
        Self::from_row(scan, run, consumer, 0)
    }

    /// All but the first `offset` rows.
    pub(crate) fn from_row(scan: &Arc<BoundScan>, run: Arc<Run>, consumer: Consumer, offset: u64) -> Self {
        let has_columns = !scan.projection.schema.fields().is_empty();
        match (scan.mixing, scan.limit) {
            (Some(mixing), _) if has_columns => {
                Self::deferred(scan, run, move |scan, run| Mixer::start(scan, run, mixing, offset))
            }
            (_, Some(limit @ 1..)) if has_columns && !scan.order.is_empty() => {
                Self::deferred(scan, run, move |scan, run| Ok(skipping(offset, first_rows(scan, run, limit)?)))
            }
            (_, limit) if offset > 0 => {
                let limit = limit.map(|limit| limit.saturating_sub(offset));
                let rest = BoundScan { limit, ..scan.arranged(Arrangement::Rows(offset..u64::MAX)) };
                Self::of_rows(&Arc::new(rest), run, consumer)
            }
            _ if has_columns => Self::new(scan, run, Rows(scan.projection.clone()), consumer),
            _ => Self::new(scan, run, Count::new(), consumer),
        }
    }

    pub(crate) fn new(scan: &Arc<BoundScan>, run: Arc<Run>, sink: impl Sink + 'static, consumer: Consumer) -> Self {
        let sink: Arc<dyn Sink> = match scan.limit {
            Some(limit) => Arc::new(Limit::new(sink, limit)),
            None => Arc::new(sink),
        };
        Self::of_items(sink.schema(), run.progress.clone(), Stream::new(scan, run, sink, consumer))
    }

    /// `start` is called at the first `next`.
    fn deferred<Started: Iterator<Item = Result<RecordBatch>> + Send + Sync + 'static>(
        scan: &Arc<BoundScan>,
        run: Arc<Run>,
        start: impl FnOnce(&Arc<BoundScan>, &Arc<Run>) -> Result<Started> + Send + Sync + 'static,
    ) -> Self {
        let (schema, progress, scan) = (scan.projection.schema.clone(), run.progress.clone(), scan.clone());
        let items = once_with(move || start(&scan, &run)).flat_map(|started| -> Items {
            started.map_or_else(|error| Box::new(once(Err(error))) as Items, |items| Box::new(items))
        });
        Self::of_items(schema, progress, items)
    }

    fn of_items(
        schema: SchemaRef,
        progress: Progress,
        items: impl Iterator<Item = Result<RecordBatch>> + Send + Sync + 'static,
    ) -> Self {
        Self { schema, progress, items: Some(Box::new(items)) }
    }

    /// The same rows in batches of just this many, but for the last.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().limit(10).build()?;
    /// let batches = scan.batches().with_size(4)?.collect::<icesift::Result<Vec<_>>>()?;
    /// assert_eq!(Vec::from_iter(batches.iter().map(|batch| batch.num_rows())), [4, 4, 2]);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn with_size(self, rows: usize) -> Result<Self> {
        ensure!(rows > 0, InvalidArgument, "a batch must have at least one row");
        let (schema, progress, mut cursor) = (self.schema(), self.progress(), RowCursor::new(self));
        Ok(Self::of_items(schema, progress, from_fn(move || cursor.next_batch(rows).transpose())))
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// How far the stream has got, now and later.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// The stream as Arrow's own trait, which most libraries take. An [`Error`](icesift_error::Error) comes inside
    /// [`ArrowError::ExternalError`].
    ///
    /// ```
    /// use icesift::arrow::array::RecordBatchReader;
    ///
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().select(["fare"]).build()?;
    /// let reader = scan.batches().into_reader();
    /// assert_eq!(reader.schema(), scan.schema());
    /// assert!(reader.map(Result::unwrap).all(|batch| batch.num_columns() == 1));
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn into_reader(self) -> Box<dyn RecordBatchReader + Send> {
        let schema = self.schema();
        let batches = self.map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into())));
        Box::new(RecordBatchIterator::new(batches, schema))
    }
}

fn skipping(mut rows: u64, batches: Vec<RecordBatch>) -> impl Iterator<Item = Result<RecordBatch>> {
    batches.into_iter().filter_map(move |batch| {
        let skipped = rows.min(batch.num_rows() as u64) as usize;
        rows -= skipped as u64;
        (skipped < batch.num_rows()).then(|| Ok(batch.slice(skipped, batch.num_rows() - skipped)))
    })
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.items.as_mut()?.next();
        self.items.take_if(|_| !matches!(item, Some(Ok(_))));
        item
    }
}

impl FusedIterator for Batches {}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}
