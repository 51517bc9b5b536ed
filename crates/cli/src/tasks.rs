//! File tasks as rows, so that `plan` has every output format that `scan` has.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, Int32Array, ListBuilder, MapBuilder, RecordBatch, StringArray, StringBuilder, UInt64Array,
};
use arrow::datatypes::SchemaRef;
use icesift::FileTask;

use crate::Result;
use crate::output::{Batches, Cells};

const PER_BATCH: usize = 1024;

pub fn to_batches(tasks: Vec<FileTask>) -> Result<(SchemaRef, impl Batches)> {
    let starts = (0..tasks.len()).step_by(PER_BATCH);
    Ok((to_batch(&[])?.schema(), starts.map(move |start| to_batch(&tasks[start..tasks.len().min(start + PER_BATCH)]))))
}

fn to_batch(tasks: &[FileTask]) -> Result<RecordBatch> {
    let residuals = tasks.iter().map(|task| task.residual().to_string());
    let columns: [(_, ArrayRef); _] = [
        ("path", Arc::new(StringArray::from_iter_values(tasks.iter().map(FileTask::path)))),
        ("record_count", Arc::new(UInt64Array::from_iter_values(tasks.iter().map(FileTask::record_count)))),
        ("size_in_bytes", Arc::new(UInt64Array::from_iter_values(tasks.iter().map(FileTask::size_in_bytes)))),
        ("spec_id", Arc::new(Int32Array::from_iter_values(tasks.iter().map(FileTask::spec_id)))),
        ("partition", partitions(tasks)?),
        ("delete_files", delete_files(tasks)),
        ("residual", Arc::new(StringArray::from_iter_values(residuals))),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}

/// A map from field to text, since one table's specs may have different fields.
fn partitions(tasks: &[FileTask]) -> Result<ArrayRef> {
    let mut maps = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
    let mut buffer = String::new();
    for task in tasks {
        let partition = task.partition()?;
        for cells in Cells::of_batch(&partition)? {
            maps.keys().append_value(cells.name());
            maps.values().append_option(cells.text(0, &mut buffer)?);
        }
        maps.append(true)?;
    }
    Ok(Arc::new(maps.finish()))
}

fn delete_files(tasks: &[FileTask]) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    for task in tasks {
        lists.append_value(task.delete_files().into_iter().map(Some));
    }
    Arc::new(lists.finish())
}
