//! One snapshot of an Iceberg table, or what the commits before it added or changed.

mod binding;
mod planning;

use std::sync::Arc;

use arrow::datatypes::DataType;
use icesift_cache::Key;
use icesift_error::{Error, Result, ensure};
use icesift_expr::{Column, Expr, Field};
use icesift_format::{Columns, Footer};
use icesift_storage::Storage;
use icesift_table::{
    FileTask, LAST_UPDATED_SEQUENCE_NUMBER_ID, MappedField, Partition, PlanOptions, Planner, ROW_ID_ID, SPEC_ID_ID,
    Schema, Snapshot, StoredTasks, Table, Version,
};
use once_cell::race::OnceBox;

use self::binding::FileBinding;
use self::planning::{ManifestPlanning, appended_manifests};
use super::changelog::Changelog;
use super::field_key::field_key;
use super::interface::{Plan, Source, Totals};
use crate::columns::{change_columns, file_columns, flat_field, split_by_values};
use crate::run::Run;

pub(super) struct SnapshotSource {
    table: Arc<Table>,
    snapshot: Option<Snapshot>,
    schema: Schema,
    extent: Extent,
    /// Parsed when a file first needs it, without a lock that a fork could copy.
    name_mapping: OnceBox<Result<Option<Vec<MappedField>>>>,
}

/// Which rows are read. The snapshots are oldest first.
enum Extent {
    Whole,
    /// Those that these snapshots appended.
    Appends(Vec<Snapshot>),
    /// Those that these snapshots inserted and deleted.
    Changes(Vec<Snapshot>),
}

impl SnapshotSource {
    pub fn new(table: Arc<Table>, version: &Version) -> Result<Self> {
        let (snapshot, schema) = table.resolve(version)?;
        Ok(Self {
            snapshot: snapshot.cloned(),
            schema: schema.clone(),
            extent: Extent::Whole,
            name_mapping: OnceBox::new(),
            table,
        })
    }

    pub fn appended_since(self, since: i64, skips_overwrites: bool) -> Result<Self> {
        let appends = self.table.appends_since(since, self.snapshot.as_ref(), skips_overwrites)?;
        Ok(Self { extent: Extent::Appends(appends.into_iter().cloned().collect()), ..self })
    }

    pub fn changes_since(self, since: Option<i64>) -> Result<Self> {
        // Rows are matched on every column.
        self.schema.check_types_are_known()?;
        let commits = self.table.commits_since(since, self.snapshot.as_ref())?;
        Ok(Self { extent: Extent::Changes(commits.into_iter().cloned().collect()), ..self })
    }

    fn name_mapping(&self) -> Result<Option<&[MappedField]>> {
        let mapping = self.name_mapping.get_or_init(|| Box::new(self.table.name_mapping()));
        mapping.as_ref().map(Option::as_deref).map_err(Clone::clone)
    }

    fn planner(
        &self,
        storage: &Storage,
        snapshot: Option<&Snapshot>,
        filter: &Expr,
        options: PlanOptions,
    ) -> Result<Planner> {
        Planner::new(self.table.clone(), storage.clone(), snapshot, &self.schema, filter.clone(), options)
    }
}

impl Source for SnapshotSource {
    fn storage(&self) -> &Storage {
        self.table.storage()
    }

    fn is_remote(&self) -> bool {
        self.storage().is_remote(self.table.sample_path())
    }

    fn columns(&self) -> &[Field] {
        &self.schema.fields
    }

    fn metadata_columns(&self) -> Vec<Field> {
        let mut columns = file_columns();
        if self.table.metadata().format_version >= 3 {
            columns.extend([
                flat_field(ROW_ID_ID, "_row_id", DataType::Int64, true),
                flat_field(LAST_UPDATED_SEQUENCE_NUMBER_ID, "_last_updated_sequence_number", DataType::Int64, true),
            ]);
        }
        columns.push(flat_field(SPEC_ID_ID, "_spec_id", DataType::Int32, false));
        columns.push(self.table.partition_column(&self.schema));
        if let Extent::Changes(_) = self.extent {
            columns.extend(change_columns());
        }
        columns
    }

    fn unreadable_column(&self) -> Option<Error> {
        self.schema.check_types_are_known().err()
    }

    fn path_to_dropped(&self, id: i32) -> Option<Vec<&Field>> {
        self.table.path_to(id)
    }

    fn snapshot_id(&self) -> Option<i64> {
        self.snapshot.as_ref().map(|snapshot| snapshot.id)
    }

    fn totals(&self) -> Option<Totals> {
        let snapshot = self.snapshot.as_ref().filter(|_| matches!(self.extent, Extent::Whole))?;
        Some(Totals {
            rows: snapshot.total("total-records")?,
            may_have_deletes: snapshot.total("total-delete-files") != Some(0),
        })
    }

    fn identity(&self) -> Vec<String> {
        let mut identity = vec![format!("schema {}", self.schema.id)];
        identity.extend(self.snapshot.iter().map(|snapshot| format!("snapshot {}", snapshot.id)));
        match &self.extent {
            Extent::Whole => {}
            Extent::Appends(appends) => identity.push(format!("{} appends", appends.len())),
            Extent::Changes(commits) => identity.push(format!("{} changes", commits.len())),
        }
        identity
    }

    fn column_key(&self, column: &Column) -> Key {
        let metadata = self.table.metadata();
        let (table, mapping) = (metadata.uuid.as_ref().unwrap_or(&metadata.location), self.table.name_mapping_json());
        Key::of(&[&"table column", table, &i64::from(column.id), &field_key(self.columns(), column), &mapping])
    }

    fn plan(&self, run: &Arc<Run>, filter: &Expr, options: PlanOptions) -> Result<Plan> {
        let planner = |snapshot, filter| self.planner(&run.storage, snapshot, filter, options);
        let planner = match &self.extent {
            Extent::Whole => planner(self.snapshot.as_ref(), filter)?,
            Extent::Appends(appends) => {
                planner(None, filter)?.with_manifests(appended_manifests(run, &self.table, appends)?)?
            }
            Extent::Changes(commits) => {
                let (on_values, _) = split_by_values(filter);
                let planner = planner(None, &on_values)?;
                return Ok(Plan::Commits(Changelog::new(run, &self.table, planner, commits.clone()).into()));
            }
        };
        Ok(Plan::Tasks(Box::new(ManifestPlanning::start(run, planner)?)))
    }

    fn unpack(&self, stored: &StoredTasks, filter: &Expr) -> Result<Vec<FileTask>> {
        stored.unpack(&self.planner(self.storage(), None, filter, PlanOptions::default())?)
    }

    fn match_columns(
        &self,
        fields: &[Field],
        footer: &dyn Footer,
        path: &str,
        partition: &Partition,
    ) -> Result<Columns> {
        let mapping = if footer.has_all_field_ids() { None } else { self.name_mapping()? };
        // The specification would have every column be null, which is never what the writer meant.
        ensure!(
            footer.has_any_field_id() || mapping.is_some(),
            Unsupported,
            "{path} has no field ids, and the table has no `schema.name-mapping.default` to supply them"
        );
        Ok(Columns::new(
            fields,
            footer.columns(),
            &FileBinding { path, partition, mapping: mapping.unwrap_or_default() },
        ))
    }
}
