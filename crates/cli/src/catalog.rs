//! The flags that name a catalog, and the list of its tables.

use std::collections::BTreeSet;

use clap::Args;
use icesift::{Catalog, ErrorKind, Identifier};

use crate::Result;
use crate::values::{self, Pair};

/// A faulty server could nest namespaces without end.
const MAX_LEVELS: usize = 100;

#[derive(Args)]
pub struct CatalogArgs {
    /// Use this catalog, as .pyiceberg.yaml or PYICEBERG_ variables set it up
    #[arg(short, long, value_name = "NAME", help_heading = "Source")]
    catalog: Option<String>,
    /// A property of the catalog, such as uri=URL; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = Pair, help_heading = "Source")]
    catalog_property: Vec<(String, String)>,
}

impl CatalogArgs {
    pub fn is_given(&self) -> bool {
        self.catalog.is_some() || !self.catalog_property.is_empty()
    }

    pub fn load(self) -> Result<Catalog> {
        Ok(Catalog::load(self.catalog.as_deref(), self.catalog_property)?)
    }
}

/// Reads a name such as `db.events` or `db."v1.2"`.
pub fn identifier(name: &str) -> Identifier {
    values::names(name, '.').collect::<Vec<_>>().into()
}

/// The sorted names of all tables below `namespace`, or in the whole catalog, as [`identifier`] reads them.
pub fn table_names(catalog: &Catalog, namespace: Option<&str>) -> Result<Vec<String>> {
    let mut waiting = match namespace {
        Some(name) => vec![identifier(name)],
        None => catalog.list_namespaces(Identifier::default())?,
    };
    let mut tables = BTreeSet::new();
    while let Some(namespace) = waiting.pop() {
        let levels = namespace.levels();
        if levels.len() > MAX_LEVELS {
            return Err(format!("the catalog nests namespaces more than {MAX_LEVELS} deep").into());
        }
        tables.extend(catalog.list_tables(namespace.clone())?);
        // A server without nested namespaces may refuse the question, or answer with its top ones again.
        let children = match catalog.list_namespaces(namespace.clone()) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => continue,
            children => children?,
        };
        let is_inside = |other: &Identifier| other.levels().len() > levels.len() && other.levels().starts_with(levels);
        waiting.extend(children.into_iter().filter(is_inside));
    }
    Ok(tables.iter().map(|table| values::joined(table.levels(), '.')).collect())
}
