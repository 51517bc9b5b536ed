"""Vortex files in Iceberg tables, and among plain files."""

import json
import subprocess
import sys

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading.builder import Table, columns, field, list_of, struct_of
from reading.checks import fails, rows
from vortex_samples import write

MAIN = "import sys, icesift._native; sys.exit(icesift._native.main(sys.argv))"


def as_vortex(table, file):
    """Rewrites one of the builder's Parquet files, under a name that doesn't give its format away."""
    path = table.local(file["file_path"])
    write(path, pq.read_table(path))
    return file | {"file_format": "VORTEX", "file_size_in_bytes": path.stat().st_size}


def name(id, *names, fields=()):
    return {"field-id": id, "names": names, "fields": fields}


def map_names(table, *mapping):
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)


@pytest.fixture
def table(tmp_path):
    table = Table(tmp_path / "table", columns(id="long", tag="string"), version=3)
    map_names(table, name(1, "id"), name(2, "tag"))
    return table


def test_formats_mix_in_one_table(table):
    table.commit(table.data(id=[1, 2], tag=["a", "b"]), as_vortex(table, table.data(id=[3, 4], tag=["b", None])))
    assert rows(table, "tag = 'b' OR tag IS NULL", "id _pos _row_id") == [(2, 1, 1), (3, 0, 2), (4, 1, 3)]


def test_deletes_of_every_kind_apply(table):
    first, second = (as_vortex(table, table.data(id=ids, tag=[*"abcd"])) for ids in ([0, 1, 2, 3], [4, 5, 6, 7]))
    table.commit(first, second)
    table.commit(table.position_deletes((first, 0)), *table.vectors((second, [1])), table.equality_deletes(tag=["c"]))
    assert rows(table, select="id") == [1, 3, 4, 7]
    assert rows(table, "12 / id > 3.5", "id") == [1, 3]


def test_delete_files_may_be_vortex_too(table):
    file = table.data(id=[0, 1, 2], tag=[*"abc"])
    table.commit(file)
    table.commit(as_vortex(table, table.position_deletes((file, 0))), as_vortex(table, table.equality_deletes(id=[2])))
    assert rows(table, select="id") == [1]


def test_columns_are_renamed_promoted_dropped_and_filled_in(tmp_path):
    point = struct_of(field(5, "x", "float"), field(6, "gone", "int"))
    table = Table(tmp_path / "table", columns(n="int", price="decimal(5,2)", p=point, l=list_of(7, "int")), version=3)
    values = {"n": [1, 2], "price": [1, 2], "p": [{"x": 0.5, "gone": 1}, None], "l": [[1], None]}
    table.commit(as_vortex(table, table.data(**values)))
    point = struct_of(field(8, "y", "int", default=9), field(5, "across", "double"))
    promoted = columns(number="long", price="decimal(20,2)", p=point, l=list_of(7, "long"))
    table.evolve([field(9, "added", "string", default="new"), *promoted])
    nested = name(3, "p", fields=[name(5, "x", "across")]), name(4, "l", fields=[name(7, "element")])
    map_names(table, name(1, "n", "number"), name(2, "price"), *nested)

    assert rows(table) == [("new", 1, 1, {"y": 9, "across": 0.5}, [1]), ("new", 2, 2, None, None)]
    for where in ("number < 2", "price = 1", "p.across = 0.5", "p.y = 9", "added = 'new' AND l IS NOT NULL"):
        assert rows(table, where, "number") == [1], where
    assert rows(table, "p.y IS NULL AND number < 10000000000", "number") == [2]


def test_a_partition_value_stands_in_for_its_column(table):
    table.partition_by("identity(tag)")
    table.commit(as_vortex(table, table.data("a", id=[1])), as_vortex(table, table.data("b", id=[2])))
    assert rows(table, "tag = 'b' OR id = 0") == [(2, "b")]


def test_a_table_without_a_name_mapping_is_refused(table):
    table.commit(as_vortex(table, table.data(id=[1])))
    table.metadata["properties"].clear()
    with fails("unsupported", "schema.name-mapping.default"):
        rows(table)


def test_a_column_of_the_wrong_type_is_refused(table):
    table.commit(as_vortex(table, table.data(fields=columns(id="string"), id=["1"])))
    with fails("corrupt", "column id", "string"):
        rows(table)


def test_a_folder_may_mix_formats(tmp_path):
    for key in "ab":
        (tmp_path / f"key={key}").mkdir()
    write(tmp_path / "key=a/0.vortex", pa.table({"x": [1, 2], "y": ["p", "q"]}))
    write(tmp_path / "key=a/empty.vortex", pa.table({"x": pa.array([], pa.int64())}))
    pq.write_table(pa.table({"x": pa.array([3], pa.int32())}), tmp_path / "key=b/0.parquet")
    assert rows(icesift.open_files(tmp_path), "x > 1") == [(2, "q", "a"), (3, None, "b")]


def test_the_command_reads_a_file(tmp_path):
    path = write(tmp_path / "a.vortex", pa.table({"x": [1, 2, 3]}))
    command = [sys.executable, "-c", MAIN, "scan", path, "--where", "x > 1", "--limit", "1", "--format", "csv"]
    assert subprocess.check_output(command, text=True).split() == ["x", "2"]
