//! What indexes do for a scan, and where one would help.

use std::sync::Arc;

use arrow::datatypes::DataType;
use foldhash::HashMap;
use icesift_expr::{Column, Expr};
use icesift_index::{RUN_ROWS, Span};
use icesift_table::FileTask;

use super::text::{counted, number};
use crate::indexes::{Indexes, looked_up_columns};
use crate::indexing::with_keys;
use crate::run::Run;

/// Sentences for a report's notes.
pub(super) fn index_notes(run: &Arc<Run>, indexes: &Indexes, filter: &Expr, tasks: &[FileTask]) -> Vec<String> {
    let mut looked_up = HashMap::default();
    tasks
        .iter()
        .for_each(|task| _ = looked_up.entry(&task.residual).or_insert_with(|| looked_up_columns(&task.residual)));
    // A file that can't be read is no reason to withhold the rest of the report.
    let files = if indexes.is_empty() { Vec::new() } else { with_keys(run, tasks.to_vec()).unwrap_or_default() };
    let mut notes = Vec::new();
    for column in looked_up_columns(filter) {
        let needs_it = |task: &FileTask| looked_up[&task.residual].iter().any(|it| it.id == column.id);
        let (count, name) = (tasks.iter().filter(|task| needs_it(task)).count() as u64, Expr::column(column.clone()));
        let covered = indexes.of_column(column.id).map_or(0, |index| {
            let is_covered = |key, rows| Span::all_of(key, rows).all(|span| index.covers(&span));
            files
                .iter()
                .filter(|(task, key)| needs_it(task) && key.is_some_and(|key| is_covered(key, task.record_count)))
                .count() as u64
        });
        let has_many_runs = count > 1 || tasks.iter().any(|task| needs_it(task) && task.record_count > RUN_ROWS);
        if covered > 0 {
            let advice = if covered < count { " Build it again to add the others." } else { "" };
            notes.push(format!(
                "The index of {name} covers {} of the {} to be searched.{advice}",
                number(covered),
                counted(count, "file")
            ));
        } else if has_many_runs && column.data_type != DataType::Boolean {
            notes.push(suggestion(&column, count));
        }
    }
    if !files.is_empty() {
        let rows_left = |(task, key): &(FileTask, Option<_>)| match *key {
            Some(key) => {
                indexes.candidate_rows(key, task.record_count, &task.residual).map(|run| run.end - run.start).sum()
            }
            None => task.record_count,
        };
        let left: Vec<u64> = files.iter().map(rows_left).filter(|rows| *rows > 0).collect();
        notes.push(format!(
            "Indexes leave {} in {}.",
            counted(left.iter().sum(), "row"),
            counted(left.len() as u64, "file")
        ));
    }
    notes
}

fn suggestion(column: &Column, files: u64) -> String {
    let (name, files) = (Expr::column(column.clone()), counted(files, "file"));
    format!(
        "If few rows match, an index of {name} would spare most of the search through {files}. Build one with \
         `build_index` or `icesift index`."
    )
}
