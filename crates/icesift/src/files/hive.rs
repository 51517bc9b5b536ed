//! `key=value` folders as partitions.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField};
use icesift_error::{Result, error};
use icesift_expr::{Field, Scalar, parse_scalar, type_name};
use percent_encoding::percent_decode_str;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The keys in the paths' folders, and each path's values for them. A key that is no column yet is added to `fields`.
pub(super) fn partition(
    paths: &[String],
    fields: &mut Vec<Field>,
    first_id: i32,
) -> Result<(Vec<Field>, Vec<Arc<[Scalar]>>)> {
    let folders: Vec<_> = paths.iter().map(|path| named_folders(path)).collect();
    let (mut keys, mut values) = (Vec::<Field>::new(), vec![Vec::new(); paths.len()]);
    for (name, _) in folders.iter().flatten() {
        if keys.iter().any(|key| key.name() == name) {
            continue;
        }
        let found =
            folders.iter().map(|folders| folders.iter().rfind(|(key, _)| key == name).map(|(_, text)| text.as_str()));
        let texts: Vec<_> = found.clone().map(|text| text.filter(|text| *text != NULL)).collect();
        let key = match fields.iter().find(|field| field.name() == name) {
            // The files store this column, so folders can only tell what is in it if every file lies in one.
            Some(_) if found.clone().any(|text| text.is_none()) => continue,
            Some(stored) => stored.clone(),
            None => {
                let arrow = Arc::new(ArrowField::new(name, infer_type(&texts), true));
                fields.push(Field {
                    id: first_id + keys.len() as i32,
                    arrow,
                    children: Arc::default(),
                    default: Scalar::Null,
                });
                fields[fields.len() - 1].clone()
            }
        };
        for ((text, path), values) in texts.iter().zip(paths).zip(&mut values) {
            let value = text.map_or(Some(Scalar::Null), |text| parse_scalar(text, key.data_type()));
            let kind = || type_name(key.data_type());
            values.push(value.ok_or_else(|| {
                error!(InvalidArgument, "{path}: its folder gives `{name}` a value that is no {}", kind())
            })?);
        }
        keys.push(key);
    }
    Ok((keys, values.into_iter().map(Arc::from).collect()))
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
