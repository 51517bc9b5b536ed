//! How a table's fields are found in one plain file, and what they hold where it lacks them.

use std::sync::Arc;

use icesift_expr::{Field, Scalar};
use icesift_format::Binding;
use icesift_table::FILE_ID;

use super::set::FileSet;

pub(super) struct FileBinding<'a> {
    pub set: &'a FileSet,
    pub path: &'a str,
}

impl Binding for FileBinding<'_> {
    fn field_id(&self, path: &[&str], _: Option<i32>) -> Option<i32> {
        self.set.field_id(path)
    }

    fn fill(&self, field: &Field) -> Scalar {
        if field.id == FILE_ID { self.path.into() } else { self.set.fill(self.path, field) }
    }

    fn widened_by(&self, field: &Field) -> Option<Arc<str>> {
        self.set.widened_by(field)
    }
}
