//! What a column's own field has to say about its values, as part of the key that its index is stored under.

use arrow::datatypes::{DataType, TimeUnit};
use icesift_cache::Key;
use icesift_expr::{Column, Field, Scalar, type_name};

/// Stands for a flat column's type, unit and default.
pub(super) fn field_key(fields: &[Field], column: &Column) -> Key {
    let unit = match &column.data_type {
        DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit) => {
            match unit {
                TimeUnit::Second => "s",
                TimeUnit::Millisecond => "ms",
                TimeUnit::Microsecond => "us",
                TimeUnit::Nanosecond => "ns",
            }
        }
        DataType::Date64 => "ms",
        _ => "",
    };
    // A struct that a file lacks gives its members' values too.
    let (mut siblings, mut defaults) = (fields, Vec::new());
    for step in column.path.iter() {
        defaults.push(scalar_key(&siblings[step.index].default));
        siblings = siblings[step.index].members();
    }
    Key::of(&[&type_name(&column.data_type), &unit, &defaults])
}

fn scalar_key(scalar: &Scalar) -> Key {
    match scalar {
        Scalar::Null => Key::of(&[&"null"]),
        Scalar::Int(int) => Key::of(&[&"int", &int.to_le_bytes().as_slice()]),
        Scalar::Float(float) => Key::of(&[&"float", &float.to_bits()]),
        Scalar::Bytes(bytes) => Key::of(&[&"bytes", &&**bytes]),
        Scalar::Nested(parts) => Key::of(&[&"nested", &Vec::from_iter(parts.iter().map(scalar_key))]),
    }
}
