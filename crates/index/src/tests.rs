use std::sync::Arc;

use arrow::array::Int64Array;
use icesift_cache::{Folder, Key};
use icesift_expr::{Sieve, Value};
use tempfile::TempDir;

use super::*;

const COLUMN: Key = Key([7; 16]);

/// An index of files with these numbers of rows. `value` takes a file's number and a position.
fn index_of(files: &[u64], value: impl Fn(i64, i64) -> i64) -> (TempDir, Index, Vec<Span>) {
    let parent = tempfile::tempdir().unwrap();
    let folder = Arc::new(Folder::open(parent.path(), 1 << 30).unwrap());
    let spans: Vec<_> = (0_u64..).zip(files).flat_map(|(file, rows)| Span::all_of(Key::of(&[&file]), *rows)).collect();
    let segment = SegmentBuilder::new(spans.clone());
    for (number, span) in spans.iter().enumerate() {
        let positions: Vec<_> = span.rows.clone().map(|row| row as i64).collect();
        let values = Int64Array::from_iter_values(positions.iter().map(|row| value(number as i64, *row)));
        segment.add(number, &positions, &values);
    }
    let buckets: Vec<_> = segment.take_buckets().into_iter().map(|keys| keys.encode().unwrap()).collect();
    segment.write(&folder, COLUMN, &buckets).unwrap();
    (parent, Index::open(&folder, COLUMN), spans)
}

fn may_hold(index: &Index, span: &Span, row: u64, value: i64) -> bool {
    let run = span.runs().find(|run| run.contains(&row)).unwrap();
    index.sieve(span, &run).unwrap().may_hold(Value::Int(value.into()))
}

#[test]
fn each_value_is_found_in_its_run_and_hardly_ever_in_another() {
    const ROWS: u64 = 100_000;
    let (_parent, index, spans) = index_of(&[ROWS], |_, row| row);
    assert!((0..ROWS).all(|row| may_hold(&index, &spans[0], row, row as i64)));
    let elsewhere = |shift| (0..ROWS).filter(move |row| (row / RUN_ROWS) != shift).map(move |row| (row, shift));
    let probes = (0..6).flat_map(elsewhere);
    let false_positives = probes.filter(|(row, run)| may_hold(&index, &spans[0], run * RUN_ROWS, *row as i64)).count();
    // One in 65,536 makes 8 of these 550,000.
    assert!(false_positives < 25, "{false_positives}");
    assert!(index.bytes() < 3 * ROWS, "{}", index.bytes());
}

#[test]
fn small_files_take_under_three_bytes_for_each_value_too() {
    let (_parent, index, spans) = index_of(&[100; 1000], |file, row| 100 * file + row);
    assert!(index.bytes() < 3 * 100_000, "{}", index.bytes());
    let holders: Vec<_> = (0..1000).filter(|file| may_hold(&index, &spans[*file], 0, 12_345)).collect();
    assert_eq!(holders, [123]);
}

#[test]
fn a_value_that_is_repeated_counts_once_in_each_run() {
    let (_parent, index, spans) = index_of(&[10 * RUN_ROWS], |_, row| row % 1000);
    assert!(index.bytes() < 3 * 10 * 1000, "{}", index.bytes());
    assert!(spans[0].runs().all(|run| may_hold(&index, &spans[0], run.start, 999)));
}

#[test]
fn a_file_with_other_rows_is_not_covered() {
    let (_parent, index, spans) = index_of(&[10], |_, row| row);
    assert!(index.covers(&spans[0]) && !index.covers(&Span { rows: 0..11, ..spans[0].clone() }));
}
