"""What ordinary writers put in Parquet files."""

import io

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import columns, field, list_of, map_of, struct_of
from .checks import fails, rows

NESTED = {
    "list": (list_of(10, "int"), [3, 4]),
    "map": (map_of(10, "string", 11, "int"), [("k", 3)]),
    "struct": (struct_of(field(10, "x", "int", default=5), field(11, "y", "int", required=True)), {"x": 3, "y": 4}),
    "variant": ("variant", {"metadata": b"\1\0\0", "value": b"\x0c\x2a"}),
}
# For each place, the type of a column that has a given type there, and the row that has a given value there.
PLACES = {
    "column": (lambda type: type, lambda value: value),
    "member": (lambda type: struct_of(field(3, "m", type)), lambda value: {"m": value}),
    "element": (lambda type: list_of(3, type), lambda value: [value, None]),
    "map value": (lambda type: map_of(3, "int", 4, type), lambda value: [(7, value)]),
    "deep": (lambda type: list_of(3, struct_of(field(4, "m", type))), lambda value: [{"m": value}, None]),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", NESTED)
def test_the_null_type_reads_as_any_nested_type(create, kind, place):
    (type, value), (column_type, row) = NESTED[kind], PLACES[place]
    table = create(columns(id="int", c=column_type(type)), version=3)
    untyped = table.data(fields=columns(id="int", c=column_type("unknown")), id=[1, 2], c=[row(None), None])
    table.commit(untyped, table.data(id=[3], c=[row(value)]))
    assert rows(table) == [(1, row(None)), (2, None), (3, row(value))]
    assert rows(table, "c IS NULL", "id") == ([1, 2] if place == "column" else [2])
    assert rows(table, "c IS NOT NULL", "id") == ([3] if place == "column" else [1, 3])
    if place == "member":
        assert rows(table, "c.m IS NULL", "id c.m") == [(1, {"m": None}), (2, None)]


def test_no_default_replaces_a_struct_of_the_null_type(create):
    point = field(2, "c", struct_of(field(3, "x", "int", default=5), field(4, "y", "int")), default={})
    table = create([*columns(id="int"), point], version=3)
    table.commit(table.data(fields=columns(id="int", c="unknown"), id=[1], c=[None]), table.data(id=[2]))
    assert rows(table) == [(1, None), (2, {"x": 5, "y": None})]
    for where, ids in {"c.x = 5": [2], "c.x IS NULL": [1], "c.x != 5": [], "c.y IS NULL": [1, 2]}.items():
        assert rows(table, where, "id") == ids


def with_file_path(path, file_path, keep_pages=True):
    """Writes two row groups whose chunks all have this `file_path`."""
    pq.write_table(pa.table({"id": [1, 2], "l": [["a"], []]}), path, row_group_size=1)
    metadata, summary = pq.read_metadata(path), io.BytesIO()
    pages = path.read_bytes()[4 : -8 - metadata.serialized_size] if keep_pages else b""
    metadata.set_file_path(file_path)
    metadata.write_metadata_file(summary)
    path.write_bytes(b"PAR1" + pages + summary.getvalue()[4:])
    return icesift.open_files(path)


@pytest.mark.parametrize("file_path", ["", "a.parquet", "/before/it/was/moved.parquet"])
def test_a_chunk_may_name_its_own_file(tmp_path, file_path):
    assert rows(with_file_path(tmp_path / "a.parquet", file_path)) == [(1, ["a"]), (2, [])]


def test_a_summary_of_other_files_is_refused(tmp_path):
    with fails("unsupported", "part-0.parquet", "other files"):
        rows(with_file_path(tmp_path / "summary.parquet", "part-0.parquet", keep_pages=False))
