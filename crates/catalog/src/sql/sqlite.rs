//! A catalog's rows in a SQLite file.

use std::path::{self, PathBuf};

use icesift_error::{Context, Result, ensure, error};
use percent_encoding::percent_decode_str;
use rusqlite::{Connection, OpenFlags, params_from_iter};

use super::{Database, Row};

pub struct Sqlite {
    file: PathBuf,
}

impl Sqlite {
    /// `address` follows `sqlite:` in a uri.
    pub fn new(address: &str, is_jdbc: bool) -> Result<Self> {
        // The query holds a driver's options, and a password if the file is encrypted.
        let address = address.split('?').next().unwrap_or_default();
        let name = if is_jdbc { address } else { address.strip_prefix("///").unwrap_or_default() };
        let name = match name.strip_prefix("file:") {
            Some(escaped) => percent_decode_str(escaped.trim_start_matches("//localhost")).decode_utf8_lossy(),
            None if is_jdbc => name.into(),
            None => percent_decode_str(name).decode_utf8_lossy(),
        };
        ensure!(
            !name.is_empty() && name != ":memory:",
            InvalidArgument,
            "the uri names no file: write sqlite:///relative.db or sqlite:////absolute.db"
        );
        let file = path::absolute(&*name)?;
        // SQLite's own error would not say what is wrong.
        file.metadata().context(|| format!("database {}", file.display()))?;
        Ok(Self { file })
    }

    fn rows(&self, sql: &str, parameters: &[&str]) -> rusqlite::Result<Vec<Row>> {
        let connection = Connection::open_with_flags(&self.file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut statement = connection.prepare(sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_lowercase).collect();
        let rows = statement.query_map(params_from_iter(parameters), |row| {
            Ok(names.iter().enumerate().filter_map(|(i, name)| Some((name.clone(), row.get(i).ok()?))).collect())
        })?;
        rows.collect()
    }
}

impl Database for Sqlite {
    fn query(&self, sql: &'static str, parameters: &[&str]) -> Result<Vec<Row>> {
        self.rows(sql, parameters).map_err(|cause| error!(Io, "database {}: {cause}", self.file.display()))
    }

    fn is_remote(&self) -> bool {
        false
    }
}
