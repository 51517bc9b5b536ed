//! How the table's fields are found in one file, and what they hold where it lacks them.

use std::sync::Arc;

use icesift_error::{Result, ensure};
use icesift_expr::{Field, Scalar};
use icesift_format::{Binding, Columns, File, Footer};
use icesift_table::{FILE_ID, MappedField, Partition, SPEC_ID_ID};

use crate::run::Run;
use crate::table::Origin;

pub(crate) struct FileBinding<'a> {
    run: &'a Run,
    path: &'a str,
    partition: &'a Partition,
    mapping: &'a [MappedField],
}

impl<'a> FileBinding<'a> {
    pub fn bind(
        run: &'a Run,
        footer: Arc<dyn Footer>,
        path: &'a str,
        partition: &'a Partition,
        fields: &[Field],
    ) -> Result<Arc<dyn File>> {
        let mapping = if footer.has_all_field_ids() { None } else { run.name_mapping()? };
        // The specification would have every column be null, which is never what the writer meant.
        ensure!(
            footer.has_any_field_id() || mapping.is_some() || matches!(run.scan.origin, Origin::Files(_)),
            Unsupported,
            "{path} has no field ids, and the table has no `schema.name-mapping.default` to supply them"
        );
        let binding = Self { run, path, partition, mapping: mapping.unwrap_or_default() };
        let columns = Columns::new(fields, footer.columns(), &binding);
        Ok(footer.bind(columns, run.tally.pages.clone()))
    }

    fn mapped_id(&self, path: &[&str]) -> Option<i32> {
        let mut found = (None, self.mapping);
        for name in path {
            let field = found.1.iter().find(|field| field.names.iter().any(|known| known == name))?;
            found = (field.id, &field.children);
        }
        found.0
    }
}

impl Binding for FileBinding<'_> {
    fn field_id(&self, path: &[&str], written: Option<i32>) -> Option<i32> {
        match &self.run.scan.origin {
            Origin::Files(files) => files.field_id(path),
            // A partition value comes before a column that is found only by its name.
            Origin::Iceberg(_) => {
                written.or_else(|| self.mapped_id(path).filter(|id| self.partition.identity_value(*id).is_none()))
            }
        }
    }

    fn fill(&self, field: &Field) -> Scalar {
        match &self.run.scan.origin {
            _ if field.id == FILE_ID => self.path.into(),
            Origin::Files(files) => files.fill(self.path, field),
            Origin::Iceberg(_) if field.id == SPEC_ID_ID => Scalar::Int(self.partition.spec_id().into()),
            Origin::Iceberg(_) => {
                let partition = self.partition;
                partition.member_value(field).or(partition.identity_value(field.id)).unwrap_or(&field.default).clone()
            }
        }
    }

    fn widened_by(&self, field: &Field) -> Option<Arc<str>> {
        match &self.run.scan.origin {
            Origin::Files(files) => files.widened_by(field),
            Origin::Iceberg(_) => None,
        }
    }
}
