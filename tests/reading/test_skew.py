"""Gigabytes that sit in a few of a column's rows stream like any others."""

import sys
from itertools import accumulate

import icesift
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


def lists_of(members, lengths):
    offsets = [0, *accumulate(lengths)]
    values = pa.StructArray.from_arrays([pa.nulls(offsets[-1], of) for of in members.values()], list(members))
    return pa.ListArray.from_arrays(offsets, values)


WIDE = pa.binary(6000)
WIDE_MEMBER = pa.list_(pa.struct({"a": pa.int8(), "b": WIDE}))


@pytest.mark.parametrize(
    ("data_type", "stored"),
    [
        (WIDE, None),
        (pa.struct({f"m{n}": pa.int64() for n in range(600)}), None),
        (WIDE, pa.nulls(20_000)),
        (pa.struct({"a": pa.struct({"b": WIDE})}), pa.nulls(20_000)),
        (WIDE_MEMBER, lists_of({"a": pa.int8()}, [1] * 20_000)),
        (WIDE_MEMBER, lists_of({"a": pa.int8(), "b": pa.null()}, [1] * 20_000)),
        (WIDE_MEMBER, lists_of({"a": pa.int8()}, [100] * 200 + [0] * 19_800)),
    ],
    ids=["binary", "struct", "null as binary", "null as struct", "member", "null as member", "skewed member"],
)
def test_the_nulls_that_stand_for_what_a_file_lacks_count_towards_the_budget(write, data_type, stored):
    path = write("f.parquet", id=range(20_000), **({} if stored is None else {"c": stored}))
    table = icesift.open_files(path, schema=pa.schema({"c": data_type}))
    batches = [
        (len(batch), batch.nbytes) for batch in table.scan(options={"memory_budget": 16 * MB}).to_arrow_batch_reader()
    ]
    counts, sizes = zip(*batches, strict=True)
    assert sum(counts) == 20_000
    assert sum(sizes) > 80 * MB
    assert max(sizes) < 16 * MB
