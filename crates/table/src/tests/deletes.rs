//! Which deletes apply to which data files.

use std::sync::Arc;

use icesift_error::ErrorKind::Corrupt;
use roaring::RoaringTreemap;

use super::assert_fails;
use super::files::{File, NULLS, REFERENCED_FILE, file};
use super::fixture::Fixture;
use crate::{DELETE_FILE_PATH_ID, DeleteKind, Funnel, decode_deletion_vector};

const COLUMNS: &[(&str, &str)] = &[("id", "int"), ("p", "string"), ("v", "int")];

/// Each planned file, followed by its delete files.
fn deletes(table: &Fixture, filter: &str) -> Vec<String> {
    let tasks = table.plan(filter).tasks.into_iter();
    tasks.map(|task| task.deletes.files().fold(task.path.to_string(), |line, file| line + " " + &file.path)).collect()
}

#[test]
fn an_unpartitioned_equality_delete_is_global_but_only_for_older_files() {
    for (partitioning, delete) in [(&[][..], file("eq")), (&[(2, "void")], file("eq").part(()))] {
        let mut table =
            Fixture::new(COLUMNS, &[(2, "identity")]).with([file("A").part("a").at(1), file("B").part("b").at(2)]);
        let spec = table.add_spec(partitioning);
        table.add_manifest(spec, [delete.equality(&[1]).at(2)], []);
        assert_eq!(deletes(&table, "true"), ["A eq", "B"]);
        assert!(table.plan("true").tasks[1].deletes.is_empty());
    }
}

#[test]
fn a_partitioned_delete_needs_the_same_spec_and_values() {
    let mut table = Fixture::new(COLUMNS, &[(2, "identity")]).with([file("A").part("a"), file("B").part("b")]);
    let other = table.add_spec(&[(2, "truncate[1]")]);
    table.add_manifest(other, [file("C").part("a")], []);
    table.add_manifest(0, [file("eq").part("a").equality(&[1]).at(2), file("pos").part("a").positions()], []);
    assert_eq!(deletes(&table, "true"), ["A pos eq", "B", "C"]);
    assert_eq!(table.plan("p = 'b'").counters.delete_files, Funnel { kept: 0, total: 2 });
}

#[test]
fn float_partitions_match_by_their_bits() {
    let data = [("nan", f64::NAN), ("zero", 0.0), ("minus", -0.0)].map(|(path, value)| file(path).part(value));
    let table = Fixture::new(&[("f", "double")], &[(1, "identity")]).with(data);
    let table = table.with([file("d1").part(-f64::NAN).positions(), file("d2").part(-0.0).positions()]);
    assert_eq!(deletes(&table, "true"), ["nan d1", "zero", "minus d2"]);
}

#[test]
fn position_deletes_apply_from_their_own_commit_back() {
    let named = |path, target: &str| file(path).positions().with(REFERENCED_FILE, target);
    let bounded = |path, lower, upper| file(path).positions().bounds(DELETE_FILE_PATH_ID, lower, upper);
    let table = Fixture::new(COLUMNS, &[]).with([file("A").at(2), file("B").at(3)]).with([
        named("same", "A").at(2),
        named("older", "A").at(1),
        named("dangling", "gone").at(9),
        bounded("only-b", "B", "B").at(4),
        bounded("wide", "A", "B").at(2),
    ]);
    assert_eq!(deletes(&table, "true"), ["A same wide", "B only-b"]);
}

#[test]
fn a_vector_supersedes_position_files_and_is_told_apart_by_its_offset() {
    let table = Fixture::new(COLUMNS, &[]).with(["A", "B", "C"].map(file));
    let table = table.with([
        file("puffin").vector("A", 4).at(3),
        file("puffin").vector("B", 44).at(3),
        file("pos").positions().at(2),
    ]);
    assert_eq!(deletes(&table, "true"), ["A puffin", "B puffin", "C pos"]);
    let tasks = table.plan("true").tasks;
    assert_eq!(tasks[1].deletes.vector().unwrap().kind, DeleteKind::Vector { data_file: "B".into(), range: 44..84 });
}

#[test]
fn deletes_that_contradict_the_table_are_corrupt() {
    let with = |deletes: Vec<File>| {
        Fixture::new(COLUMNS, &[(2, "identity")]).with([file("A").part("a")]).with(deletes).try_plan("true")
    };
    let vector = |partition| file("puffin").part(partition).vector("A", 4);
    assert_fails(with(vec![vector("a"), vector("a")]), Corrupt, &["A has two deletion vectors"]);
    assert_fails(with(vec![vector("b")]), Corrupt, &["different partitions"]);
    assert_fails(with(vec![file("eq").part("a").equality(&[])]), Corrupt, &["m1.avro", "equality_ids"]);
    assert_fails(with(vec![vector("a"), file("B").part("a")]), Corrupt, &["m1.avro", "holds a data file"]);
    assert_fails(with(vec![file("B").part("a"), vector("a")]), Corrupt, &["m1.avro", "holds a delete file"]);
}

#[test]
fn only_the_metrics_of_keys_prune_an_equality_delete() {
    let delete = file("eq").equality(&[1]).at(2).ints(1, 1, 4).count(NULLS, 1, 0).ints(3, 0, 0).count(NULLS, 3, 0);
    let table = Fixture::new(COLUMNS, &[]).with([file("A")]).with([delete]);
    assert_eq!(deletes(&table, "v = 9"), ["A eq"]);
    assert_eq!(deletes(&table, "id = 9 OR v = 9"), ["A eq"]);
    assert_eq!(deletes(&table, "id = 9 AND v = 0"), ["A"]);
}

#[test]
fn equality_deletes_come_in_shared_groups() {
    let table = Fixture::new(COLUMNS, &[]).with([file("A").at(1), file("B").at(3)]).with([
        file("late").equality(&[3, 1]).at(5),
        file("early").equality(&[1, 3]).at(2),
        file("single").equality(&[1]).at(3),
    ]);
    assert_eq!(deletes(&table, "true"), ["A single early late", "B late"]);
    let tasks = table.plan("true").tasks;
    let ([_, of_a], [of_b]) = (tasks[0].deletes.equality_groups(), tasks[1].deletes.equality_groups()) else {
        panic!()
    };
    assert!(Arc::ptr_eq(of_a, of_b));
    assert_eq!((&of_a.key_ids[..], of_a.files.len()), (&[1, 3][..], 2));
}

fn blob(bitmap: &[u8]) -> Vec<u8> {
    let body = [b"\xd1\xd3\x39\x64", bitmap].concat();
    [&(body.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat()
}

#[test]
fn a_vector_decodes_only_if_it_is_whole() {
    let positions = RoaringTreemap::from_iter([0, 7, 70_000, 1 << 40]);
    let mut bitmap = Vec::new();
    positions.serialize_into(&mut bitmap).unwrap();
    let whole = blob(&bitmap);
    assert_eq!(decode_deletion_vector(&whole).unwrap(), positions);
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        assert_fails(decode_deletion_vector(&flipped), Corrupt, &["deletion vector"]);
        assert_fails(decode_deletion_vector(&whole[..at]), Corrupt, &["deletion vector"]);
    }
    assert_fails(decode_deletion_vector(&blob(&[0xff; 64])), Corrupt, &["bad bitmap"]);
}
