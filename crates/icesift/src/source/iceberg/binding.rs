//! How a table's fields are found in one of its files, and what they hold where it lacks them.

use icesift_expr::{Field, Scalar};
use icesift_format::Binding;
use icesift_table::{FILE_ID, MappedField, Partition, SPEC_ID_ID};

pub(super) struct FileBinding<'a> {
    pub path: &'a str,
    pub partition: &'a Partition,
    pub mapping: &'a [MappedField],
}

impl FileBinding<'_> {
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
        // A partition value comes before a column that is found only by its name.
        written.or_else(|| self.mapped_id(path).filter(|id| self.partition.identity_value(*id).is_none()))
    }

    fn fill(&self, field: &Field) -> Scalar {
        let partition = self.partition;
        match field.id {
            FILE_ID => self.path.into(),
            SPEC_ID_ID => Scalar::Int(partition.spec_id().into()),
            id => partition.member_value(field).or(partition.identity_value(id)).unwrap_or(&field.default).clone(),
        }
    }
}
