//! Parquet has no type for durations. Arrow's writers store one as a bare INT64, and only the Arrow schema that they
//! embed in the footer gives its unit. Nothing else is taken from that schema.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef, Fields, TimeUnit};
use arrow_ipc::Field as Hint;
use base64::prelude::{BASE64_STANDARD, Engine};
use flatbuffers::VerifierOptions;
use foldhash::HashMap;
use icesift_expr::MAX_SCHEMA_DEPTH;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::file::metadata::FileMetaData;

/// An Arrow message starts with this, except from old writers, and then has four bytes for its length.
const CONTINUATION_MARKER: [u8; 4] = [0xff; 4];

/// The fields, with the integers that are durations marked so. A schema that is damaged, or is another file's, changes
/// none but those that it has by the same name.
pub(crate) fn with_durations(fields: &Fields, file: &FileMetaData) -> Fields {
    let hinted = || {
        let pair = file.key_value_metadata()?.iter().find(|pair| pair.key == ARROW_SCHEMA_META_KEY)?;
        let bytes = BASE64_STANDARD.decode(pair.value.as_ref()?).ok()?;
        let message = bytes.strip_prefix(&CONTINUATION_MARKER).unwrap_or(&bytes).get(4..)?;
        // A map takes two levels, and the message has a few of its own.
        let options = VerifierOptions { max_depth: 2 * MAX_SCHEMA_DEPTH + 8, ..VerifierOptions::default() };
        let schema = arrow_ipc::root_as_message_with_opts(&options, message).ok()?.header_as_schema()?;
        Some(by_name(fields, schema.fields()?))
    };
    hinted().unwrap_or_else(|| fields.clone())
}

fn by_name<'a>(fields: &Fields, hints: impl IntoIterator<Item = Hint<'a>>) -> Fields {
    let hints: HashMap<_, _> = hints.into_iter().map(|hint| (hint.name(), hint)).collect();
    fields.iter().map(|field| hinted(field, hints.get(&Some(field.name().as_str())).copied())).collect()
}

fn hinted(field: &FieldRef, hint: Option<Hint<'_>>) -> FieldRef {
    match hint.and_then(|hint| hinted_type(field.data_type(), hint)) {
        Some(data_type) => retyped(field, data_type),
        None => field.clone(),
    }
}

/// The parts of lists and maps go by their place, since writers rename them.
fn hinted_type(data_type: &DataType, hint: Hint<'_>) -> Option<DataType> {
    Some(match data_type {
        DataType::Int64 => DataType::Duration(match hint.type_as_duration()?.unit() {
            arrow_ipc::TimeUnit::SECOND => TimeUnit::Second,
            arrow_ipc::TimeUnit::MILLISECOND => TimeUnit::Millisecond,
            arrow_ipc::TimeUnit::MICROSECOND => TimeUnit::Microsecond,
            arrow_ipc::TimeUnit::NANOSECOND => TimeUnit::Nanosecond,
            _ => return None,
        }),
        DataType::Struct(members) => DataType::Struct(by_name(members, hint.children()?)),
        DataType::List(element) => DataType::List(hinted(element, hint.children()?.iter().next())),
        DataType::Map(entries, sorted) if let DataType::Struct(pair) = entries.data_type() => {
            let mut hints = hint.children()?.iter().next()?.children()?.iter();
            let pair = pair.iter().map(|part| hinted(part, hints.next())).collect();
            DataType::Map(retyped(entries, DataType::Struct(pair)), *sorted)
        }
        _ => return None,
    })
}

fn retyped(field: &FieldRef, data_type: DataType) -> FieldRef {
    Arc::new((**field).clone().with_data_type(data_type))
}
