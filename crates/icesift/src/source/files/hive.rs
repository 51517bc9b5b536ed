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
        // Escapes that are not UTF-8 stay as they are written, so that they stay distinct.
        let decode = |text| percent_decode_str(text).decode_utf8().unwrap_or(text.into()).into_owned();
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
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, text)| text.as_str()).filter(|text| *text != NULL)
    }
}

/// The keys of all these paths, in the order in which they first appear.
pub(super) fn distinct_keys(paths: &[Folders]) -> impl Iterator<Item = &str> {
    let mut seen = HashSet::default();
    paths.iter().flat_map(Folders::keys).filter(move |key| seen.insert(*key))
}

/// As [`spelled_type`], but `string` where that type would make one value of two, as of `007` and `07`.
pub(super) fn infer_type<'a>(texts: impl IntoIterator<Item = &'a str>) -> DataType {
    let texts: BTreeSet<_> = texts.into_iter().collect();
    let data_type = spelled_type(&texts);
    let values: HashSet<_> = texts.iter().map(|text| parse_scalar(text, &data_type)).collect();
    if values.len() == texts.len() { data_type } else { DataType::Utf8 }
}

/// `long` or `date` if all of a key's values are, and otherwise `string`.
pub(super) fn spelled_type(texts: &BTreeSet<&str>) -> DataType {
    let all_are = |data_type: &DataType, is_spelled_so: fn(&str) -> bool| {
        !texts.is_empty() && texts.iter().all(|text| is_spelled_so(text) && parse_scalar(text, data_type).is_some())
    };
    if all_are(&DataType::Int64, |text| text.parse::<i64>().is_ok()) {
        DataType::Int64
    } else if all_are(&DataType::Date32, |text| text.len() == 10) {
        DataType::Date32
    } else {
        DataType::Utf8
    }
}
