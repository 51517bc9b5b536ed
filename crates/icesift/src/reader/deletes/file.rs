//! Reads delete files, whichever kind of rows they hold.

use std::sync::Arc;

use arrow::array::{AsArray, StructArray};
use icesift_cache::{Cached, Key};
use icesift_error::{Context, Result};
use icesift_expr::{Expr, Selection};
use icesift_format::{File, Footer};
use icesift_layout::optimize;
use icesift_table::DeleteFile;

use super::ahead::opened_ahead;
use crate::footers::check_not_encrypted;
use crate::reader::context::WINDOW_ROWS;
use crate::run::Run;
use crate::scheduler::{Reservation, Resources, without_panic};

/// What the rows of delete files are gathered into.
pub(super) trait Collector {
    type Contents: Cached;

    /// About what one row takes once it is gathered.
    const BYTES_PER_ROW: u64;

    /// Stands for all that the contents depend on, apart from the files.
    fn key(&self) -> Key;

    /// Matches a file's columns, and says what is to be read of it.
    fn bind(&self, file: &DeleteFile, footer: Arc<dyn Footer>) -> Result<WantedRows>;

    fn add(&mut self, file: &DeleteFile, rows: &StructArray) -> Result<()>;

    fn finish(self) -> Self::Contents;
}

pub(super) struct WantedRows {
    pub file: Arc<dyn File>,
    /// A struct.
    pub columns: Expr,
    /// It can't fail.
    pub filter: Expr,
}

/// What some delete files hold, and the run's memory for that.
pub(crate) struct Loaded<Contents> {
    pub contents: Arc<Contents>,
    _memory: Reservation,
}

/// Gives `collector` the rows of these files, in order and a window at a time, unless the cache has the result.
pub(super) fn load<'a, C: Collector>(
    mut collector: C,
    files: impl Iterator<Item = &'a Arc<DeleteFile>> + Clone,
    run: &'a Run,
    resources: &dyn Resources,
) -> Result<Loaded<C::Contents>> {
    let rows = files.clone().map(|file| file.record_count).fold(0, u64::saturating_add);
    let _memory = resources.reserve_for_deletes(rows.saturating_mul(C::BYTES_PER_ROW) as usize)?;
    let cache = run.storage.caches().of_file(|| {
        let key = |file: &Arc<DeleteFile>| Some(Key::of(&[&run.storage.key_of(file.id())?, &file.sequence_number]));
        Some(Key::of(&[&collector.key(), &files.clone().map(key).collect::<Option<Vec<_>>>()?]))
    });
    // The job that is reading them for another scan, if one is, may need this core.
    resources.leave_core();
    let contents = cache.get_or_load(0, || {
        for (file, opening) in opened_ahead(run, files) {
            check_not_encrypted(&file.path, file.encrypted)?;
            let wanted = collector.bind(file, run.read_footer(&file.path, file.format, opening, resources)?)?;
            run.tally.delete_files_read.add(1);
            without_panic(|| for_each_window(&wanted, run, resources, |rows| collector.add(file, rows)))
                .context(|| format!("delete file {}", run.storage.describe(&file.path)))?;
        }
        Ok(collector.finish())
    })?;
    Ok(Loaded { contents, _memory })
}

fn for_each_window(
    WantedRows { file, columns, filter }: &WantedRows,
    run: &Run,
    resources: &dyn Resources,
    mut visit: impl FnMut(&StructArray) -> Result<()>,
) -> Result<()> {
    for index in 0..file.parts().len() {
        let part = file.clone().part(index);
        let (source, ranges) = (part.source(), part.data_ranges(&[columns]));
        if source.bytes_to_prefetch(&ranges) > 0 {
            resources.leave_core();
            part.set_source(source.prefetch(&ranges, run.memory_budget() as u64 / 8)?);
        }
        // Without facts, as a delete that is lost to a wrong statistic would bring a row back.
        let layout = part.layout(&Expr::constant(true))?;
        let (test, plan) = (optimize(&layout.filter(filter.clone()))?, optimize(&layout.project(columns.clone()))?);
        for start in (0..plan.rows()).step_by(WINDOW_ROWS) {
            resources.take_core()?;
            let rows = Selection::all(start..plan.rows().min(start + WINDOW_ROWS));
            for rows in plan.windows(&rows, run.window_bytes()) {
                visit(plan.read(&test.select(&rows?)?)?.as_struct())?;
            }
        }
    }
    Ok(())
}
