//! How a table was opened, so that it can be opened again: as it now is, or as it was but in another process.

use std::sync::Arc;

use bytes::Bytes;
use icesift_error::{Result, bail, error};
use icesift_storage::{Access, Grant, Properties, Storage, Vendor};
use serde::{Deserialize, Serialize};

use crate::Table;
use crate::catalog::{self, Reloader};
use crate::files::{FileSet, Listed, SchemaSource, Survey};
use crate::open::Reach;
use crate::table::Origin;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub name: Name,
    pub reach: Reach,
    pub issued: Issued,
}

/// What leads to the table's latest state.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Name {
    Source(String),
    /// Only in the pickles of version 0.1.0.
    Files(Vec<String>),
    FilesWithSchema {
        sources: Vec<String>,
        schema: SchemaSource,
    },
    InCatalog {
        catalog: String,
        identifier: Vec<String>,
    },
    Unknown,
}

/// What came with the table from its catalog.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Issued {
    pub properties: Properties,
    pub grants: Vec<Grant>,
    pub is_from_server: bool,
}

/// A table as it travels. Pickles outlive releases, so a change of form takes a new variant.
#[derive(Serialize, Deserialize)]
enum Packed {
    /// The metadata file's bytes follow.
    Iceberg {
        recipe: Recipe,
        metadata_path: String,
    },
    /// Written by version 0.1.0, whose tables had the columns of their first file.
    Files {
        recipe: Recipe,
        paths: Vec<Listed>,
    },
    SurveyedFiles {
        recipe: Recipe,
        paths: Vec<Listed>,
        survey: Survey,
    },
}

impl Recipe {
    pub fn storage(&self, vendor: Option<Arc<dyn Vendor>>) -> Result<Storage> {
        let Issued { properties, grants, .. } = self.issued.clone();
        self.reach.storage(Access { inherited: properties, grants, vendor, ..Access::default() })
    }

    pub fn assemble(self, storage: &Storage, metadata_path: String, metadata: Bytes) -> Result<Table> {
        let storage = storage.with_relocation(&self.reach.relocations);
        let is_in_store = icesift_storage::is_url(&metadata_path) && storage.is_remote(&metadata_path);
        let is_from_afar = is_in_store || self.issued.is_from_server;
        let table = icesift_table::Table::new(self.reach.for_table(&storage, is_from_afar), metadata_path, metadata)?;
        // A catalog knows where its table is, but a folder may be a copy.
        let table = if matches!(self.name, Name::Source(_)) { table.beside_its_metadata() } else { table };
        Table::new(Origin::Iceberg(Arc::new(table)), self)
    }

    pub fn open_latest(&self) -> Result<Table> {
        match &self.name {
            Name::Source(source) => self.reach.open(source, &self.storage(None)?),
            Name::Files(sources) => self.reach.open_files(sources.clone(), SchemaSource::AllFiles, self.storage(None)?),
            Name::FilesWithSchema { sources, schema } => {
                self.reach.open_files(sources.clone(), schema.clone(), self.storage(None)?)
            }
            Name::InCatalog { catalog, identifier } => {
                let catalog = icesift_catalog::Catalog::load(Some(catalog), self.issued.properties.clone())?;
                catalog::load_table(&catalog, identifier, &self.reach)
            }
            Name::Unknown => bail!(InvalidArgument, "refresh the PyIceberg table instead, and open that again"),
        }
    }
}

impl Table {
    /// All that another process needs to have this very table, credentials included.
    #[doc(hidden)]
    pub fn pack(&self) -> Vec<u8> {
        let recipe = Recipe::clone(&self.recipe);
        let (packed, metadata) = match &self.origin {
            Origin::Iceberg(table) => {
                (Packed::Iceberg { recipe, metadata_path: table.metadata_path().into() }, table.metadata_file())
            }
            Origin::Files(set) => {
                let paths = set.files.iter().map(|(path, _)| (path.to_string(), set.listed_size(path))).collect();
                (Packed::SurveyedFiles { recipe, paths, survey: set.survey.clone() }, &[][..])
            }
        };
        // Compact JSON has no newline of its own.
        [&serde_json::to_vec(&packed).expect("its keys are strings")[..], b"\n", metadata].concat()
    }

    /// The inverse of [`pack`](Self::pack).
    #[doc(hidden)]
    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
        let packed = serde_json::from_slice(parts.next().unwrap_or_default());
        match packed.map_err(|_| error!(Unsupported, "the table was pickled by a newer icesift, or is damaged"))? {
            Packed::Iceberg { recipe, metadata_path } => {
                let storage = recipe.storage(Reloader::of(&recipe))?;
                recipe.assemble(&storage, metadata_path, Bytes::copy_from_slice(parts.next().unwrap_or_default()))
            }
            Packed::Files { recipe, paths } => {
                let storage = recipe.storage(None)?;
                let survey = Survey::of_version_0_1(&paths, &storage)?;
                Self::new(Origin::Files(Arc::new(FileSet::of_surveyed(paths, survey, storage)?)), recipe)
            }
            Packed::SurveyedFiles { recipe, paths, survey } => {
                let files = FileSet::of_surveyed(paths, survey, recipe.storage(None)?)?;
                Self::new(Origin::Files(Arc::new(files)), recipe)
            }
        }
    }
}
