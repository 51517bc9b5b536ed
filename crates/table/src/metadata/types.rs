//! Iceberg's primitive types as Arrow's, and back to their names.

use arrow::datatypes::{DECIMAL128_MAX_PRECISION, DataType, Field as ArrowField, TimeUnit};
use icesift_expr::Field;
use serde_json::{Value as Json, json};

const EXTENSION_NAME: &str = "ARROW:extension:name";
const EXTENSION_METADATA: &str = "ARROW:extension:metadata";
pub(crate) const UUID: &str = "arrow.uuid";
pub(crate) const GEOMETRY: &str = "geoarrow.wkb";
const VARIANT: &str = "arrow.parquet.variant";

/// An Arrow type, and the metadata that makes it an extension type.
pub(super) type Primitive = (DataType, Vec<(&'static str, String)>);

/// The types that take no parameter and need no extension.
fn plain_types() -> [(&'static str, DataType); 14] {
    [
        ("unknown", DataType::Null),
        ("boolean", DataType::Boolean),
        ("int", DataType::Int32),
        ("long", DataType::Int64),
        ("float", DataType::Float32),
        ("double", DataType::Float64),
        ("date", DataType::Date32),
        ("time", DataType::Time64(TimeUnit::Microsecond)),
        ("timestamp", DataType::Timestamp(TimeUnit::Microsecond, None)),
        ("timestamptz", DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))),
        ("timestamp_ns", DataType::Timestamp(TimeUnit::Nanosecond, None)),
        ("timestamptz_ns", DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into()))),
        ("string", DataType::Utf8),
        ("binary", DataType::Binary),
    ]
}

/// Parses a type such as `long` or `decimal(9, 2)`.
pub(super) fn parse_primitive(text: &str) -> Option<Primitive> {
    let (name, parameters) = match text.split_once(['(', '[']) {
        Some((name, rest)) => (name, rest.trim_end().strip_suffix([')', ']'])?.trim()),
        None => (text, ""),
    };
    let pair = parameters.rsplit_once(',').map(|(first, second)| (first.trim(), second.trim()));
    let crs = |crs| if str::is_empty(crs) { "OGC:CRS84" } else { crs };
    let extension = |name: &str| vec![(EXTENSION_NAME, name.to_owned())];
    let geometry = |metadata: Json| {
        (DataType::Binary, vec![(EXTENSION_NAME, GEOMETRY.to_owned()), (EXTENSION_METADATA, metadata.to_string())])
    };
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "decimal" => {
            let precision = pair?.0.parse().ok().filter(|digits| (1..=DECIMAL128_MAX_PRECISION).contains(digits))?;
            let scale = pair?.1.parse().ok().filter(|scale: &i8| scale.unsigned_abs() <= DECIMAL128_MAX_PRECISION)?;
            (DataType::Decimal128(precision, scale), Vec::new())
        }
        "fixed" => (DataType::FixedSizeBinary(parameters.parse().ok().filter(|&len| len > 0)?), Vec::new()),
        "uuid" => (DataType::FixedSizeBinary(16), extension(UUID)),
        "variant" => {
            let parts = ["metadata", "value"].map(|name| ArrowField::new(name, DataType::Binary, false));
            (DataType::Struct(parts.into_iter().collect()), extension(VARIANT))
        }
        "geometry" => geometry(json!({ "crs": crs(parameters) })),
        "geography" => {
            let (system, edges) = pair.unwrap_or((parameters, "spherical"));
            geometry(json!({ "crs": crs(system), "edges": edges }))
        }
        name => (plain_types().into_iter().find(|(plain, _)| *plain == name)?.1, Vec::new()),
    })
}

pub(crate) fn extension_name(field: &Field) -> Option<&str> {
    field.arrow.extension_type_name()
}

/// A field's type as Iceberg spells it, such as `decimal(9, 2)` or `list<string>`.
pub fn type_name(field: &Field) -> String {
    let children = |show: fn(&Field) -> String| field.children.iter().map(show).collect::<Vec<_>>().join(", ");
    match (extension_name(field), field.data_type()) {
        (Some(UUID), _) => "uuid".into(),
        (Some(VARIANT), _) => "variant".into(),
        (Some(GEOMETRY), _) => {
            let metadata: Json =
                field.arrow.extension_type_metadata().and_then(|json| json.parse().ok()).unwrap_or_default();
            let crs = metadata["crs"].as_str().unwrap_or_default();
            metadata["edges"].as_str().map_or(format!("geometry({crs})"), |edges| format!("geography({crs}, {edges})"))
        }
        (_, DataType::Struct(_)) => {
            format!("struct<{}>", children(|field| format!("{}: {}", field.name(), type_name(field))))
        }
        (_, DataType::List(_)) => format!("list<{}>", children(type_name)),
        (_, DataType::Map(..)) => format!("map<{}>", children(type_name)),
        (_, DataType::Decimal128(precision, scale)) => format!("decimal({precision}, {scale})"),
        (_, DataType::FixedSizeBinary(len)) => format!("fixed[{len}]"),
        (_, other) => plain_types()
            .into_iter()
            .find(|(_, plain)| plain == other)
            .map_or(other.to_string(), |(name, _)| name.into()),
    }
}
