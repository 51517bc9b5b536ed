//! Manifests and manifest lists, through the planner.
//!
//! An input's first byte picks its schema and its filter. The rest is a manifest list, or a delete manifest and a
//! data manifest with a separator between them. Each is a whole Avro file or, so that most mutations land in records
//! and not in the schema, a count and the block of a file that is built around it.

#![no_main]

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use icesift_error::Result;
use icesift_expr::{BindOptions, Expr, bind};
use icesift_fuzz::{accepted, avro, plant, scratch_folder};
use icesift_storage::Storage;
use icesift_table::{DeleteIndex, Manifest, ManifestContent, ManifestFile, PlanOptions, Planner, Table, Version};
use serde_json::{Value as Json, json};

const SEPARATOR: u8 = 0xfe;
const COLUMNS: [(&str, &str); 9] = [
    ("i", "int"),
    ("l", "long"),
    ("d", "double"),
    ("s", "string"),
    ("price", "decimal(9,2)"),
    ("ts", "timestamp"),
    ("u", "uuid"),
    ("day", "date"),
    ("b", "boolean"),
];
const SPECS: [[(i32, &str); 5]; 2] = [
    [(4, "identity"), (6, "day"), (1, "bucket[4]"), (2, "truncate[10]"), (9, "identity")],
    [(3, "identity"), (5, "truncate[50]"), (7, "identity"), (6, "hour"), (8, "month")],
];
const FILTERS: [&str; 4] = [
    "true",
    "i IN (1, 2, 7) OR l > 5 OR s LIKE 'a%' OR NOT b",
    "(d < 3 OR d IS NAN) AND price != 0.02 AND (ts > '1970-01-02' OR day IS NULL)",
    "u != '00000000-0000-0000-0000-000000000000' AND (10 / l > i OR upper(s) = 'B' OR day < '1970-03-01')",
];

/// Those of the manifests of each spec, then that of the list.
static SCHEMAS: LazyLock<[Json; 3]> = LazyLock::new(|| {
    let fixed = |size| json!({ "type": "fixed", "name": format!("fixed{size}"), "size": size });
    let first = ["string", "int", "int", "long", "boolean"].map(Json::from);
    let second = [json!("double"), fixed(4), fixed(16), json!("int"), json!("int")];
    [avro::manifest_schema(&first), avro::manifest_schema(&second), avro::list_schema()]
});
static SCHEMA_TEXTS: LazyLock<[String; 3]> = LazyLock::new(|| SCHEMAS.each_ref().map(Json::to_string));
static TABLE: LazyLock<Arc<Table>> = LazyLock::new(table);
static BOUND: LazyLock<[Expr; 4]> = LazyLock::new(|| {
    let fields = &TABLE.resolve(&Version::Current).unwrap().1.fields;
    FILTERS.map(|filter| bind(filter, fields, &BindOptions::default()).unwrap())
});

libfuzzer_sys::fuzz_target!(init: plant("manifest", seeds()), |input: &[u8]| {
    let Some((choice, rest)) = input.split_first() else { return };
    let (schema, filter) = (usize::from(choice % 3), BOUND[usize::from(choice / 3) % BOUND.len()].clone());
    let file = |part: &[u8]| match part {
        [records, block @ ..] if !part.starts_with(b"Obj") => avro::container(&SCHEMA_TEXTS[schema], *records, block),
        whole => whole.to_vec(),
    };
    let (first, second) = match rest.array_windows().position(|bytes| *bytes == [SEPARATOR; 3]) {
        Some(at) => (&rest[..at], &rest[at + 3..]),
        None => (rest, rest),
    };
    match schema {
        0 | 1 => accepted(plan_manifests(&file(first), &file(second), schema, filter)),
        _ => accepted(plan_list(&file(first), filter)),
    };
});

fn planner(reads_list: bool, filter: Expr) -> Result<Planner> {
    let (snapshot, schema) = TABLE.resolve(&Version::Current)?;
    let options = PlanOptions { explain: true, ..PlanOptions::default() };
    Planner::new(TABLE.clone(), TABLE.storage().clone(), snapshot.filter(|_| reads_list), schema, filter, options)
}

fn plan_list(file: &[u8], filter: Expr) -> Result<()> {
    std::fs::write(scratch_folder().join("list.avro"), file).unwrap();
    planner(true, filter).map(drop)
}

fn plan_manifests(deletes: &[u8], data: &[u8], spec: usize, filter: Expr) -> Result<()> {
    let planner = planner(false, filter)?;
    let (mut manifest, file) = (Manifest::default(), |avro: &[u8]| ManifestFile::from(avro.to_vec()));
    (manifest.spec_id, manifest.first_row_id) = (Some(spec as i32), Some(5));
    manifest.content = ManifestContent::Deletes;
    let deletes = accepted(planner.decode_delete_manifest(&manifest, &file(deletes)).and_then(DeleteIndex::new));
    let deletes = deletes.map_or_else(|| DeleteIndex::new(Vec::new()), Ok)?;
    manifest.content = ManifestContent::Data;
    for task in planner.decode_data_manifest(&manifest, &file(data), &deletes)? {
        assert!(!task.residual.is_false());
        assert!(task.deletes.files().all(|delete| delete.sequence_number >= task.sequence_number));
    }
    Ok(())
}

fn table() -> Arc<Table> {
    let column = |((name, r#type), id)| json!({ "id": id, "name": name, "required": false, "type": r#type });
    let spec = |(fields, spec_id): ([(i32, &str); 5], i32)| {
        let field = |((source, transform), id): (_, i32)| json!({ "source-id": source, "field-id": id, "name": format!("p{id}"), "transform": transform });
        json!({ "spec-id": spec_id, "fields": Vec::from_iter(fields.into_iter().zip(1000..).map(field)) })
    };
    let folder = scratch_folder();
    let metadata = json!({
        "format-version": 3,
        "location": folder,
        "schemas": [{ "type": "struct", "schema-id": 0, "fields": Vec::from_iter(COLUMNS.into_iter().zip(1..).map(column)) }],
        "current-schema-id": 0,
        "partition-specs": Vec::from_iter(SPECS.into_iter().zip(0..).map(spec)),
        "current-snapshot-id": 1,
        "snapshots": [{ "snapshot-id": 1, "timestamp-ms": 0, "manifest-list": folder.join("list.avro") }],
    });
    Arc::new(Table::new(Storage::local(), "v1.metadata.json".into(), metadata.to_string().into()).unwrap())
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..180).map(|choice: u8| {
        let (mut random, schema) = (Rng::with_seed(choice.into()), usize::from(choice % 3));
        let mut part = |content| {
            let records = random.u8(1..4);
            let record = |_| avro::random_value(&mut random, content, -1, &SCHEMAS[schema]);
            let block: Vec<_> = (0..records).flat_map(record).collect();
            match choice {
                ..6 if content == 0 => avro::container(&SCHEMA_TEXTS[schema], records, &block),
                _ => [vec![records], block].concat(),
            }
        };
        let deletes = if schema < SPECS.len() {
            [part(i64::from(choice % 2) + 1), vec![SEPARATOR; 3]].concat()
        } else {
            Vec::new()
        };
        [vec![choice], deletes, part(0)].concat()
    })
}
