"""Parquet files that no table lists."""

from datetime import date, datetime

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .checks import fails, residuals, rows, scan


@pytest.fixture
def write(tmp_path):
    def write(name, **values):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(values), path)
        return path

    return write


def test_files_globs_and_folders(write, tmp_path):
    a, b, _ = write("a.parquet", x=[1]), write("b.parquet", x=[2]), write("deep/er/000000_0", x=[3])
    assert rows(icesift.open_files([b, a])) == [2, 1]
    assert rows(icesift.open_files(tmp_path / "*.parquet")) == [1, 2]
    assert rows(icesift.open_files(tmp_path)) == rows(icesift.open_files(tmp_path / "**/*")) == [1, 2, 3]
    assert rows(icesift.open_files(tmp_path), "x > 1", "_file", limit=1) == [str(b)]


def test_a_name_that_exists_is_no_glob(write):
    write("a1.parquet", x=[1])
    assert rows(icesift.open_files(write("a[1].parquet", x=[2]))) == [2]


@pytest.mark.parametrize("pattern", ["", "*", "**/*", "**/*.parquet"])
def test_markers_and_unfinished_files_are_left_out(write, tmp_path, pattern):
    write("_out/done.parquet", x=[1])
    for name in ["_temporary/0/part.parquet", ".staging/part.parquet", ".done.parquet", "_metadata"]:
        write(f"_out/{name}", x=[2])
    assert rows(icesift.open_files(tmp_path / "_out" / pattern)) == [1]


def test_folders_are_typed_partitions(write, tmp_path):
    write("n=-1/day=2024-01-01/s=a%2Fb/f.parquet", x=[1])
    write("n=+10/day=__HIVE_DEFAULT_PARTITION__/s=7/f.parquet", x=[2])
    write("n=9/f.parquet", x=[3])
    table = icesift.open_files(tmp_path)
    assert table.schema.types == [pa.int64(), pa.int64(), pa.date32(), pa.string()]
    assert rows(table) == [(2, 10, None, "7"), (1, -1, date(2024, 1, 1), "a/b"), (3, 9, None, None)]
    assert rows(table, "n > 9 OR day < '2025-01-01'", "x") == [2, 1]
    assert [task.partition["n"] for task in scan(table, "day IS NULL").plan_files()] == [10, 9]


def test_a_folder_that_is_ruled_out_is_not_opened(write, tmp_path):
    write("p=1/f.parquet", x=[1, 2])
    write("p=2/f.parquet", x=[3]).write_bytes(b"")
    table = icesift.open_files(tmp_path)
    assert rows(table, "p = 1 AND x > 1") == [(2, 1)]
    assert residuals(table, "p = 1") == ["true"]


@pytest.mark.parametrize(
    ("folder", "stored", "where"),
    [
        ("c=New+York", "New York", "c = 'New York'"),
        ("c=2024-01-01", datetime(2024, 1, 1, 12), "c > '2024-01-01 06:00'"),
        ("c=null", pa.scalar(None, pa.int32()), "c IS NULL"),
    ],
)
def test_a_stored_column_is_not_judged_by_its_folder(write, tmp_path, folder, stored, where):
    write(f"{folder}/f.parquet", x=[1], c=[stored])
    assert rows(icesift.open_files(tmp_path), where, "x") == [1]


def test_a_key_comes_from_the_folder_in_every_file(write, tmp_path):
    write("p=1/f.parquet", x=[1])
    write("p=2/f.parquet", x=[2], p=[9])
    table = icesift.open_files(tmp_path)
    assert rows(table, "p = 2") == rows(table, "p >= x AND x = 2") == [(2, 2)]


def test_later_files_are_matched_to_the_first_by_name(write, tmp_path):
    write("1.parquet", a=[1], s=[{"u": 1, "v": 2}])
    write("2.parquet", s=[{"v": 3}], extra=["x"], a=pa.array([2], pa.int32()))
    write("3.parquet", a=[3])
    assert rows(icesift.open_files(tmp_path)) == [(1, {"u": 1, "v": 2}), (2, {"u": None, "v": 3}), (3, None)]


@pytest.mark.parametrize(
    ("first", "later", "where"),
    [
        ([1], ["a"], "true"),
        ([None], [5], "x IS NOT NULL"),
        ([[]], [[1, 2]], "true"),
        ([1], [1.5], "x = 1.5"),
        (pa.array([1], pa.int32()), [2**40], "x > 10000000000"),
        (pa.array([1], pa.timestamp("ms")), pa.array([1500], pa.timestamp("us")), "true"),
    ],
)
def test_a_later_file_whose_values_would_not_fit_is_named(write, tmp_path, first, later, where):
    write("a.parquet", x=first)
    write("b.parquet", x=later)
    with fails("unsupported", "b.parquet", "column x", "in the first file"):
        icesift.open_files(tmp_path).scan(where).count()


def test_a_later_file_may_have_narrower_types(write, tmp_path):
    write("a.parquet", n=[2**40], at=pa.array([1500], pa.timestamp("us")), s=["a"])
    write("b.parquet", n=pa.array([1], pa.int32()), at=pa.array([2], pa.timestamp("ms")), s=[None])
    found = icesift.open_files(tmp_path).scan().to_arrow()
    assert found["at"].cast(pa.int64()).to_pylist() == [1500, 2000]
    assert found.select(["n", "s"]).to_pydict() == {"n": [2**40, 1], "s": ["a", None]}


@pytest.mark.parametrize(("marker", "format"), [("metadata", "Iceberg"), ("_delta_log", "Delta Lake")])
def test_the_folder_of_a_table_is_refused(write, tmp_path, marker, format):
    write("data/f.parquet", x=[1])
    (tmp_path / marker).mkdir()
    with fails("invalid_argument", format):
        icesift.open_files(tmp_path)


@pytest.mark.parametrize("name", ["", "*.parquet", "missing.parquet"])
def test_no_files_is_an_error(tmp_path, name):
    with fails("not_found", str(tmp_path / name)):
        icesift.open_files(tmp_path / name)


def test_plain_files_have_no_history(write):
    with fails("invalid_argument", "snapshots"):
        icesift.open_files(write("f.parquet", x=[1])).scan(ref="main")
