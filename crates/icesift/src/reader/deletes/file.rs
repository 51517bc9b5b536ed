//! Reads one delete file.

use std::sync::Arc;

use arrow::array::{AsArray, StructArray};
use icesift_error::{Context, Result};
use icesift_expr::{Expr, Selection};
use icesift_format::{File, Footer};
use icesift_layout::optimize;
use icesift_storage::Opening;
use icesift_table::DeleteFile;

use crate::footers::check_not_encrypted;
use crate::reader::context::WINDOW_ROWS;
use crate::run::Run;
use crate::scheduler::without_panic;

/// Fails once the scan is dropped.
pub(crate) type CheckWanted<'a> = &'a dyn Fn() -> Result<()>;

/// Reads the struct `columns` from all of a delete file, a window at a time.
pub(super) fn for_each_window(
    run: &Run,
    file: &DeleteFile,
    opening: Opening,
    bind: impl FnOnce(Arc<dyn Footer>) -> Result<Arc<dyn File>>,
    columns: &Expr,
    mut visit: impl FnMut(&StructArray) -> Result<()>,
) -> Result<()> {
    check_not_encrypted(&file.path, file.encrypted)?;
    let contents = bind(run.finish_footer(&file.path, file.format, opening)?)?;
    run.tally.delete_files_read.add(1);
    let read = || {
        for index in 0..contents.parts().len() {
            let part = contents.clone().part(index);
            part.prefetch(&part.data_ranges(&[columns]), run.settings.memory_budget as u64 / 8)?;
            let layout = part.layout(&Expr::constant(true))?;
            let plan = optimize(&layout.project(columns.clone()))?;
            for start in (0..plan.rows()).step_by(WINDOW_ROWS) {
                let rows = Selection::all(start..plan.rows().min(start + WINDOW_ROWS));
                plan.windows(&rows, run.window_bytes()).try_for_each(|rows| visit(plan.read(&rows?)?.as_struct()))?;
            }
        }
        Ok(())
    };
    without_panic(read).context(|| format!("delete file {}", run.storage.describe(&file.path)))
}
