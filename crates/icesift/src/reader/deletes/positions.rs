//! Position delete files and deletion vectors.

use std::sync::Arc;

use arrow::array::{AsArray, StructArray};
use arrow::datatypes::{DataType, Int64Type};
use foldhash::HashMap;
use icesift_cache::{Cached, Key};
use icesift_error::{Context, Result, bail, ensure};
use icesift_expr::{Expr, Field, Scalar};
use icesift_format::{Binding, Columns, Footer};
use icesift_table::{
    DELETE_FILE_PATH_ID, DELETE_POSITION_ID, DeleteFile, DeleteKind, FileTask, decode_deletion_vector,
};
use roaring::RoaringTreemap;

use super::file::{Collector, Loaded, WantedRows, load};
use crate::columns::{flat_field, reference};
use crate::run::Run;
use crate::scheduler::Resources;

/// By the recorded path of a data file: its deleted rows, after the sequence number that deleted them.
type ByPath = HashMap<Box<str>, Vec<(i64, RoaringTreemap)>>;

pub(super) struct DeletedPositions(ByPath);

struct PositionCollector<'a> {
    run: &'a Run,
    by_path: ByPath,
    /// For each file, the one that its rows are for, if that is known.
    only_paths: Vec<Option<&'a str>>,
}

struct DeletionVector(RoaringTreemap);

impl DeletedPositions {
    pub fn load(run: &Run, files: &[Arc<DeleteFile>], oldest: i64, resources: &dyn Resources) -> Result<Loaded<Self>> {
        let files = files.iter().filter(|file| file.sequence_number >= oldest);
        let only_paths = files.clone().map(|file| only_path(file)).collect();
        load(PositionCollector { run, by_path: ByPath::default(), only_paths }, files, run, resources)
    }

    pub fn add_those_of(&self, task: &FileTask, deleted: &mut RoaringTreemap) {
        let lists = self.0.get(&*task.path).into_iter().flatten();
        lists
            .filter(|(sequence_number, _)| *sequence_number >= task.sequence_number)
            .for_each(|(_, rows)| *deleted |= rows);
    }
}

impl Collector for PositionCollector<'_> {
    type Contents = DeletedPositions;

    /// The most that a bitmap takes for a position.
    const BYTES_PER_ROW: u64 = 2;

    fn key(&self) -> Key {
        Key::of(&[&self.only_paths])
    }

    fn bind(&self, file: &DeleteFile, footer: Arc<dyn Footer>) -> Result<WantedRows> {
        // Both are required, so a file that lacks one fails when it is packed.
        let fields = [
            flat_field(DELETE_POSITION_ID, "pos", DataType::Int64, false),
            flat_field(DELETE_FILE_PATH_ID, "file_path", DataType::Utf8, false),
        ];
        let wanted = &fields[..if only_path(file).is_some() { 1 } else { 2 }];
        let values = (0..wanted.len()).map(|index| reference(wanted, &[index])).collect();
        let columns = Expr::pack(wanted.iter().map(|field| field.arrow.clone()).collect(), values, None);
        let matched = Columns::new(wanted, footer.columns(), &ReservedColumns);
        Ok(WantedRows {
            file: footer.bind(matched, self.run.tally.pages.clone()),
            columns,
            filter: Expr::constant(true),
        })
    }

    fn add(&mut self, file: &DeleteFile, rows: &StructArray) -> Result<()> {
        let (only_path, sequence_number) = (only_path(file), file.sequence_number);
        let positions = rows.column(0).as_primitive::<Int64Type>().values();
        let paths = rows.columns().get(1).map(|paths| paths.as_string::<i32>());
        let path_at = |row| paths.map(|paths| paths.value(row)).or(only_path).unwrap_or_default();
        let mut start = 0;
        while start < positions.len() {
            let path = path_at(start);
            let end = paths
                .and_then(|paths| (start..positions.len()).find(|row| paths.value(*row) != path))
                .unwrap_or(positions.len());
            let lists = self.by_path.entry(path.into()).or_default();
            if lists.last().is_none_or(|(last, _)| *last != sequence_number) {
                lists.push((sequence_number, RoaringTreemap::new()));
            }
            let (_, deleted) = lists.last_mut().expect("just pushed");
            let run = &positions[start..end];
            if let Some(position) = run.iter().find(|position| **position < 0) {
                bail!(Corrupt, "it deletes the row at position {position}");
            }
            // Writers should sort them, and sorted positions go in much faster.
            let run = run.iter().map(|position| *position as u64);
            *deleted |= RoaringTreemap::from_sorted_iter(run.clone()).unwrap_or_else(|_| run.collect());
            start = end;
        }
        Ok(())
    }

    fn finish(self) -> DeletedPositions {
        DeletedPositions(self.by_path)
    }
}

impl Cached for DeletedPositions {
    fn bytes(&self) -> usize {
        let bitmaps = self.0.values().flatten().map(|(_, rows)| bitmap_bytes(rows));
        bitmaps.chain(self.0.keys().map(|path| path.len())).sum()
    }
}

impl Cached for DeletionVector {
    fn bytes(&self) -> usize {
        bitmap_bytes(&self.0)
    }
}

/// Its vectors may have twice the room that they use, and its tree has a few nodes.
fn bitmap_bytes(rows: &RoaringTreemap) -> usize {
    1024 + 2 * rows.serialized_size()
}

/// The data file that all of a delete file's rows are for, if that is known.
fn only_path(file: &DeleteFile) -> Option<&str> {
    if let DeleteKind::Positions { data_file } = &file.kind { data_file.as_deref() } else { None }
}

/// Finds the two columns by their reserved ids, or by their names where a writer left the ids out.
struct ReservedColumns;

impl Binding for ReservedColumns {
    fn field_id(&self, path: &[&str], written: Option<i32>) -> Option<i32> {
        written.or(match path {
            ["file_path"] => Some(DELETE_FILE_PATH_ID),
            ["pos"] => Some(DELETE_POSITION_ID),
            _ => None,
        })
    }

    fn fill(&self, _: &Field) -> Scalar {
        Scalar::Null
    }
}

pub(super) fn read_vector(run: &Run, file: &DeleteFile, resources: &dyn Resources) -> Result<RoaringTreemap> {
    let DeleteKind::Vector { range, .. } = &file.kind else {
        bail!(Internal, "{} is not a deletion vector", file.path)
    };
    ensure!(!file.encrypted, Unsupported, "{}: encrypted files are not supported", file.path);
    resources.leave_core();
    let cache = run.storage.caches().of_file(|| run.storage.key_of(file.id())).and(&range.end);
    let vector = cache.get_or_load(range.start, || {
        let bytes = run.storage.read_range(file.id(), range.clone()).context(|| "deletion vector".into())?;
        run.tally.delete_files_read.add(1);
        resources.take_core()?;
        let rows = decode_deletion_vector(&bytes).map(DeletionVector);
        rows.context(|| format!("deletion vector in {}", run.storage.describe(&file.path)))
    })?;
    resources.take_core()?;
    Ok(Arc::try_unwrap(vector).map_or_else(|cached| cached.0.clone(), |vector| vector.0))
}
