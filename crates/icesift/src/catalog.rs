//! Finding tables by name.

use std::fmt;

use icesift_error::{Context, Result, bail};

use crate::open::{OpenOptions, assemble};
use crate::provenance::{Provenance, StorageAccess, TableName, VendedCredentials};
use crate::session::Session;
use crate::table::Table;

/// A REST, Glue or SQL catalog, which icesift only ever reads. Clones are cheap.
///
/// ```no_run
/// let catalog = icesift::Catalog::load(Some("prod"), [("uri", "https://catalog.example.com")])?;
/// for name in catalog.list_tables("db")? {
///     println!("{name}: {} rows", catalog.load_table(name.clone())?.scan().build()?.count()?);
/// }
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalog {
    client: icesift_catalog::Catalog,
    session: Option<Session>,
}

/// The name of a namespace or a table. From a string it is split at each dot; give its levels if one has a dot.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identifier(Vec<String>);

impl Catalog {
    /// Configures a catalog as PyIceberg does: from `.pyiceberg.yaml`, then `PYICEBERG_` variables, then
    /// `properties`. Without a name it is the default catalog.
    pub fn load(
        name: Option<&str>,
        properties: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let properties = properties.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Self { client: icesift_catalog::Catalog::load(name, properties)?, session: None })
    }

    /// The name that it is configured under.
    pub fn name(&self) -> &str {
        self.client.name()
    }

    /// The namespaces directly within `parent`. The empty name gives the top ones.
    pub fn list_namespaces(&self, parent: impl Into<Identifier>) -> Result<Vec<Identifier>> {
        Ok(self.client.list_namespaces(&parent.into().0)?.into_iter().map(Identifier).collect())
    }

    /// The full names of the tables directly within `namespace`.
    pub fn list_tables(&self, namespace: impl Into<Identifier>) -> Result<Vec<Identifier>> {
        Ok(self.client.list_tables(&namespace.into().0)?.into_iter().map(Identifier).collect())
    }

    /// The table as it now is.
    pub fn load_table(&self, name: impl Into<Identifier>) -> Result<Table> {
        self.load_table_with(name, &OpenOptions::new())
    }

    /// [`load_table`](Self::load_table), with storage options that override the catalog's.
    pub fn load_table_with(&self, name: impl Into<Identifier>, options: &OpenOptions) -> Result<Table> {
        let mut access = options.access.clone();
        if let Some(session) = self.session.as_ref().filter(|_| !access.has_session()) {
            access.join(session);
        }
        load_table(&self.client, &name.into().0, &access)
    }
}

impl Session {
    /// [`Catalog::load`], for tables in this session.
    pub fn load_catalog(
        &self,
        name: Option<&str>,
        properties: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Catalog> {
        Ok(Catalog { session: Some(self.clone()), ..Catalog::load(name, properties)? })
    }
}

pub(crate) fn load_table(
    catalog: &icesift_catalog::Catalog,
    identifier: &[String],
    access: &StorageAccess,
) -> Result<Table> {
    let _span = tracing::info_span!("open", catalog = catalog.name(), table = identifier.join(".")).entered();
    let loaded = catalog.load_table(identifier)?;
    let provenance = Provenance {
        name: TableName::InCatalog { catalog: catalog.name().into(), identifier: identifier.into() },
        access: access.clone(),
        vended: VendedCredentials {
            properties: loaded.properties,
            grants: loaded.grants,
            is_from_server: loaded.is_remote,
        },
    };
    let storage = provenance.storage(loaded.vendor)?;
    let open = || match (loaded.metadata_location, loaded.metadata) {
        (path, Some(metadata)) => assemble(provenance, &storage, path.unwrap_or_default(), metadata),
        (Some(path), None) => {
            let metadata =
                access.for_table(&storage.with_relocation(&access.relocations), loaded.is_remote).read(&path)?;
            assemble(provenance, &storage, path, metadata)
        }
        (None, None) => bail!(Corrupt, "the catalog gave no metadata for it"),
    };
    open().context(|| format!("table {}", identifier.join(".")))
}

impl Identifier {
    /// From the outermost namespace in.
    pub fn levels(&self) -> &[String] {
        &self.0
    }
}

impl From<&str> for Identifier {
    fn from(dotted: &str) -> Self {
        Self(dotted.split('.').filter(|_| !dotted.is_empty()).map(str::to_owned).collect())
    }
}

impl From<Vec<String>> for Identifier {
    fn from(levels: Vec<String>) -> Self {
        Self(levels)
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.join("."))
    }
}
