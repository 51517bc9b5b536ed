//! A table with a column of every primitive type, and nested structs.

use std::sync::{Arc, LazyLock};

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Fields, TimeUnit};
use fastrand::Rng;

use crate::{Kind, Value, samples, to_array};

const FIELD_ID: &str = "PARQUET:field_id";

pub struct Table {
    pub fields: Fields,
    /// Each is a [`Value::Struct`].
    pub rows: Vec<Value>,
}

/// A field of a table, at any depth.
#[derive(Clone, Debug)]
pub struct Column {
    /// As a filter spells it.
    pub name: String,
    pub path: Vec<usize>,
    pub field: Arc<Field>,
}

/// The id in a field's metadata, where Parquet keeps it.
pub fn field_id(field: &Field) -> i32 {
    field.metadata()[FIELD_ID].parse().expect("an id is a number")
}

impl Table {
    pub fn schema() -> Fields {
        static SCHEMA: LazyLock<Fields> = LazyLock::new(|| {
            let mut ids = 1..;
            let mut field = |name: &str, data_type| {
                Field::new(name, data_type, true).with_metadata([(FIELD_ID, ids.next().unwrap().to_string())])
            };
            let inner = [field("y", DataType::Float64), field("z", DataType::Utf8)];
            let outer = [field("x", DataType::Int32), field("inner", DataType::Struct(inner.into_iter().collect()))];
            let columns = [
                ("b", DataType::Boolean),
                ("i", DataType::Int32),
                ("l", DataType::Int64),
                ("f", DataType::Float32),
                ("d", DataType::Float64),
                ("price", DataType::Decimal128(9, 2)),
                ("wide", DataType::Decimal128(38, 10)),
                ("day", DataType::Date32),
                ("t", DataType::Time64(TimeUnit::Microsecond)),
                ("ts", DataType::Timestamp(TimeUnit::Microsecond, None)),
                ("tz", DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))),
                ("ts_ns", DataType::Timestamp(TimeUnit::Nanosecond, None)),
                ("tz_ns", DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into()))),
                ("s", DataType::Utf8),
                ("bin", DataType::Binary),
                ("fix", DataType::FixedSizeBinary(2)),
                ("u", DataType::FixedSizeBinary(16)),
                ("unknown", DataType::Null),
                ("nest", DataType::Struct(outer.into_iter().collect())),
            ];
            columns.into_iter().map(|(name, data_type)| field(name, data_type)).collect()
        });
        SCHEMA.clone()
    }

    /// Values come in runs, so that a stretch of rows often has narrow bounds, or no nulls, or only nulls.
    pub fn random(random: &mut Rng, rows: usize) -> Self {
        let fields = Self::schema();
        let mut previous = Value::Null;
        let mut next = |_| {
            previous = next_struct(random, &fields, &previous);
            previous.clone()
        };
        Self { rows: (0..rows).map(&mut next).collect(), fields }
    }

    pub fn data_type(&self) -> DataType {
        DataType::Struct(self.fields.clone())
    }

    pub fn batch(&self) -> RecordBatch {
        to_array(&self.rows, &self.data_type()).as_struct().into()
    }

    /// Every field, each struct before its members.
    pub fn columns(&self) -> Vec<Column> {
        fn below(fields: &Fields, prefix: &str, path: &[usize]) -> Vec<Column> {
            let mut columns = Vec::new();
            for (index, field) in fields.iter().enumerate() {
                let (name, path) = (format!("{prefix}{}", field.name()), [path, &[index]].concat());
                columns.push(Column { name: name.clone(), path: path.clone(), field: field.clone() });
                if let DataType::Struct(members) = field.data_type() {
                    columns.extend(below(members, &format!("{name}."), &path));
                }
            }
            columns
        }
        below(&self.fields, "", &[])
    }
}

impl Column {
    pub fn kind(&self) -> Kind {
        Kind::of(self.field.data_type())
    }
}

impl Value {
    /// The field at `path` in nested structs, which is null if one of them is.
    pub fn at(&self, path: &[usize]) -> &Self {
        match (self, path) {
            (Self::Struct(fields), [index, rest @ ..]) => fields[*index].at(rest),
            _ => self,
        }
    }
}

fn next_struct(random: &mut Rng, fields: &Fields, previous: &Value) -> Value {
    let next = |(index, field): (usize, &Arc<Field>)| match (field.data_type(), random.u8(..10)) {
        (_, 0) => Value::Null,
        (_, 1..5) if *previous != Value::Null => previous.at(&[index]).clone(),
        (DataType::Struct(members), _) => next_struct(random, members, previous.at(&[index])),
        (flat, _) => samples::value(random, flat),
    };
    Value::Struct(fields.iter().enumerate().map(next).collect())
}
