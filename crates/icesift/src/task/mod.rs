//! What planning hands out.

mod entries;

use std::fmt;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Schema};
use icesift_error::Result;
use icesift_expr::{Expr, Scalar, repeat};

use self::entries::Entries;

/// A data file that may hold a matching row.
#[derive(Clone)]
pub struct FileTask(pub(crate) icesift_table::FileTask);

/// What is left of the filter for one file's rows. It prints as a filter, and tasks with equal ones share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Residual(Expr);

impl FileTask {
    /// The path as the table records it, before any relocation.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The file's rows, before the filter and any deletes.
    pub fn record_count(&self) -> u64 {
        self.0.record_count
    }

    /// The file's size as the table records it.
    pub fn size_in_bytes(&self) -> u64 {
        self.0.size
    }

    /// The partition spec that the file was written under.
    pub fn spec_id(&self) -> i32 {
        self.0.partition.spec_id()
    }

    /// One row, with a column for each field of the spec.
    pub fn partition(&self) -> Result<RecordBatch> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (column, value) in self.0.partition.iter() {
            let data_type = column.data_type.clone().unwrap_or(match value {
                Scalar::Int(_) => DataType::Int64,
                Scalar::Float(_) => DataType::Float64,
                Scalar::Bytes(_) => DataType::Binary,
                _ => DataType::Null,
            });
            columns.push(repeat(value, &data_type, 1)?);
            fields.push(column.to_arrow(data_type));
        }
        let options = RecordBatchOptions::new().with_row_count(Some(1));
        Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options)?)
    }

    /// The recorded paths of the delete files and deletion vectors that apply.
    pub fn delete_files(&self) -> Vec<String> {
        self.0.deletes.files().map(|file| file.path.to_string()).collect()
    }

    /// What the file's rows must still satisfy: `true` if the manifests show that all do.
    pub fn residual(&self) -> Residual {
        Residual(self.0.residual.clone())
    }

    /// These tasks as JSON, for the Python package to hand to PyIceberg.
    #[doc(hidden)]
    pub fn entries(tasks: &[Self]) -> Result<String> {
        let mut entries = Entries::default();
        tasks.iter().try_for_each(|task| entries.add(&task.0))?;
        Ok(serde_json::to_string(&entries).expect("entries are plain data"))
    }
}

impl fmt::Debug for FileTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileTask")
            .field("path", &icesift_storage::without_secrets(&self.0.path))
            .field("residual", &self.0.residual)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Residual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
