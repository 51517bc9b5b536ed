//! Uncompressed manifests and manifest lists, with records that are plausible enough to be planned.

use fastrand::Rng;
use serde_json::{Value as Json, json};

const SYNC: [u8; 16] = [7; 16];

/// A file of one block.
pub fn container(schema: &str, records: u8, block: &[u8]) -> Vec<u8> {
    let header = [long(1), bytes(b"avro.schema"), bytes(schema.as_bytes()), long(0)].concat();
    [&b"Obj\x01"[..], &header, &SYNC, &long(records.into()), &bytes(block), &SYNC].concat()
}

pub fn list_schema() -> Json {
    let summary =
        [(509, json!("boolean")), (518, optional("boolean")), (510, optional("bytes")), (511, optional("bytes"))];
    let ints = [502, 517, 504, 505].map(|id| (id, json!("int")));
    let longs = [515, 512, 513, 520].map(|id| (id, optional("long")));
    let others = [(500, json!("string")), (507, optional(array(record(508, summary)))), (519, optional("bytes"))];
    record(0, ints.into_iter().chain(longs).chain(others))
}

pub fn manifest_schema(partition_types: &[Json]) -> Json {
    let map = |id, value| optional(array(record(id, [(id + 900, json!("int")), (id + 800, json!(value))])));
    let maps = [(109, "long"), (110, "long"), (137, "long"), (125, "bytes"), (128, "bytes")];
    let required = [(134, "int"), (100, "string"), (101, "string"), (103, "long"), (104, "long")];
    let flat = [(131, "bytes"), (142, "long"), (143, "string"), (144, "long"), (145, "long")];
    let partition = record(102, (1000..).zip(partition_types.iter().cloned().map(optional)));
    let fields = required
        .map(|(id, name)| (id, json!(name)))
        .into_iter()
        .chain([(102, partition), (132, optional(array(json!("long")))), (135, optional(array(json!("int"))))])
        .chain(maps.map(|(id, value)| (id, map(id, value))))
        .chain(flat.map(|(id, name)| (id, optional(name))));
    let mut entry = record(1, [(0, json!("int")), (3, optional("long")), (2, record(2, fields))]);
    for field in entry["fields"][2]["type"]["fields"].as_array_mut().unwrap() {
        if let Some(pair) = field.pointer_mut("/type/1/items/fields") {
            (pair[0]["name"], pair[1]["name"]) = (json!("key"), json!("value"));
        }
    }
    entry
}

/// One value of this type, for the field with this id. `content` is that of an entry's file.
pub fn random_value(random: &mut Rng, content: i64, id: i64, r#type: &Json) -> Vec<u8> {
    match r#type.as_str().or(r#type["type"].as_str()) {
        None if id == 131 || id == 519 || random.u8(..6) == 0 => long(0),
        None => [long(1), random_value(random, content, id, &r#type[1])].concat(),
        Some("record") => {
            let fields = r#type["fields"].as_array().unwrap().iter();
            fields
                .flat_map(|field| random_value(random, content, field["field-id"].as_i64().unwrap(), &field["type"]))
                .collect()
        }
        Some("array") => {
            let len = if id == 507 { 5 } else { random.i64(1..4) };
            let items = (0..len).flat_map(|_| random_value(random, content, id, &r#type["items"]));
            long(len).into_iter().chain(items).chain(long(0)).collect()
        }
        Some("string") if id == 101 => bytes(random.choice(["parquet", "puffin"]).unwrap().as_bytes()),
        Some("string") => bytes(&[random.u8(b'a'..b'd')]),
        Some("bytes") => bytes(&random.i64(-3..100).to_le_bytes()[..random.choice([1, 4, 8]).unwrap()]),
        Some("fixed") => vec![random.u8(..); r#type["size"].as_u64().unwrap() as usize],
        Some("double") => f64::from(random.i8(..)).to_le_bytes().into(),
        Some("boolean") => vec![random.u8(..2)],
        // Enumerations, and the id of a spec.
        Some(_) if matches!(id, 0 | 502 | 517) => long(random.i64(0..2)),
        Some(_) if id == 134 => long(content),
        Some(_) => long(random.i64(0..10)),
    }
}

fn record(id: i32, fields: impl IntoIterator<Item = (i32, Json)>) -> Json {
    let field = |(id, r#type)| json!({ "name": format!("f{id}"), "field-id": id, "type": r#type });
    json!({ "type": "record", "name": format!("r{id}"), "fields": Vec::from_iter(fields.into_iter().map(field)) })
}

fn array(items: Json) -> Json {
    json!({ "type": "array", "items": items })
}

fn optional(r#type: impl Into<Json>) -> Json {
    json!(["null", r#type.into()])
}

fn long(value: i64) -> Vec<u8> {
    let zigzag = ((value << 1) ^ (value >> 63)) as u64;
    let len = zigzag.max(1).ilog2() / 7 + 1;
    (0..len).map(|index| (zigzag >> (7 * index)) as u8 & 0x7f | u8::from(index + 1 < len) << 7).collect()
}

fn bytes(value: &[u8]) -> Vec<u8> {
    [&long(value.len() as i64), value].concat()
}
