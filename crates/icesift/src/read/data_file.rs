//! A task's file, open and ready for its parts to be read.

use std::sync::Arc;

use arrow::array::RecordBatch;
use icesift_error::{Context, Result, ensure};
use icesift_expr::{Expr, Scalar, residual};
use icesift_format::{File, Part};
use icesift_table::{FileTask, LAST_UPDATED_SEQUENCE_NUMBER_ID, ROW_ID_ID};
use roaring::RoaringTreemap;

use super::{FileBinding, check_not_encrypted, read_footer};
use crate::deletes::{CheckWanted, DeletedKeys, KeyColumns, TaskDeletes};
use crate::pipeline::{Claim, without_panic};
use crate::planning::Planned;
use crate::progress::Unfinished;
use crate::run::Run;

pub(crate) struct DataFile {
    pub run: Arc<Run>,
    pub task: FileTask,
    pub contents: Arc<dyn File>,
    pub filter: Expr,
    pub projection: Expr,
    /// A struct of the key columns, for each group of equality deletes.
    pub keys: Vec<Expr>,
    pub deleted_keys: Vec<Arc<DeletedKeys>>,
    pub deleted_positions: RoaringTreemap,
    /// The room for what came with the footer, and the file's part in the scan's progress.
    pub while_open: Option<(Claim<RecordBatch>, Unfinished)>,
}

impl DataFile {
    pub fn open(run: Arc<Run>, Planned { task, footer }: Planned) -> Result<Self> {
        check_not_encrypted(&task.path, task.encrypted)?;
        let footer = footer.map_or_else(|| read_footer(&run, &task.path, task.format, Some(task.size)), Ok)?;
        let (rows, recorded) = (footer.rows(), task.record_count);
        ensure!(
            rows == recorded,
            Corrupt,
            "{} has {rows} rows, but its manifest says {recorded}",
            run.storage.describe(&task.path)
        );
        run.tally.files_opened.add(1);

        let mut columns = KeyColumns::new(&run.scan);
        let keys =
            task.deletes.equality_groups().iter().map(|group| columns.pack(&group.key_ids)).collect::<Result<_>>()?;
        let contents = FileBinding::bind(&run, footer, &task.path, &task.partition, &columns.fields)?;
        let (filter, projection) = (with_lineage(&task.residual, &task), with_lineage(&run.projection.expr, &task));
        Ok(Self {
            run,
            task,
            contents,
            filter,
            projection,
            keys,
            deleted_keys: Vec::new(),
            deleted_positions: RoaringTreemap::new(),
            while_open: None,
        })
    }

    pub fn part(&self, index: usize) -> Box<dyn Part> {
        self.contents.clone().part(index)
    }

    /// The parts that their facts don't rule out.
    pub fn candidate_parts(&self) -> Result<Vec<usize>> {
        let (parts, tally) = (self.contents.parts(), &self.run.tally);
        tally.row_groups.add(parts.len());
        tally.rows_in_row_groups.add(self.task.record_count as usize);
        let find = || {
            let mut candidates = Vec::new();
            for (index, _) in parts.iter().enumerate().filter(|(_, rows)| !rows.is_empty() && self.task.includes(rows))
            {
                let facts = self.part(index).facts(&self.filter)?;
                candidates.extend((!residual(&self.filter, &*facts).is_false()).then_some(index));
            }
            Ok(candidates)
        };
        tally.indexes.time(|| self.naming_file(find))
    }

    /// Runs a step of reading, whose panics become errors too.
    pub fn naming_file<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        without_panic(step).context(|| format!("data file {}", self.run.storage.describe(&self.task.path)))
    }

    pub fn load_deletes(&mut self, deletes: &TaskDeletes, check_wanted: CheckWanted<'_>) -> Result<()> {
        self.run.tally.deletes.time(|| {
            self.deleted_positions = deletes.positions(&self.run, &self.task, check_wanted)?;
            self.deleted_keys = deletes.keys(&self.run, check_wanted)?;
            Ok(())
        })
    }
}

/// A row's id and last update are stored only if it was copied from another file. Otherwise it inherits them.
fn with_lineage(expr: &Expr, task: &FileTask) -> Expr {
    let Some(first_row_id) = task.first_row_id else { return expr.clone() };
    expr.replace(&mut |stored| {
        let inherited = match stored.as_column()?.id {
            ROW_ID_ID => Expr::row_index().plus(first_row_id),
            LAST_UPDATED_SEQUENCE_NUMBER_ID => {
                Expr::literal(Scalar::Int(task.sequence_number.into()), stored.data_type().clone())
            }
            _ => return None,
        };
        Some(Expr::coalesce(vec![stored.clone(), inherited]))
    })
}
