//! A field's default, from the JSON that the specification has for single values.

use std::collections::BTreeMap;

use arrow::datatypes::DataType;
use icesift_error::{Result, error};
use icesift_expr::{Field, Scalar, parse_scalar};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::types::extension_name;
use super::{UUID, from_json, text};

/// `None` is JSON's null.
type Json<'a> = Option<&'a RawValue>;

#[derive(Deserialize)]
struct RawMap<'a> {
    #[serde(borrow)]
    keys: Vec<Json<'a>>,
    #[serde(borrow)]
    values: Vec<Json<'a>>,
}

pub(super) fn parse_default(json: Json<'_>, field: &Field) -> Result<Scalar> {
    let Some(json) = json else { return Ok(Scalar::Null) };
    parse(json, field).ok_or_else(|| error!(Corrupt, "the default {} does not fit the field's type", json.get()))
}

fn parse(json: &RawValue, field: &Field) -> Option<Scalar> {
    let part = |json: Json<'_>, field: &Field| match json {
        Some(json) => parse(json, field),
        None => field.arrow.is_nullable().then_some(Scalar::Null),
    };
    match (field.data_type(), &*field.children) {
        (DataType::Struct(_), members) => {
            let given: BTreeMap<i32, Json<'_>> = from_json(json.get()).ok()?;
            nested(members.iter().map(|member| match given.get(&member.id) {
                Some(json) => part(*json, member),
                None => Some(member.default.clone()),
            }))
        }
        (DataType::List(_), [element]) => {
            nested(from_json::<Vec<Json<'_>>>(json.get()).ok()?.into_iter().map(|json| part(json, element)))
        }
        (DataType::Map(..), [key, value]) => {
            let map = from_json::<RawMap<'_>>(json.get()).ok().filter(|map| map.keys.len() == map.values.len())?;
            nested(map.keys.into_iter().zip(map.values).map(|pair| nested([part(pair.0, key), part(pair.1, value)])))
        }
        (DataType::Utf8, _) => Some(text(json).as_str().into()),
        (DataType::Binary, _) => unhex(&text(json)),
        (DataType::FixedSizeBinary(len), _) if extension_name(field) != Some(UUID) => {
            Some(text(json)).filter(|text| text.len() == 2 * *len as usize).and_then(|text| unhex(&text))
        }
        (other, _) => parse_scalar(&text(json), other),
    }
}

fn nested(parts: impl IntoIterator<Item = Option<Scalar>>) -> Option<Scalar> {
    parts.into_iter().collect::<Option<_>>().map(Scalar::Nested)
}

fn unhex(text: &str) -> Option<Scalar> {
    let bytes = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
    bytes.collect::<Option<_>>().map(Scalar::Bytes)
}
