//! Tasks as a stored plan holds them, for a process that has the same table and filter and so need read no manifest.
//!
//! Stored plans outlive releases. A field or a variant keeps its serialized name for good.

use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use icesift_error::{Result, ensure};
use icesift_expr::{Expr, Field, residual};
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::constant::Constant;
use super::evaluator::Evaluator;
use super::listed::evaluator_for;
use super::{Change, FileTask, Planner, RecordedFacts, Slice, Subset};
use crate::{DeleteFile, DeleteIndex, DeleteKind, FileFormat, Partition};

/// A task holds the facts that gave its residual, in place of the residual. Those mean the same to every release,
/// however it binds the filter.
#[derive(Serialize, Deserialize)]
pub struct StoredTasks {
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
    facts: Option<RecordedFacts>,
    /// A Roaring bitmap in its portable form, in Base64.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    positions: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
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
    #[serde(default)]
    added_by: Option<i64>,
    encrypted: bool,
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
            partition: $file.partition.values().iter().map(|value| Constant::of(value.value())).collect(),
            sequence_number: $file.sequence_number,
            added_by: $file.added_by,
            encrypted: $file.encrypted,
        }
    };
}

impl StoredTasks {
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
                    slice: task.subset().slice,
                    facts: task.facts.as_deref().cloned(),
                    positions: task.subset().positions.as_deref().map(encode_positions),
                    change: task.subset().change,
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
        let evaluator = evaluator_for(keys, filter, &[]);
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
            let &File { format, record_count, size, sequence_number, added_by, encrypted, .. } = file;
            let (path, kind, partition) = (file.path[..].into(), kind.unpack(), partition(file)?);
            Ok(DeleteFile { path, format, kind, partition, sequence_number, added_by, record_count, size, encrypted })
        };
        let index = DeleteIndex::new(self.deletes.iter().map(delete).collect::<Result<_>>()?)?;
        let mut residuals = HashSet::<Expr>::default();
        let mut shared = |residual: Expr| {
            residuals.get(&residual).cloned().unwrap_or_else(|| {
                residuals.insert(residual.clone());
                residual
            })
        };
        let task = |task: &Task| {
            let &Task { ref file, is_record_count_doubted, is_partition_doubted, first_row_id, slice, .. } = task;
            let &File { format, record_count, size, sequence_number, added_by, encrypted, .. } = file;
            let positions = task.positions.as_deref().map(decode_positions);
            let is_whole = slice.is_none_or(|it| it.is_valid()) && positions.as_ref().is_none_or(Option::is_some);
            ensure!(is_whole, Corrupt, "the plan has a damaged task");
            let (path, partition, evaluator) = (Arc::from(&*file.path), partition(file)?, evaluator(file.spec_id)?);
            let facts = (!is_partition_doubted).then(|| evaluator.partition_facts(|at| partition.values()[at].value()));
            let in_partition = shared(residual(&evaluator.filter, &facts.unwrap_or_default()));
            let in_file = task.facts.as_ref().map(|facts| shared(residual(&in_partition, facts)));
            let deletes = index.find(&path, &partition, sequence_number)?;
            let whole_file = FileTask {
                path,
                format,
                record_count,
                is_record_count_doubted,
                size,
                partition,
                is_partition_doubted,
                before_metrics: in_file.is_some().then(|| in_partition.clone()),
                residual: in_file.unwrap_or(in_partition),
                facts: task.facts.clone().map(Arc::new),
                sequence_number,
                added_by,
                first_row_id,
                encrypted,
                deletes,
                subset: None,
            };
            let positions = positions.flatten().map(Arc::new);
            Ok(whole_file.with_subset(Subset { slice, positions, run_of: None, change: task.change }))
        };
        // A later release may rule out more.
        self.tasks.iter().map(task).filter(|task| !task.as_ref().is_ok_and(|task| task.residual.is_false())).collect()
    }
}

fn encode_positions(positions: &RoaringTreemap) -> String {
    let mut bytes = Vec::new();
    positions.serialize_into(&mut bytes).expect("writing to memory can't fail");
    BASE64_STANDARD.encode(bytes)
}

fn decode_positions(text: &str) -> Option<RoaringTreemap> {
    let positions = RoaringTreemap::deserialize_from(&BASE64_STANDARD.decode(text).ok()?[..]).ok()?;
    i64::try_from(positions.max()?).is_ok().then_some(positions)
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
