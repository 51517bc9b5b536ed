//! Saying what a scan is to read.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use arrow::datatypes::{DataType, TimeUnit};
use icesift_error::{Context, Result, Warning, ensure, error};
use icesift_expr::{BindOptions, Scalar, bind_implied, bind_with_notes, parse_scalar};
use icesift_table::{PlanOptions, Version};

use crate::bound_scan::BoundScan;
use crate::capacity::check_threads;
use crate::clauses::Names;
use crate::columns::{Projection, change_columns, with_metadata_columns};
use crate::indexing::IndexSummary;
use crate::param::Param;
use crate::predicate::{Predicate, RowFilter};
use crate::run::Settings;
use crate::scan::Scan;
use crate::scheduler::Interrupt;
use crate::source::TimeTravel;
use crate::table::Table;

/// Builds a [`Scan`]. Nothing is checked until [`build`](Self::build).
#[derive(Clone)]
#[must_use]
pub struct ScanBuilder {
    table: Table,
    filter: RowFilter,
    columns: Vec<String>,
    string_views: bool,
    binding: BindOptions,
    now: Option<i64>,
    versions: Vec<Version>,
    appended_since: Option<i64>,
    skips_overwrites: bool,
    changes_since: Option<Option<i64>>,
    order: Vec<String>,
    limit: Option<u64>,
    settings: Settings,
}

impl Table {
    /// Starts a scan of all rows and columns, for the builder to narrow down.
    pub fn scan(&self) -> ScanBuilder {
        ScanBuilder::new(self.clone())
    }

    /// Starts a scan of the rows that each commit after the snapshot `since` deleted and inserted, or each commit at all.
    /// It ends at the snapshot that the builder picks, which [`Scan::snapshot_id`] then tells.
    ///
    /// Commits come oldest first, each with its deletes before its inserts. The columns `_change_type`, `_change_ordinal`
    /// and `_commit_snapshot_id` follow the selected ones. A compaction gives no rows, and neither does a row that a
    /// commit deleted and inserted unchanged.
    ///
    /// ```
    /// let table = icesift::Table::open("../../examples/trips")?;
    /// let changes = table.changes(None).select(["id"]).build()?;
    /// assert_eq!(changes.schema().field(1).name(), "_change_type");
    /// assert_eq!(table.changes(changes.snapshot_id()).build()?.count()?, 0);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn changes(&self, since: Option<i64>) -> ScanBuilder {
        ScanBuilder { changes_since: Some(since), ..self.scan() }
    }

    /// Indexes a column, so that `=` and `IN` read only the runs of rows that may match. Nothing is written to the table.
    ///
    /// The index is kept in the table's [`CacheDir`](crate::CacheDir), and never goes stale: a file without one is just
    /// read. Building again reads only such files. [`Scan::build_index`] can choose the files, and tells its progress.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let table = icesift::Session::builder().cache_dir(folder.path()).build()?.open("../../examples/trips")?;
    /// assert!(table.build_index("vendor")?.files_added > 0);
    /// assert_eq!(table.build_index("vendor")?.files_added, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn build_index(&self, column: &str) -> Result<IndexSummary> {
        self.scan().select([""; 0]).build()?.build_index(column, |_| {})
    }
}

impl ScanBuilder {
    fn new(table: Table) -> Self {
        let settings = Settings {
            residual_cache_size: PlanOptions::default().residual_cache_size,
            capacity: table.provenance.access.capacity(),
            interrupt: Interrupt::default(),
            on_warning: None,
        };
        let (filter, columns) = (RowFilter::Predicate(true.into()), vec!["*".into()]);
        let binding = BindOptions::default();
        Self {
            table,
            filter,
            columns,
            string_views: false,
            binding,
            now: None,
            versions: Vec::new(),
            appended_since: None,
            skips_overwrites: false,
            changes_since: None,
            order: Vec::new(),
            limit: None,
            settings,
        }
    }

    /// Keeps the rows for which this SQL `WHERE` clause is true. It replaces any earlier one.
    pub fn filter(mut self, filter: impl Into<String>) -> Self {
        self.filter = RowFilter::Text(filter.into());
        self
    }

    /// Keeps the rows for which the predicate is true. It replaces any earlier one, or [`filter`](Self::filter).
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan();
    /// assert_eq!(scan.predicate(icesift::Expression::column("id").eq(1007)).build()?.count()?, 1);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn predicate(mut self, predicate: Predicate) -> Self {
        self.filter = RowFilter::Predicate(predicate);
        self
    }

    /// Gives a value to `:name` in the filter.
    pub fn param(mut self, name: impl Into<String>, value: impl Into<Param>) -> Self {
        self.binding.params.push((name.into(), value.into().0));
        self
    }

    /// The columns to return, in this order. `*` is all of them, and `a.b` is struct `a` with only its field `b`.
    /// What is not a column's name is an expression, such as `fare + tip AS total`.
    ///
    /// The metadata columns `_file`, `_pos`, `_spec_id` and `_partition`, and in format 3 `_row_id` and
    /// `_last_updated_sequence_number`, are returned only when named.
    pub fn select(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns = columns.into_iter().map(|name| name.as_ref().to_owned()).collect();
        self
    }

    /// What `now()` gives, in microseconds since 1970, for a scan that was first built in another process.
    #[doc(hidden)]
    pub fn now(mut self, micros: i64) -> Self {
        self.now = Some(micros);
        self
    }

    /// Whether names must match in case. They must by default.
    pub fn case_sensitive(mut self, case_sensitive: bool) -> Self {
        self.binding.case_sensitive = case_sensitive;
        self
    }

    /// Reads this snapshot, with the schema that it had.
    pub fn snapshot_id(self, id: i64) -> Self {
        self.version(Version::SnapshotId(id))
    }

    /// Reads a tag, with the schema that it had, or a branch, with the current schema.
    pub fn reference(self, name: impl Into<String>) -> Self {
        self.version(Version::Ref(name.into()))
    }

    /// Reads the snapshot that was current at this time, with the schema that it had.
    pub fn as_of(self, time: SystemTime) -> Self {
        let nanos = time
            .duration_since(UNIX_EPOCH)
            .map_or_else(|before| -(before.duration().as_nanos() as i128), |after| after.as_nanos() as i128);
        self.version(Version::AsOf(nanos.div_euclid(1_000_000).clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    }

    /// Reads only the rows that were appended after this snapshot, up to the one being read, oldest first.
    ///
    /// Compactions add nothing. An overwrite or a delete in between is refused, unless it is to be
    /// [skipped](Self::skip_overwrites).
    pub fn appended_since(mut self, snapshot_id: i64) -> Self {
        self.appended_since = Some(snapshot_id);
        self
    }

    /// Whether [`appended_since`](Self::appended_since) passes over overwrites and deletes. It then gives the rows as
    /// they were appended, whatever became of them, and none that an overwrite added.
    pub fn skip_overwrites(mut self, skip: bool) -> Self {
        self.skips_overwrites = skip;
        self
    }

    fn version(mut self, version: Version) -> Self {
        self.versions.retain(|other| std::mem::discriminant(other) != std::mem::discriminant(&version));
        self.versions.push(version);
        self
    }

    /// Returns the first rows in this order, and reads only what may hold one. It needs a [`limit`](Self::limit).
    ///
    /// Each key is an expression or the name of a selected column, and may be followed by `DESC` and by `NULLS FIRST`.
    /// NaN sorts above every number, and ties stay in the scan's own order.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().order_by(["fare DESC", "id"]).limit(3);
    /// assert_eq!(scan.build()?.collect()?[0].num_rows(), 3);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn order_by(mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.order = keys.into_iter().map(|key| key.as_ref().to_owned()).collect();
        self
    }

    /// Stops after this many rows. They are the same ones on every run.
    pub fn limit(mut self, rows: u64) -> Self {
        self.limit = Some(rows);
        self
    }

    /// How many partitions' residuals planning remembers: 128 by default, and 0 for none.
    pub fn residual_cache_size(mut self, entries: usize) -> Self {
        self.settings.residual_cache_size = entries;
        self
    }

    /// Whether strings come back as Arrow's `Utf8View` rather than `Utf8`.
    pub fn string_views(mut self, views: bool) -> Self {
        self.string_views = views;
        self
    }

    /// How many threads decode at once. The default is one for each core, or else all of its session's. Over a
    /// store, others wait for it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.capacity.threads = threads;
        self
    }

    /// About the most bytes that a stream decodes ahead of its consumer. The default is 128 MiB. In a session it is
    /// a quarter of the session's budget, and at most half.
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.settings.capacity.memory_budget = bytes;
        self
    }

    /// Asks `should_stop` about every 50 ms, on the thread that waits for the scan. When it says so, the scan fails
    /// with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn interrupt_when(mut self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.settings.interrupt = Interrupt(Some(Arc::new(should_stop)));
        self
    }

    /// Calls `listener`, from any thread, when a run of the scan meets metadata that is wrong but does not stop it.
    pub fn on_warning(mut self, listener: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        self.settings.on_warning = Some(Arc::new(listener));
        self
    }

    /// Picks the snapshot, and binds the filter and the columns to its schema. No file is read.
    pub fn build(mut self) -> Result<Scan> {
        self.binding.now = self.now.unwrap_or_else(|| BindOptions::default().now);
        check_threads(self.settings.capacity.threads)?;
        self.settings.capacity = self.settings.capacity.within_session();
        ensure!(
            self.versions.len() <= 1,
            InvalidArgument,
            "give only one of a snapshot id, a branch or tag, and a time"
        );
        let version = self.versions.pop().unwrap_or_default();
        ensure!(
            self.appended_since.is_some() || !self.skips_overwrites,
            InvalidArgument,
            "overwrites can be skipped only in a scan of what was appended since a snapshot"
        );
        ensure!(
            self.order.is_empty() || self.limit.is_some(),
            InvalidArgument,
            "an order needs a limit; to sort all the rows, use a query engine"
        );
        let Self { appended_since, skips_overwrites, changes_since, .. } = self;
        let travel = TimeTravel { version, appended_since, skips_overwrites, changes_since };
        let mut source = self.table.origin.source(travel)?;
        let columns = source.columns();
        let fields = with_metadata_columns(columns, source.metadata_columns(), self.binding.case_sensitive);
        for column in change_columns().iter().filter(|_| changes_since.is_some()) {
            let (name, is_offered) = (column.name(), fields.iter().any(|field| field.id == column.id));
            ensure!(is_offered, Unsupported, "the table has a column `{name}`, a name that its changes need");
            self.columns.extend((!self.columns.is_empty()).then(|| name.to_owned()));
        }
        let unbound = self.filter.to_tree()?;
        let bind = || -> Result<_> {
            let filter = bind_with_notes(&unbound, &fields, &self.binding)?;
            Ok((filter, Projection::new(&self.columns, &fields, columns.len(), &self.binding, self.string_views)?))
        };
        let ((filter, filter_notes), projection) = match source.unreadable_column() {
            None => bind()?,
            Some(error) if self.columns.iter().any(|name| name == "*") => return Err(error),
            // The column that can't be read may be the very one that was not found.
            Some(error) => bind().context(|| error.to_string())?,
        };
        let order =
            Names { projection: &projection, fields: &fields, options: &self.binding }.sort_keys(&self.order)?;
        source.note_filter(&|known| bind_implied(&unbound, &fields, known, &self.binding))?;
        Ok(Scan(Arc::new(BoundScan {
            filter,
            filter_notes,
            warnings: self.table.warnings().into(),
            source: source.into(),
            fields,
            projection,
            order,
            unbound_order: self.order.into(),
            limit: self.limit,
            plan: None,
            arrangements: Vec::new(),
            whole_plan: Arc::default(),
            mixing: None,
            unbound_columns: Arc::new((self.columns, self.string_views)),
            unbound_filter: Arc::new((self.filter, self.binding)),
            settings: self.settings,
        })))
    }
}

impl fmt::Debug for ScanBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { table, filter, columns, .. } = self;
        f.debug_struct("ScanBuilder")
            .field("table", table)
            .field("filter", filter)
            .field("columns", columns)
            .finish_non_exhaustive()
    }
}

/// Reads an ISO date or time, for [`ScanBuilder::as_of`]. Without an offset it is in UTC.
///
/// ```
/// assert_eq!(icesift::parse_instant("1970-01-01T01:00+01:00")?, std::time::UNIX_EPOCH);
/// # Ok::<(), icesift::Error>(())
/// ```
pub fn parse_instant(text: &str) -> Result<SystemTime> {
    let instant = match parse_scalar(text, &DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))) {
        Some(Scalar::Int(micros @ 0..)) => UNIX_EPOCH.checked_add(Duration::from_micros(micros as u64)),
        Some(Scalar::Int(micros)) => UNIX_EPOCH.checked_sub(Duration::from_micros(-micros as u64)),
        _ => None,
    };
    instant.ok_or_else(|| error!(InvalidArgument, "{text:?} is not a time; write it like 2024-01-31T23:59:00+01:00"))
}
