//! Tasks on their way to another process, which has the same table and filter and so need not read any manifest.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use icesift_error::{Result, ensure};
use icesift_expr::{Expr, Field, Scalar, Value, residual};
use serde::{Deserialize, Serialize};

use super::evaluator::Evaluator;
use super::listed::evaluator_for;
use super::{FileTask, Planner, Slice};
use crate::{DeleteFile, DeleteIndex, DeleteKind, FileFormat, Partition};

/// Residuals are left out, as the filter and the partitions give them again.
#[derive(Serialize, Deserialize)]
pub struct Shipment {
    tasks: Vec<Task>,
    /// Each once, however many tasks it applies to.
    deletes: Vec<(File, Kind)>,
}

#[derive(Serialize, Deserialize)]
struct Task {
    file: File,
    is_record_count_doubted: bool,
    is_partition_doubted: bool,
    first_row_id: Option<i64>,
    slice: Option<Slice>,
}

#[derive(Serialize, Deserialize)]
struct File {
    path: String,
    format: FileFormat,
    record_count: u64,
    size: u64,
    spec_id: i32,
    partition: Vec<Constant>,
    sequence_number: i64,
    encrypted: bool,
}

#[derive(Serialize, Deserialize)]
enum Constant {
    Null,
    Int(i128),
    /// JSON has no NaN.
    FloatBits(u64),
    Bytes(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
enum Kind {
    Positions(Option<String>),
    Vector(String, Range<u64>),
    Equality(Vec<i32>),
}

/// A task and a delete file name these fields alike.
macro_rules! file_of {
    ($file:expr) => {
        File {
            path: $file.path.to_string(),
            format: $file.format,
            record_count: $file.record_count,
            size: $file.size,
            spec_id: $file.partition.spec_id(),
            partition: $file.partition.values().iter().map(Constant::of).collect(),
            sequence_number: $file.sequence_number,
            encrypted: $file.encrypted,
        }
    };
}

impl Shipment {
    pub fn of(tasks: &[FileTask]) -> Self {
        let mut seen = HashSet::default();
        let deletes = tasks.iter().flat_map(|task| task.deletes.files()).filter(|file| seen.insert(Arc::as_ptr(file)));
        Self {
            deletes: deletes.map(|file| (file_of!(file), Kind::of(&file.kind))).collect(),
            tasks: tasks
                .iter()
                .map(|task| Task {
                    file: file_of!(task),
                    is_record_count_doubted: task.is_record_count_doubted,
                    is_partition_doubted: task.is_partition_doubted,
                    first_row_id: task.first_row_id,
                    slice: task.slice.as_deref().copied(),
                })
                .collect(),
        }
    }

    /// The tasks of an Iceberg table.
    pub fn unpack(&self, planner: &Planner) -> Result<Vec<FileTask>> {
        self.tasks_by(|spec_id| planner.evaluator(spec_id))
    }

    /// The tasks of plain files, which are partitioned by `keys`.
    pub fn unpack_listed(&self, keys: &[Field], filter: Expr) -> Result<Vec<FileTask>> {
        let evaluator = evaluator_for(keys, filter);
        self.tasks_by(|_| Ok(&evaluator))
    }

    fn tasks_by<'a>(&self, evaluator: impl Fn(i32) -> Result<&'a Evaluator>) -> Result<Vec<FileTask>> {
        let partition = |file: &File| {
            let partition_type = evaluator(file.spec_id)?.partition_type.clone();
            ensure!(
                partition_type.columns.len() == file.partition.len(),
                InvalidArgument,
                "the tasks are another table's"
            );
            Ok(Partition::new(partition_type, file.partition.iter().map(Constant::scalar).collect()))
        };
        let delete = |(file, kind): &(File, Kind)| {
            let &File { format, record_count, size, sequence_number, encrypted, .. } = file;
            let (path, kind, partition) = (file.path[..].into(), kind.unpack(), partition(file)?);
            Ok(DeleteFile { path, format, kind, partition, sequence_number, record_count, size, encrypted })
        };
        let index = DeleteIndex::new(self.deletes.iter().map(delete).collect::<Result<_>>()?)?;
        let task = |&Task { ref file, is_record_count_doubted, is_partition_doubted, first_row_id, slice }: &Task| {
            let &File { format, record_count, size, sequence_number, encrypted, .. } = file;
            let (path, partition, evaluator) = (Arc::from(&*file.path), partition(file)?, evaluator(file.spec_id)?);
            let facts = (!is_partition_doubted).then(|| evaluator.partition_facts(|at| partition.values()[at].value()));
            let residual = residual(&evaluator.filter, &facts.unwrap_or_default());
            let deletes = index.find(&path, &partition, sequence_number)?;
            Ok(FileTask {
                path,
                format,
                record_count,
                is_record_count_doubted,
                size,
                partition,
                is_partition_doubted,
                residual,
                before_metrics: None,
                sequence_number,
                first_row_id,
                encrypted,
                deletes,
                slice: slice.map(Box::new),
            })
        };
        self.tasks.iter().map(task).collect()
    }
}

impl Constant {
    fn of(scalar: &Scalar) -> Self {
        match scalar.value() {
            None => Self::Null,
            Some(Value::Int(int)) => Self::Int(int),
            Some(Value::Float(float)) => Self::FloatBits(float.to_bits()),
            Some(Value::Bytes(bytes)) => Self::Bytes(bytes.to_vec()),
        }
    }

    fn scalar(&self) -> Scalar {
        match self {
            Self::Null => Scalar::Null,
            Self::Int(int) => Scalar::Int(*int),
            Self::FloatBits(bits) => Scalar::Float(f64::from_bits(*bits)),
            Self::Bytes(bytes) => Scalar::Bytes(bytes[..].into()),
        }
    }
}

impl Kind {
    fn of(kind: &DeleteKind) -> Self {
        match kind {
            DeleteKind::Positions { data_file } => Self::Positions(data_file.as_deref().map(String::from)),
            DeleteKind::Vector { data_file, range } => Self::Vector(data_file.to_string(), range.clone()),
            DeleteKind::Equality { key_ids } => Self::Equality(key_ids.clone()),
        }
    }

    fn unpack(&self) -> DeleteKind {
        match self {
            Self::Positions(path) => DeleteKind::Positions { data_file: path.as_deref().map(Arc::from) },
            Self::Vector(path, range) => DeleteKind::Vector { data_file: path[..].into(), range: range.clone() },
            Self::Equality(key_ids) => DeleteKind::Equality { key_ids: key_ids.clone() },
        }
    }
}
