//! The two tables that PyIceberg's SQL catalog and Java's JDBC catalog keep.

mod postgres;
mod sqlite;

use std::collections::BTreeMap;
use std::sync::Arc;

use icesift_error::{Error, Result, bail, error};
use icesift_storage::Properties;

use self::postgres::Postgres;
use self::sqlite::Sqlite;
use crate::{Backend, LoadedTable};

// With `*`, one query serves both versions of the schema: the later adds `iceberg_type`.
const TABLES: &str = "SELECT * FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2";
const TABLE: &str = "SELECT * FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3";
const NAMESPACES: &str = "SELECT table_namespace AS namespace FROM iceberg_tables WHERE catalog_name = $1 \
                          UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1";
const CATALOGS: &str =
    "SELECT catalog_name FROM iceberg_tables UNION SELECT catalog_name FROM iceberg_namespace_properties ORDER BY 1";
const PROBE: &str = "SELECT catalog_name FROM iceberg_tables LIMIT 0";

/// The columns that hold text, by name.
type Row = BTreeMap<String, String>;

/// Each query has a connection of its own, so that none goes stale or crosses a fork.
trait Database: Send + Sync {
    fn query(&self, sql: &'static str, parameters: &[&str]) -> Result<Vec<Row>>;
    fn is_remote(&self) -> bool;
}

pub struct SqlCatalog {
    name: String,
    database: Box<dyn Database>,
    properties: Properties,
}

impl SqlCatalog {
    pub fn connect(name: &str, uri: &str, properties: &Properties) -> Result<Self> {
        let is_jdbc = uri.starts_with("jdbc:");
        let (scheme, address) = uri.trim_start_matches("jdbc:").split_once(':').unwrap_or_default();
        // SQLAlchemy names a driver after a plus sign.
        let database: Box<dyn Database> = match scheme.split('+').next() {
            Some("sqlite") => Box::new(Sqlite::new(address, is_jdbc)?),
            Some("postgresql" | "postgres") => Box::new(Postgres::new(address, is_jdbc, properties)?),
            _ => bail!(Unsupported, "the uri names neither SQLite nor PostgreSQL, the databases that icesift reads"),
        };
        database.query(PROBE, &[])?;
        Ok(Self { name: name.to_owned(), database, properties: properties.clone() })
    }

    fn column(&self, sql: &'static str, parameters: &[&str]) -> Result<Vec<String>> {
        Ok(self.database.query(sql, parameters)?.into_iter().flat_map(Row::into_values).collect())
    }

    /// The namespaces at or below `root`. One exists if a table, a property or another namespace is in it.
    fn namespaces_within(&self, root: &[String]) -> Result<Vec<Vec<String>>> {
        let all = self.column(NAMESPACES, &[&self.name])?;
        let within: Vec<_> = all.iter().map(|name| levels(name)).filter(|levels| levels.starts_with(root)).collect();
        if within.is_empty() && !root.is_empty() {
            return Err(self.not_found()?);
        }
        Ok(within)
    }

    /// Rows are filed under the catalog's name, so the likeliest mistake is to use another name than the writer did.
    fn not_found(&self) -> Result<Error> {
        let catalogs = self.column(CATALOGS, &[])?;
        Ok(if catalogs.is_empty() || catalogs.contains(&self.name) {
            error!(NotFound, "it does not exist")
        } else {
            error!(NotFound, "the database has no catalog of that name, only {}", catalogs.join(", "))
        })
    }
}

impl Backend for SqlCatalog {
    fn list_namespaces(&self, parent: &[String]) -> Result<Vec<Vec<String>>> {
        let parent = levels(&parent.join("."));
        let within = self.namespaces_within(&parent)?;
        Ok(within.iter().filter_map(|namespace| namespace.get(..=parent.len())).map(<[_]>::to_vec).collect())
    }

    fn list_tables(&self, namespace: &[String]) -> Result<Vec<Vec<String>>> {
        let stored = namespace.join(".");
        let namespace = levels(&stored);
        let rows = self.database.query(TABLES, &[&self.name, &stored])?;
        if rows.is_empty() {
            self.namespaces_within(&namespace)?;
        }
        let names = rows.into_iter().filter(is_table).filter_map(|mut row| row.remove("table_name"));
        Ok(names.map(|name| [&namespace[..], &[name]].concat()).collect())
    }

    fn load_table(self: Arc<Self>, namespace: &[String], name: &str) -> Result<LoadedTable> {
        let Some(mut row) = self.database.query(TABLE, &[&self.name, &namespace.join("."), name])?.pop() else {
            return Err(self.not_found()?);
        };
        if !is_table(&row) {
            bail!(NotFound, "it is a view, not a table");
        }
        let location = row.remove("metadata_location").ok_or_else(|| error!(Corrupt, "it has no metadata location"))?;
        Ok(LoadedTable {
            metadata_location: Some(location),
            metadata: None,
            properties: self.properties.clone(),
            grants: Vec::new(),
            vendor: None,
            is_remote: self.database.is_remote(),
        })
    }
}

fn is_table(row: &Row) -> bool {
    row.get("iceberg_type").is_none_or(|kind| kind == "TABLE")
}

fn levels(namespace: &str) -> Vec<String> {
    if namespace.is_empty() { Vec::new() } else { namespace.split('.').map(str::to_owned).collect() }
}
