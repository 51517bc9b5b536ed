//! Manifests and manifest lists, as the tests describe them.

use apache_avro::types::Value as Avro;
use apache_avro::{Schema, Writer};
use serde_json::{Value as Json, json};

/// A manifest entry.
#[derive(Clone)]
pub struct File {
    pub status: i32,
    sequence_number: Option<i64>,
    partition: Vec<Avro>,
    /// Optional and flat fields of `data_file`, by id.
    fields: Vec<(i32, Avro)>,
    /// The id of a map, a key and a value.
    metrics: Vec<(i32, i32, Avro)>,
}

pub const FORMAT: i32 = 101;
pub const RECORD_COUNT: i32 = 103;
pub const VALUES: i32 = 109;
pub const NULLS: i32 = 110;
pub const KEY_METADATA: i32 = 131;
pub const SPLIT_OFFSETS: i32 = 132;
pub const CONTENT: i32 = 134;
pub const NANS: i32 = 137;
pub const FIRST_ROW_ID: i32 = 142;
pub const REFERENCED_FILE: i32 = 143;

/// A data file of 10 rows and 100 bytes.
pub fn file(path: &str) -> File {
    let fields =
        vec![(100, path.into()), (FORMAT, "PARQUET".into()), (RECORD_COUNT, Avro::Long(10)), (104, Avro::Long(100))];
    File { status: 1, sequence_number: None, partition: Vec::new(), fields, metrics: Vec::new() }
}

impl File {
    pub fn with(mut self, id: i32, value: impl Into<Avro>) -> Self {
        self.fields.retain(|(other, _)| *other != id);
        self.fields.push((id, value.into()));
        self
    }

    /// Adds the next partition value.
    pub fn part(mut self, value: impl Into<Avro>) -> Self {
        self.partition.push(value.into());
        self
    }

    pub fn with_status(self, status: i32) -> Self {
        Self { status, ..self }
    }

    pub fn at(self, sequence_number: i64) -> Self {
        Self { sequence_number: Some(sequence_number), ..self }
    }

    pub fn count(mut self, map: i32, column: i32, count: i64) -> Self {
        self.metrics.push((map, column, count.into()));
        self
    }

    pub fn bounds(mut self, column: i32, lower: impl AsRef<[u8]>, upper: impl AsRef<[u8]>) -> Self {
        self.metrics.extend([(125, column, lower.as_ref().into()), (128, column, upper.as_ref().into())]);
        self
    }

    pub fn ints(self, column: i32, lower: i32, upper: i32) -> Self {
        self.bounds(column, lower.to_le_bytes(), upper.to_le_bytes())
    }

    pub fn positions(self) -> Self {
        self.with(CONTENT, 1)
    }

    pub fn equality(self, key_ids: &[i32]) -> Self {
        self.with(CONTENT, 2).with(135, Avro::Array(key_ids.iter().map(|&id| id.into()).collect()))
    }

    pub fn vector(self, data_file: &str, offset: i64) -> Self {
        self.positions().with(FORMAT, "puffin").with(REFERENCED_FILE, data_file).with(144, offset).with(145, 40_i64)
    }

    pub fn is_delete(&self) -> bool {
        self.fields.iter().any(|(id, value)| *id == CONTENT && *value != Avro::Int(0))
    }

    pub fn rows(&self) -> i64 {
        let count = self.fields.iter().find(|(id, _)| *id == RECORD_COUNT);
        if let Some((_, Avro::Long(count))) = count { *count } else { 0 }
    }

    pub fn to_avro(&self, partition_ids: &[i32]) -> Avro {
        let maps = [VALUES, NULLS, NANS, 125, 128].map(|map| {
            let pairs = self.metrics.iter().filter(|(id, ..)| *id == map);
            let pair = |(_, key, value): &(_, i32, Avro)| {
                Avro::Record(vec![("key".into(), (*key).into()), ("value".into(), value.clone())])
            };
            (map, Avro::Array(pairs.map(pair).collect()))
        });
        let partition = record(partition_ids.iter().copied().zip(self.partition.clone()));
        let data_file = record(self.fields.iter().cloned().chain(maps).chain([(102, partition)]));
        record([(0, self.status.into()), (3, self.sequence_number.map_or(Avro::Null, Avro::Long)), (2, data_file)])
    }
}

/// A record whose fields are named after their ids, so that nothing can be found by its name.
pub fn record(fields: impl IntoIterator<Item = (i32, Avro)>) -> Avro {
    Avro::Record(fields.into_iter().map(|(id, value)| (format!("f{id}"), value)).collect())
}

pub fn summary(contains_null: bool, bounds: Option<(&[u8], &[u8])>) -> Avro {
    let (lower, upper) = bounds.map_or((Avro::Null, Avro::Null), |(lower, upper)| (lower.into(), upper.into()));
    record([(509, contains_null.into()), (510, lower), (511, upper)])
}

/// Writes the records, a block for each, under the narrowest schema that fits them all.
pub fn write(records: &[Avro], header: &[(&str, String)]) -> Vec<u8> {
    let json = if records.is_empty() { json!("int") } else { infer(&Vec::from_iter(records), &mut 0) };
    let schema = Schema::parse(json.clone()).unwrap();
    let mut writer = Writer::new(&schema, Vec::new()).unwrap();
    for (key, value) in header {
        writer.add_user_metadata(key.to_string(), value).unwrap();
    }
    for record in records {
        writer.unvalidated_append_value(conform(record, &json)).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

fn member<'a>(record: &'a Avro, name: &str) -> &'a Avro {
    let Avro::Record(fields) = record else { return &Avro::Null };
    fields.iter().find(|(other, _)| other == name).map_or(&Avro::Null, |(_, value)| value)
}

fn infer(values: &[&Avro], records: &mut u32) -> Json {
    let present: Vec<&Avro> = values.iter().copied().filter(|value| **value != Avro::Null).collect();
    let r#type = match present.first() {
        None | Some(Avro::Int(_)) => json!("int"),
        Some(Avro::Long(_)) => json!("long"),
        Some(Avro::Boolean(_)) => json!("boolean"),
        Some(Avro::Float(_)) => json!("float"),
        Some(Avro::Double(_)) => json!("double"),
        Some(Avro::String(_)) => json!("string"),
        Some(Avro::Bytes(_)) => json!("bytes"),
        Some(Avro::Array(_)) => {
            let items = present.iter().flat_map(|array| if let Avro::Array(items) = array { &items[..] } else { &[] });
            json!({ "type": "array", "items": infer(&Vec::from_iter(items), records) })
        }
        Some(_) => {
            let mut fields = Vec::<Json>::new();
            let members = present.iter().flat_map(|record| if let Avro::Record(all) = record { &all[..] } else { &[] });
            for (name, _) in members {
                if !fields.iter().any(|field| field["name"] == *name) {
                    let r#type = infer(&Vec::from_iter(present.iter().map(|record| member(record, name))), records);
                    fields.push(json!({ "name": name, "field-id": name[1..].parse::<i32>().ok(), "type": r#type }));
                }
            }
            *records += 1;
            json!({ "type": "record", "name": format!("r{records}"), "fields": fields })
        }
    };
    if present.len() < values.len() { json!(["null", r#type]) } else { r#type }
}

fn conform(value: &Avro, r#type: &Json) -> Avro {
    match value {
        Avro::Null => Avro::Union(0, Box::new(Avro::Null)),
        _ if r#type.is_array() => Avro::Union(1, Box::new(conform(value, &r#type[1]))),
        Avro::Array(items) => Avro::Array(items.iter().map(|item| conform(item, &r#type["items"])).collect()),
        Avro::Record(_) => {
            let fields = r#type["fields"].as_array().unwrap().iter().map(|field| {
                let name = field["name"].as_str().unwrap();
                (name.to_owned(), conform(member(value, name), &field["type"]))
            });
            Avro::Record(fields.collect())
        }
        _ => value.clone(),
    }
}
