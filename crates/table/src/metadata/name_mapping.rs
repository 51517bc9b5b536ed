//! Name mappings, which give field ids to the columns of files that were written without them.

use icesift_error::{Result, ensure};
use icesift_expr::MAX_SCHEMA_DEPTH;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::from_json;

/// The id of any column that has one of these names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MappedField {
    /// `None` for a column that the table does not have.
    pub id: Option<i32>,
    pub names: Vec<String>,
    /// A struct's fields, a list's `element`, or a map's `key` and `value`.
    pub children: Vec<MappedField>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct RawMappedField<'a> {
    field_id: Option<i32>,
    names: Option<Vec<String>>,
    #[serde(borrow)]
    fields: Option<&'a RawValue>,
}

impl MappedField {
    pub(crate) fn parse_all(json: &str, depth: usize) -> Result<Vec<Self>> {
        ensure!(depth <= MAX_SCHEMA_DEPTH, LimitExceeded, "it nests more than {MAX_SCHEMA_DEPTH} levels");
        let fields = from_json::<Vec<RawMappedField<'_>>>(json)?.into_iter().map(|field| {
            let children = field.fields.map_or(Ok(Vec::new()), |json| Self::parse_all(json.get(), depth + 1))?;
            Ok(Self { id: field.field_id, names: field.names.unwrap_or_default(), children })
        });
        fields.collect()
    }
}
