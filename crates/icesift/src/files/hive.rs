//! `key=value` folders as partitions.

use std::collections::BTreeSet;

use arrow::datatypes::DataType;
use foldhash::HashSet;
use icesift_error::{Result, error};
use icesift_expr::{Field, Scalar, parse_scalar, type_name};
use icesift_storage::without_secrets;
use percent_encoding::percent_decode_str;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The keys and values of the folders in one path, from the outermost.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Folders(Vec<(String, String)>);

impl Folders {
    pub fn of(path: &str) -> Self {
        let path = without_secrets(path);
        let mut names = Vec::new();
        for name in path.split(std::path::is_separator) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        names.pop();
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs = names.into_iter().filter_map(|name| name.split_once('=')).filter(|(key, _)| !key.is_empty());
        Self(pairs.map(|(key, value)| (decode(key), decode(value))).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|own| own == key)
    }

    pub fn without(mut self, others: &Self) -> Self {
        self.0.retain(|folder| !others.0.contains(folder));
        self
    }

    /// Null if no folder is named by the column.
    pub fn value(&self, column: &Field) -> Result<Scalar> {
        let (key, data_type) = (column.name(), column.data_type());
        let Some(text) = self.text(key) else { return Ok(Scalar::Null) };
        parse_scalar(text, data_type).ok_or_else(|| {
            error!(Unsupported, "the folder {key}={text} can't be read as {}, its column's type", type_name(data_type))
        })
    }

    /// The innermost folder decides.
    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, text)| text.as_str()).filter(|text| *text != NULL)
    }
}

/// `long` or `date` if all of a key's values are, and otherwise `string`. So it is too where a type would make one
/// value of two, as of `007` and `07`.
pub(super) fn infer_type(key: &str, paths: &[Folders]) -> DataType {
    let texts: BTreeSet<_> = paths.iter().filter_map(|folders| folders.text(key)).collect();
    let all_are = |data_type: &DataType, is_spelled_so: fn(&str) -> bool| {
        let values = texts.iter().filter(|text| is_spelled_so(text)).filter_map(|text| parse_scalar(text, data_type));
        !texts.is_empty() && values.collect::<HashSet<_>>().len() == texts.len()
    };
    if all_are(&DataType::Int64, |text| text.parse::<i64>().is_ok()) {
        DataType::Int64
    } else if all_are(&DataType::Date32, |text| text.len() == 10) {
        DataType::Date32
    } else {
        DataType::Utf8
    }
}
