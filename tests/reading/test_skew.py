"""Gigabytes that sit in a few of a column's rows stream like any others."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from . import child
from .test_processes import MB, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look at /proc")

HEAVY_ROWS, HEAVY, LIGHT_ROWS = 2500, "x" * 900_000, 300_000
# The dictionary keeps the writer from ever holding all the values.
CODES = pa.DictionaryArray.from_arrays([0] * 5000 + [1] * HEAVY_ROWS + [0] * LIGHT_ROWS, ["a", HEAVY])


def lists():
    return pa.ListArray.from_arrays(range(len(CODES) + 1), CODES)


def delta_strings():
    return pa.chunked_array([pa.array([HEAVY] * 10)] * (HEAVY_ROWS // 10) + [pa.array(["a"] * LIGHT_ROWS)])


@pytest.mark.parametrize(
    ("column", "options"),
    [(lists, {}), (delta_strings, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"})],
)
def test_heavy_rows_need_little_memory(tmp_path, column, options):
    table, path = pa.table({"c": column()}), tmp_path / "f.parquet"
    pq.write_table(table, path, store_schema=False, write_statistics=False, **options)
    used = run(child.consume_slowly, path, {"threads": 2})
    assert used["rows"] == len(table)
    assert used["bytes"] > 2**31
    assert used["peak"] < 200 * MB
