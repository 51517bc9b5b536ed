//! A table in a temporary folder. Its recorded location is elsewhere, so every test also relocates.

use std::path::PathBuf;
use std::sync::Arc;

use apache_avro::types::Value as Avro;
use icesift_error::Result;
use icesift_expr::{BindOptions, bind};
use icesift_storage::Storage;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::files::{File, record, write};
use crate::{DeleteIndex, FileTask, Manifest, PlanCounters, PlanOptions, Planner, Table, Version, find_metadata};

pub const LOCATION: &str = "hdfs://cluster/table";

pub struct Fixture {
    folder: TempDir,
    pub metadata: Json,
    /// The records of the manifest list.
    list: Vec<Avro>,
}

pub struct Plan {
    pub tasks: Vec<FileTask>,
    pub counters: PlanCounters,
}

impl Fixture {
    /// Columns are numbered from 1. Spec 0 has these pairs of a source id and a transform.
    pub fn new(columns: &[(&str, &str)], partitioning: &[(i32, &str)]) -> Self {
        let fields = columns.iter().zip(1..).map(|((name, r#type), id)| {
            let r#type = r#type.parse().unwrap_or(json!(r#type));
            json!({ "id": id, "name": name, "required": false, "type": r#type })
        });
        let metadata = json!({
            "format-version": 2,
            "location": LOCATION,
            "schemas": [{ "type": "struct", "schema-id": 0, "fields": Vec::from_iter(fields) }],
            "current-schema-id": 0,
            "partition-specs": [],
            "current-snapshot-id": 1,
            "snapshots": [{ "snapshot-id": 1, "timestamp-ms": 1000, "manifest-list": format!("{LOCATION}/metadata/list.avro") }],
        });
        let mut fixture = Self { folder: tempfile::tempdir().unwrap(), metadata, list: Vec::new() };
        std::fs::create_dir(fixture.path("")).unwrap();
        fixture.add_spec(partitioning);
        fixture.write("list.avro", write(&[], &[]));
        fixture
    }

    pub fn add_spec(&mut self, partitioning: &[(i32, &str)]) -> i32 {
        let specs = self.metadata["partition-specs"].as_array_mut().unwrap();
        let fields = partitioning.iter().zip(1000..).map(|((source, transform), id)| {
            json!({ "source-id": source, "field-id": id, "name": format!("p{id}"), "transform": transform })
        });
        specs.push(json!({ "spec-id": specs.len(), "fields": Vec::from_iter(fields) }));
        specs.len() as i32 - 1
    }

    /// Adds a manifest of spec 0.
    pub fn with(mut self, files: impl IntoIterator<Item = File>) -> Self {
        self.add_manifest(0, files, []);
        self
    }

    /// Writes `m0.avro`, then `m1.avro` and so on. `overrides` replace fields of its record in the list.
    pub fn add_manifest<const N: usize>(
        &mut self,
        spec_id: i32,
        files: impl IntoIterator<Item = File>,
        overrides: [(i32, Avro); N],
    ) {
        let (files, name) = (Vec::from_iter(files), format!("m{}.avro", self.list.len()));
        let entries = Vec::from_iter(files.iter().map(|file| file.to_avro(&[1000, 1001, 1002])));
        self.write(&name, write(&entries, &[("partition-spec-id", spec_id.to_string())]));
        let live = || files.iter().filter(|file| file.status != 2);
        let mut fields = vec![
            (500, format!("{LOCATION}/metadata/{name}").into()),
            (501, Avro::Long(self.read(&name).len() as i64)),
            (502, spec_id.into()),
            (517, i32::from(files[0].is_delete()).into()),
            (515, Avro::Long(1)),
            (504, Avro::Int(live().count() as i32)),
            (505, Avro::Int(0)),
            (512, Avro::Long(live().map(File::rows).sum())),
            (513, Avro::Long(0)),
        ];
        fields.retain(|(id, _)| overrides.iter().all(|(other, _)| id != other));
        self.list.push(record(fields.into_iter().chain(overrides)));
        self.write("list.avro", write(&self.list, &[]));
    }

    pub fn folder(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    /// A file in the `metadata` folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("metadata").join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn open(&self) -> Result<Arc<Table>> {
        self.write("v1.metadata.json", self.metadata.to_string());
        open_table(self.folder(), &[]).map(Arc::new)
    }

    pub fn planner(&self, filter: &str, options: PlanOptions) -> Result<Planner> {
        planner(&self.open()?, filter, options)
    }

    pub fn try_plan(&self, filter: &str) -> Result<Plan> {
        Plan::of(&self.planner(filter, PlanOptions::default())?)
    }

    pub fn plan(&self, filter: &str) -> Plan {
        self.try_plan(filter).unwrap()
    }

    /// Checks the planned files, and the residual of each. Residuals are compared once bound.
    #[track_caller]
    pub fn assert_plans(&self, filter: &str, expected: &[(&str, &str)]) {
        let table = self.open().unwrap();
        let fields = &table.resolve(&Version::Current).unwrap().1.fields;
        let print = |text| bind(text, fields, &BindOptions::default()).unwrap().to_string();
        let expected = Vec::from_iter(expected.iter().map(|&(path, residual)| (path.to_owned(), print(residual))));
        assert_eq!(self.plan(filter).residuals(), expected, "for {filter}");
    }
}

/// The table in a local folder or metadata file.
pub fn open_table(source: &str, relocate: &[(String, String)]) -> Result<Table> {
    let (path, file) = find_metadata(&Storage::local(), source, relocate)?;
    Ok(Table::new(Storage::local().with_relocation(relocate), path, file)?.relocated_by_metadata_path())
}

pub fn planner(table: &Arc<Table>, filter: &str, options: PlanOptions) -> Result<Planner> {
    let (snapshot, schema) = table.resolve(&Version::Current)?;
    let filter = bind(filter, &schema.fields, &BindOptions::default())?;
    Planner::new(table.clone(), table.storage().clone(), snapshot, schema, filter, options)
}

pub fn tasks_of(planner: &Planner, manifest: &Manifest, deletes: &DeleteIndex) -> Result<Vec<FileTask>> {
    planner.decode_data_manifest(manifest, &planner.fetch(manifest, || Ok(()))?, deletes)
}

impl Plan {
    pub fn of(planner: &Planner) -> Result<Self> {
        let deletes = planner
            .delete_manifests()
            .iter()
            .map(|manifest| planner.decode_delete_manifest(manifest, &planner.fetch(manifest, || Ok(()))?));
        let deletes = DeleteIndex::new(deletes.collect::<Result<Vec<_>>>()?.concat())?;
        let tasks = planner.data_manifests().iter().map(|manifest| tasks_of(planner, manifest, &deletes));
        Ok(Self { tasks: tasks.collect::<Result<Vec<_>>>()?.concat(), counters: planner.counters() })
    }

    pub fn paths(&self) -> Vec<&str> {
        self.tasks.iter().map(|task| &*task.path).collect()
    }

    pub fn residuals(&self) -> Vec<(String, String)> {
        self.tasks.iter().map(|task| (task.path.to_string(), task.residual.to_string())).collect()
    }
}
