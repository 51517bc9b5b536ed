//! `key=value` folders as partitions.

use std::sync::Arc;

use arrow::datatypes::DataType;
use icesift_expr::{Field, Scalar, parse_scalar};
use icesift_storage::without_secrets;
use percent_encoding::percent_decode_str;

use crate::columns::flat_field;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The columns that folders are named by, and each path's values for them.
pub(super) struct Partitions {
    pub keys: Vec<Field>,
    pub values: Vec<Arc<[Scalar]>>,
}

impl Partitions {
    /// A column that is among the `stored` ones is no key: a folder's name may be a rounded or escaped form of it.
    pub fn of(paths: &[String], stored: &[Field], first_id: i32) -> Self {
        let folders: Vec<_> = paths.iter().map(|path| named_folders(&without_secrets(path))).collect();
        let (mut keys, mut values) = (Vec::<Field>::new(), vec![Vec::new(); paths.len()]);
        for (name, _) in folders.iter().flatten() {
            if keys.iter().chain(stored).any(|field| field.name() == name) {
                continue;
            }
            let texts: Vec<_> = folders.iter().map(|folders| value_of(name, folders)).collect();
            let data_type = infer_type(&texts);
            for (text, values) in texts.iter().zip(&mut values) {
                values.push(text.and_then(|text| parse_scalar(text, &data_type)).unwrap_or(Scalar::Null));
            }
            keys.push(flat_field(first_id + keys.len() as i32, name, data_type, true));
        }
        Self { keys, values: values.into_iter().map(Arc::from).collect() }
    }
}

/// The innermost folder decides.
fn value_of<'a>(key: &str, folders: &'a [(String, String)]) -> Option<&'a str> {
    folders.iter().rfind(|(name, _)| name == key).map(|(_, text)| text.as_str()).filter(|text| *text != NULL)
}

fn named_folders(path: &str) -> Vec<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut folders: Vec<_> = path.split(std::path::is_separator).collect();
    folders.pop();
    let pairs = folders.into_iter().filter_map(|folder| folder.split_once('=')).filter(|(key, _)| !key.is_empty());
    pairs.map(|(key, value)| (decode(key), decode(value))).collect()
}

/// `long` or `date` if all values are, and otherwise `string`.
fn infer_type(texts: &[Option<&str>]) -> DataType {
    let all =
        |test: fn(&str) -> bool| texts.iter().any(Option::is_some) && texts.iter().flatten().all(|text| test(text));
    if all(|text| text.parse::<i64>().is_ok()) {
        DataType::Int64
    } else if all(|text| text.len() == 10 && parse_scalar(text, &DataType::Date32).is_some()) {
        DataType::Date32
    } else {
        DataType::Utf8
    }
}
