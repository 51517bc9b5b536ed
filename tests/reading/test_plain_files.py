"""Parquet files that no table lists: which of them are read, and what their folders say."""

from datetime import date, datetime

import icesift
import pyarrow as pa
import pytest

from .checks import fails, residuals, rows, scan

pytestmark = pytest.mark.filterwarnings("error::icesift.TableWarning")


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


def test_extensions_may_have_any_case_and_a_codec(write, tmp_path):
    names = ["0.PARQUET", "1.parquet.snappy", "2.Parq.GZ", "3.zstd.parquet", "4.pq.zstd", "5.parquet.lz4"]
    for number, name in enumerate(names):
        write(name, x=[number])
    assert rows(icesift.open_files(tmp_path)) == [*range(6)]


def test_skipped_files_are_named_and_counted_in_one_warning(write, tmp_path):
    write("a.parquet", x=[1])
    named = write("named.bin", x=[2])
    for name in ["_SUCCESS", ".a.parquet.crc", "b.parquet.tmp", "c.snappy", *(f"d{n}.csv" for n in range(50))]:
        (tmp_path / name).touch()
    with pytest.warns(icesift.TableWarning, match=r"skipped.*b\.parquet\.tmp.*c\.snappy.*and 47 more") as warned:
        table = icesift.open_files([tmp_path, named, tmp_path])
    assert len(warned) == 1
    assert rows(table) == [1, 2]
    assert "b.parquet.tmp" in str(table.scan().explain())


def test_a_folder_of_other_files_names_one(tmp_path):
    (tmp_path / "a.orc").touch()
    with fails("not_found", "a.orc"):
        icesift.open_files(tmp_path)


@pytest.mark.parametrize(
    "again",
    [
        "{root}/d/p=1/b.parquet",
        "d/p=1/b.parquet",
        "./d//p=1/../p=1/b.parquet",
        "d/p=2/../p=1",
        "d/*/b.*",
        "file://{root}/d/p=1/b.parquet",
        "file:{root}/d",
        "link.parquet",
        "linked",
    ],
)
def test_a_file_named_twice_is_read_once(write, tmp_path, monkeypatch, again):
    (tmp_path / "link.parquet").symlink_to(write("d/p=1/b.parquet", x=[1]))
    write("d/p=2/a.parquet", x=[2])
    (tmp_path / "linked").symlink_to("d/p=1")
    monkeypatch.chdir(tmp_path)
    sources = [tmp_path / "d", again.format(root=tmp_path)]
    assert rows(icesift.open_files(sources)) == rows(icesift.open_files(sources[::-1])) == [(1, 1), (2, 2)]


def test_links_back_up_add_no_files(write, tmp_path):
    write("d/a.parquet", x=[1])
    (tmp_path / "d/here").symlink_to(".")
    (tmp_path / "d/up").symlink_to("..")
    assert rows(icesift.open_files(tmp_path)) == [1]


def test_links_from_two_partitions_to_one_file_both_count(write, tmp_path):
    for folder in "p=1", "p=2":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.parquet").symlink_to(write(".blobs/f00", x=[7]))
    assert rows(icesift.open_files(tmp_path)) == [(7, 1), (7, 2)]


@pytest.mark.parametrize("texts", [["007", "07"], ["+1", "1"], ["-0", "0"], ["01", "1", "2"], ["%FE", "%FF"]])
def test_different_spellings_stay_distinct(write, tmp_path, texts):
    for text in texts:
        write(f"code={text}/month=01/f.parquet", x=[0])
    table = icesift.open_files(tmp_path)
    assert rows(table, select="code month") == [(text, 1) for text in texts]
    assert rows(table, f"code = '{texts[0]}'", "code") == texts[:1]


def test_folders_are_typed_partitions(write, tmp_path):
    write("n=-1/day=2024-01-01/s=a%2Fb/f.parquet", x=[1])
    write("n=+10/day=__HIVE_DEFAULT_PARTITION__/s=7/f.parquet", x=[2])
    write("n=9/f.parquet", x=[3])
    table = icesift.open_files(tmp_path)
    assert table.schema.types == [pa.int64(), pa.int64(), pa.date32(), pa.string()]
    assert rows(table) == [(2, 10, None, "7"), (1, -1, date(2024, 1, 1), "a/b"), (3, 9, None, None)]
    assert rows(table, "n > 9 OR day < '2025-01-01'", "x") == [2, 1]
    assert [task.partition["n"] for task in scan(table, "day IS NULL").plan_files()] == [10, 9]


def test_a_damaged_file_stops_only_the_scans_that_need_it(write, tmp_path):
    write("p=1/f.parquet", x=[1, 2])
    write("p=2/f.parquet", x=[3]).write_bytes(b"")
    with pytest.warns(icesift.TableWarning, match="can't be read.*p=2/f.parquet"):
        table = icesift.open_files(tmp_path)
    with fails("corrupt", "p=2/f.parquet"):
        rows(table)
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
    with pytest.warns(icesift.TableWarning, match="stored columns are not read.*p in .*p=2/f.parquet"):
        table = icesift.open_files(tmp_path)
    assert rows(table, "p = 2") == rows(table, "p >= x AND x = 2") == [(2, 2)]


def test_a_folder_fills_in_for_a_column_that_other_files_store(write, tmp_path):
    write("c=007/f.parquet", x=[1], c=["007"])
    write("c=008/f.parquet", x=[2])
    table = icesift.open_files(tmp_path)
    assert rows(table) == [(1, "007"), (2, "008")]
    assert rows(table, "c = '008'", "x") == [2]
    assert rows(table, "c IS NULL") == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"k=1/a": None, "z": pa.nulls(1)}, [1, None]),
        ({"k=__HIVE_DEFAULT_PARTITION__/a": pa.nulls(1), "k=b/a": None}, [None, "b"]),
        ({"a": pa.nulls(1), "k=1/a": None, "k=b/a": None}, [None, "1", "b"]),
        ({"k=1/a": pa.array([1], pa.int8()), "k=300/a": None}, [1, 300]),
    ],
)
def test_the_folders_that_fill_in_for_a_column_widen_it(write, tmp_path, files, expected):
    for name, stored in files.items():
        write(f"{name}.parquet", x=[0], **({} if stored is None else {"k": stored}))
    table, value = icesift.open_files(tmp_path), next(filter(None, reversed(expected)))
    assert rows(table, select="k") == expected
    assert rows(table, "k = :k", "k", params={"k": value}) == [value]


def test_a_file_outside_the_partitions_keeps_its_column(write, tmp_path):
    write("p=1/f.parquet", x=[1])
    write("rest.parquet", x=[2], p=[5])
    assert rows(icesift.open_files(tmp_path), "p > 0") == [(1, 1), (2, 5)]
    with fails("unsupported", "rest.parquet", "stores p"):
        rows(icesift.open_files(tmp_path, schema="first"))


def test_a_folder_that_does_not_fit_the_stored_column_is_named(write, tmp_path):
    write("p=1/f.parquet", x=[1], p=[1])
    write("p=many/f.parquet", x=[2])
    with fails("unsupported", "p=many", "long"):
        rows(icesift.open_files(tmp_path))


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
