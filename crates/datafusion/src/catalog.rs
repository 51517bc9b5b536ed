//! A catalog's namespaces as DataFusion's schemas.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{CatalogProvider, SchemaProvider, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::TableType;
use icesift::{Catalog, ErrorKind, Identifier, OpenOptions};

use crate::blocking::{external, unblocked};
use crate::table::IcesiftTable;

/// A REST, Glue or SQL catalog, as a [`CatalogProvider`]. Each query loads its tables anew, and so sees the latest commit.
///
/// A nested namespace is a schema whose name has dots, as in `lake."sales.eu".orders`. Only the outermost ones are
/// listed. DataFusion's listings can't fail or wait, so they block, and one that fails is logged and comes back empty.
#[derive(Clone, Debug)]
pub struct IcesiftCatalog {
    catalog: Catalog,
    options: OpenOptions,
}

#[derive(Clone, Debug)]
struct Namespace {
    owner: IcesiftCatalog,
    levels: Vec<String>,
}

impl IcesiftCatalog {
    /// It makes no request.
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, options: OpenOptions::new() }
    }

    /// Loads its tables with these, such as a session or the settings of a store.
    pub fn with_options(self, options: OpenOptions) -> Self {
        Self { options, ..self }
    }
}

impl CatalogProvider for IcesiftCatalog {
    fn schema_names(&self) -> Vec<String> {
        last_levels(self.catalog.list_namespaces(Identifier::default()))
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        Some(Arc::new(Namespace { owner: self.clone(), levels: name.split('.').map(String::from).collect() }))
    }
}

impl Namespace {
    fn load(&self, name: &str) -> Result<Option<IcesiftTable>> {
        let (IcesiftCatalog { catalog, options }, levels) = (&self.owner, [&self.levels[..], &[name.into()]].concat());
        let is_absent = || match catalog.list_tables(self.levels.clone()) {
            Ok(tables) => tables.iter().all(|table| table.levels() != levels),
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        match catalog.load_table_with(levels.clone(), options) {
            Ok(table) => IcesiftTable::new(table).map(Some),
            // If the catalog has the table, then it is a file that is missing.
            Err(error) if error.kind() == ErrorKind::NotFound && is_absent() => Ok(None),
            Err(error) => Err(external(error)),
        }
    }
}

#[async_trait]
impl SchemaProvider for Namespace {
    fn table_names(&self) -> Vec<String> {
        last_levels(self.owner.catalog.list_tables(self.levels.clone()))
    }

    fn table_exist(&self, name: &str) -> bool {
        self.table_names().iter().any(|own| own == name)
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let (namespace, name) = (self.clone(), name.to_owned());
        Ok(unblocked(move || namespace.load(&name)).await??.map(|table| Arc::new(table) as _))
    }

    /// So that listing tables does not load each one.
    async fn table_type(&self, _: &str) -> Result<Option<TableType>> {
        Ok(Some(TableType::Base))
    }
}

fn last_levels(listing: icesift::Result<Vec<Identifier>>) -> Vec<String> {
    let names = listing.inspect_err(|error| log::warn!("{error}")).unwrap_or_default();
    names.iter().filter_map(|name| name.levels().last().cloned()).collect()
}
