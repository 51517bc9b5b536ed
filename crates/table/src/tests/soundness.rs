//! For every type and transform, a plan's residuals pick exactly the rows that the filter does.
//!
//! Rows are partitioned here by the specification's formulas, written forwards and apart from the planner's.

use apache_avro::types::Value as Avro;
use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{DataType, Schema as ArrowSchema, TimeUnit};
use chrono::{DateTime, Datelike};
use fastrand::Rng;
use icesift_expr::{BindOptions, Scalar, bind, matches, repeat};

use super::files::{File, NANS, NULLS, RECORD_COUNT, VALUES, file, record};
use super::fixture::{Fixture, Plan, planner};
use crate::PlanOptions;

const NUMBERS: &[&str] = &["identity", "bucket[3]", "truncate[1]", "truncate[10]", "truncate[16]", "void"];
const BYTES: &[&str] = &["identity", "bucket[3]", "truncate[1]", "truncate[2]"];
const TIMES: &[&str] = &["identity", "bucket[3]", "year", "month", "day", "hour"];
const TYPES: &[(&str, &[&str])] = &[
    ("boolean", &["identity"]),
    ("int", NUMBERS),
    ("long", NUMBERS),
    ("decimal(20, 2)", NUMBERS),
    ("float", &["identity"]),
    ("double", &["identity"]),
    ("date", &["identity", "bucket[3]", "year", "month", "day"]),
    ("time", &["identity", "bucket[3]"]),
    ("timestamp", TIMES),
    ("timestamptz", TIMES),
    ("timestamp_ns", TIMES),
    ("timestamptz_ns", TIMES),
    ("string", BYTES),
    ("binary", BYTES),
    ("uuid", &["identity", "bucket[3]"]),
    ("fixed[2]", &["identity", "bucket[3]"]),
];

fn per_second(unit: &TimeUnit) -> i128 {
    if *unit == TimeUnit::Nanosecond { 1_000_000_000 } else { 1_000_000 }
}

/// Values crowd around the edges of partitions and of types.
fn random_value(rng: &mut Rng, data_type: &DataType) -> Scalar {
    let near = |rng: &mut Rng, edges: &[i128]| edges[rng.usize(..edges.len())] + rng.i128(-2..=2);
    let bytes = |rng: &mut Rng, len| Scalar::Bytes((0..len).map(|_| [0, 1, 0x7f, 0xff][rng.usize(..4)]).collect());
    let days = [-365, -31, 0, 31, 59, 365, 19_723, 19_783];
    let (int_max, long_max) = (i128::from(i32::MAX), i128::from(i64::MAX));
    match data_type {
        DataType::Boolean => Scalar::Int(rng.i128(0..2)),
        DataType::Int32 => Scalar::Int(near(rng, &[1 - int_max, -10, 0, 16, int_max - 9, int_max - 2])),
        DataType::Int64 => Scalar::Int(near(rng, &[1 - long_max, -int_max, -10, 0, int_max, long_max - 2])),
        DataType::Decimal128(..) => Scalar::Int(near(rng, &[-long_max, -128, 0, 128, 32_768, long_max])),
        DataType::Date32 => Scalar::Int(near(rng, &days)),
        DataType::Time64(_) => Scalar::Int(near(rng, &[2, 3_600_000_000])),
        DataType::Timestamp(unit, _) => {
            let hour = rng.i128(-1..=1);
            Scalar::Int(near(rng, &days.map(|day| (day * 24 + hour) * 3600 * per_second(unit))))
        }
        DataType::Utf8 => String::from_iter((0..rng.usize(..4)).map(|_| ['a', 'b', 'ÿ', '\u{10ffff}'][rng.usize(..4)]))
            .as_str()
            .into(),
        DataType::Binary => {
            let len = rng.i32(0..4);
            bytes(rng, len)
        }
        DataType::FixedSizeBinary(len) => bytes(rng, *len),
        _ => Scalar::Float([f64::NEG_INFINITY, -1.5, -0.0, 0.0, 0.25, 3.0, f64::NAN][rng.usize(..7)]),
    }
}

/// The specification's single-value serialization.
fn serialize(value: &Scalar, data_type: &DataType) -> Vec<u8> {
    match (value, data_type) {
        (Scalar::Int(int), DataType::Decimal128(..)) => {
            let len = (1..16).find(|len| matches!(int >> (8 * len - 1), 0 | -1)).unwrap();
            int.to_be_bytes()[16 - len..].to_vec()
        }
        (Scalar::Int(int), _) => int.to_le_bytes()[..data_type.primitive_width().unwrap_or(1)].to_vec(),
        (Scalar::Float(float), DataType::Float32) => (*float as f32).to_le_bytes().to_vec(),
        (Scalar::Float(float), _) => float.to_le_bytes().to_vec(),
        (Scalar::Bytes(bytes), _) => bytes.to_vec(),
        _ => unreachable!(),
    }
}

fn apply(transform: &str, value: &Scalar, data_type: &DataType) -> Scalar {
    let (name, width) = transform
        .split_once('[')
        .map_or((transform, 1), |(name, rest)| (name, rest[..rest.len() - 1].parse().unwrap()));
    match (name, value, data_type) {
        ("void", ..) | (_, Scalar::Null, _) => Scalar::Null,
        ("identity", ..) => value.clone(),
        ("bucket", ..) => {
            let bytes = match (value, data_type) {
                (_, DataType::Decimal128(..)) | (Scalar::Bytes(_), _) => serialize(value, data_type),
                (Scalar::Int(nanos), DataType::Timestamp(TimeUnit::Nanosecond, _)) => {
                    serialize(&Scalar::Int(nanos.div_euclid(1000)), &DataType::Int64)
                }
                _ => serialize(value, &DataType::Int64),
            };
            Scalar::Int(i128::from(murmur3::murmur3_32_of_slice(&bytes, 0) & 0x7fff_ffff) % width)
        }
        ("truncate", Scalar::Int(int), DataType::Int32) => Scalar::Int(((int - int.rem_euclid(width)) as i32).into()),
        ("truncate", Scalar::Int(int), DataType::Int64) => Scalar::Int(((int - int.rem_euclid(width)) as i64).into()),
        ("truncate", Scalar::Int(int), _) => Scalar::Int(int - int.rem_euclid(width)),
        (_, Scalar::Bytes(text), DataType::Utf8) => {
            String::from_iter(str::from_utf8(text).unwrap().chars().take(width as usize)).as_str().into()
        }
        (_, Scalar::Bytes(bytes), _) => Scalar::Bytes(bytes.iter().copied().take(width as usize).collect()),
        (_, Scalar::Int(ticks), _) => {
            let seconds = if let DataType::Timestamp(unit, _) = data_type {
                ticks.div_euclid(per_second(unit))
            } else {
                ticks * 86_400
            };
            let time = DateTime::from_timestamp(seconds as i64, 0).unwrap();
            Scalar::Int(match name {
                "year" => (time.year() - 1970).into(),
                "month" => ((time.year() - 1970) * 12 + time.month0() as i32).into(),
                "day" => seconds.div_euclid(86_400),
                _ => seconds.div_euclid(3600),
            })
        }
        _ => unreachable!(),
    }
}

fn result_type<'a>(transform: &str, source: &'a DataType) -> &'a DataType {
    if transform == "identity" || transform.starts_with("truncate") { source } else { &DataType::Int32 }
}

fn to_avro(value: &Scalar, data_type: &DataType) -> Avro {
    match (value, data_type) {
        (Scalar::Null, _) => Avro::Null,
        (Scalar::Int(int), DataType::Boolean) => (*int != 0).into(),
        (Scalar::Int(int), DataType::Int32 | DataType::Date32) => (*int as i32).into(),
        (Scalar::Int(int), DataType::Int64 | DataType::Time64(_) | DataType::Timestamp(..)) => (*int as i64).into(),
        (Scalar::Float(float), DataType::Float32) => (*float as f32).into(),
        (Scalar::Float(float), _) => (*float).into(),
        _ => serialize(value, data_type).into(),
    }
}

/// The nulls, the NaNs, and the bounds of the rest.
fn statistics(values: &[Scalar], data_type: &DataType) -> (i64, i64, Option<[Vec<u8>; 2]>) {
    let (nans, mut rest): (Vec<_>, Vec<_>) = values.iter().filter_map(Scalar::value).partition(|value| value.is_nan());
    rest.sort_by_key(|value| value.key());
    let bounds = rest
        .first()
        .zip(rest.last())
        .map(|(&lower, &upper)| [lower, upper].map(|end| serialize(&end.into(), data_type)));
    ((values.len() - nans.len() - rest.len()) as i64, nans.len() as i64, bounds)
}

/// Any of its metrics may be left out.
fn random_file(rng: &mut Rng, name: usize, rows: &[Scalar], data_type: &DataType) -> File {
    let (nulls, nans, bounds) = statistics(rows, data_type);
    let mut file = file(&name.to_string()).with(RECORD_COUNT, rows.len() as i64);
    for (map, count) in [(VALUES, rows.len() as i64), (NULLS, nulls), (NANS, nans)] {
        file = if rng.bool() { file.count(map, 1, count) } else { file };
    }
    bounds.filter(|_| rng.bool()).into_iter().fold(file, |file, [lower, upper]| file.bounds(1, lower, upper))
}

fn random_filter(rng: &mut Rng, rows: &[Scalar], data_type: &DataType, depth: u32) -> String {
    let mut literal = || {
        let value = if rng.bool() { rows[rng.usize(..rows.len())].clone() } else { random_value(rng, data_type) };
        value.display(data_type).to_string()
    };
    let (a, b) = (literal(), literal());
    let not = ["", "NOT "][rng.usize(..2)];
    match rng.u8(..if depth == 0 { 8 } else { 11 }) {
        0 => format!("x IS {not}NULL"),
        1 => format!("x {not}IN ({a}, {b})"),
        2 => format!("x {not}BETWEEN {a} AND {b}"),
        3 => format!("coalesce(x, {a}) = {b}"),
        4 if data_type.is_floating() => format!("x IS {not}NAN"),
        4 if *data_type == DataType::Utf8 && a != "NULL" => format!("x {not}LIKE {}%'", &a[..a.len() - 1]),
        4..8 => format!("x {} {a}", ["=", "=", "!=", "<", "<=", ">", ">="][rng.usize(..7)]),
        _ => {
            let [left, right] = [(); 2].map(|()| random_filter(rng, rows, data_type, depth - 1));
            format!("{not}({left} {} {right})", ["AND", "OR"][rng.usize(..2)])
        }
    }
}

/// Returns how many manifests and files were cut by their partitions.
fn check(rng: &mut Rng, r#type: &str, transforms: &[&str]) -> u64 {
    let mut fixture =
        Fixture::new(&[("x", r#type)], &Vec::from_iter(transforms.iter().map(|&transform| (1, transform))));
    let fields = fixture.open().unwrap().metadata().schemas[0].fields.clone();
    let data_type = fields[0].data_type();
    let rows = Vec::from_iter((0..24).map(|_| random_value(rng, data_type)).chain([Scalar::Null, Scalar::Null]));

    let mut files = Vec::<(Vec<Scalar>, Vec<Scalar>)>::new();
    let mut file_of_row = Vec::new();
    for row in &rows {
        let partition = Vec::from_iter(transforms.iter().map(|transform| apply(transform, row, data_type)));
        let index = files.iter().position(|(other, rows)| *other == partition && rows.len() < 3).unwrap_or(files.len());
        files.resize(files.len().max(index + 1), (partition, Vec::new()));
        files[index].1.push(row.clone());
        file_of_row.push(index.to_string());
    }
    let types = Vec::from_iter(transforms.iter().map(|transform| result_type(transform, data_type)));
    for (number, manifest) in files.chunks(4).enumerate() {
        let summaries = types.iter().enumerate().map(|(at, data_type)| {
            let (nulls, nans, bounds) =
                statistics(&Vec::from_iter(manifest.iter().map(|file| file.0[at].clone())), data_type);
            let [lower, upper] = bounds.map_or([Avro::Null, Avro::Null], |bounds| bounds.map(Avro::Bytes));
            record([(509, (nulls > 0).into()), (518, (nans > 0).into()), (510, lower), (511, upper)])
        });
        let entries = manifest.iter().zip(number * 4..).map(|((partition, rows), name)| {
            let values = partition.iter().zip(&types).map(|(value, data_type)| to_avro(value, data_type));
            values.fold(random_file(rng, name, rows, data_type), File::part)
        });
        fixture.add_manifest(0, entries, [(507, Avro::Array(summaries.collect()))]);
    }

    let arrays = Vec::from_iter(rows.iter().map(|row| repeat(row, data_type, 1).unwrap()));
    let column = arrow::compute::concat(&Vec::from_iter(arrays.iter().map(|array| array as &dyn Array))).unwrap();
    let batch = RecordBatch::try_new(ArrowSchema::new([fields[0].arrow.clone()]).into(), vec![column]).unwrap();
    let table = fixture.open().unwrap();
    let cuts = (0..16).map(|_| {
        let filter = random_filter(rng, &rows, data_type, 2);
        let expected = matches(&bind(&filter, &fields, &BindOptions::default()).unwrap(), &batch).unwrap();
        let plan = Plan::of(&planner(&table, &filter, PlanOptions::default()).unwrap()).unwrap();
        let picks =
            Vec::from_iter(plan.tasks.iter().map(|task| (&*task.path, matches(&task.residual, &batch).unwrap())));
        for (row, file) in file_of_row.iter().enumerate() {
            let is_picked = picks.iter().any(|(path, picked)| path == file && picked.value(row));
            assert_eq!(is_picked, expected.value(row), "{filter} on {:?} of {type} under {transforms:?}", rows[row]);
        }
        plan.counters.files_cut_by_manifest + plan.counters.files_cut_by_partition
    });
    cuts.sum()
}

#[test]
fn residuals_agree_with_the_filter_on_every_row() {
    let mut rng = Rng::with_seed(1);
    for (r#type, transforms) in TYPES {
        check(&mut rng, r#type, &[]);
        for transform in *transforms {
            let cuts = check(&mut rng, r#type, &[transform]);
            assert!(cuts > 0 || *transform == "void", "{transform} of {type} never pruned");
            let second = transforms[rng.usize(..transforms.len())];
            check(&mut rng, r#type, &[transform, second]);
        }
    }
}
