//! Name mappings, which give field ids to the columns of files that were written without them.

use foldhash::HashMap;
use icesift_error::{Result, ensure};
use icesift_expr::{Field, MAX_SCHEMA_DEPTH};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Schema, from_json};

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

    /// The mapping, unless it puts a field under another parent than the schemas do. Old versions of Impala numbered
    /// a migrated table's nested fields one way in its schema and another in its mapping. Such ids mean nothing, so
    /// the mapping is made anew from the oldest schema, as the migration should have made it.
    pub(crate) fn checked(mapping: Vec<Self>, schemas: &[Schema]) -> Vec<Self> {
        fn note_parents(fields: &[Field], parent: Option<i32>, parents: &mut HashMap<i32, Option<i32>>) {
            for field in fields {
                parents.insert(field.id, parent);
                note_parents(&field.children, Some(field.id), parents);
            }
        }
        fn agrees(mapping: &[MappedField], parent: Option<i32>, parents: &HashMap<i32, Option<i32>>) -> bool {
            mapping.iter().all(|field| {
                let Some(id) = field.id else { return true };
                parents.get(&id).is_none_or(|known| *known == parent) && agrees(&field.children, Some(id), parents)
            })
        }
        let mut parents = HashMap::default();
        schemas.iter().for_each(|schema| note_parents(&schema.fields, None, &mut parents));
        match schemas.iter().min_by_key(|schema| schema.id) {
            Some(oldest) if !agrees(&mapping, None, &parents) => Self::by_name(&oldest.fields),
            _ => mapping,
        }
    }

    fn by_name(fields: &[Field]) -> Vec<Self> {
        let map = |field: &Field| Self {
            id: Some(field.id),
            names: vec![field.name().into()],
            children: Self::by_name(&field.children),
        };
        fields.iter().map(map).collect()
    }
}
