"""The same rows as Parquet and as Vortex give the same answers."""

import os
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading.checks import rows
from vortex_samples import Filters, mixed, write

ROWS = 300_000


@pytest.fixture(scope="module")
def data():
    return mixed(0, ROWS)


@pytest.fixture(scope="module")
def parquet(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("parquet") / "mixed.parquet"
    pq.write_table(data, path)
    return icesift.open_files(path)


@pytest.fixture(scope="module", params=["default", "compact"])
def vortex(data, tmp_path_factory, request):
    path = tmp_path_factory.mktemp("vortex") / "mixed.vortex"
    return icesift.open_files(write(path, data, compact=request.param == "compact"))


def exactly(table):
    """Floats become their text, which equates NaNs and tells the zeros apart."""
    flat = table.flatten().flatten()
    columns = [column.cast(pa.string()) if pa.types.is_floating(column.type) else column for column in flat.columns]
    return pa.table(columns, names=flat.column_names)


def assert_same(vortex, parquet, where, select):
    found, expected = (table.scan(where, select).to_arrow() for table in (vortex, parquet))
    found.validate(full=True)
    assert found.schema == expected.schema
    is_same = exactly(found).equals(exactly(expected))
    assert is_same, where
    return len(found)


def test_all_rows(vortex, parquet):
    assert assert_same(vortex, parquet, "true", ["*", "_pos"]) == ROWS


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_random_filters(vortex, parquet, data, seed):
    filters = Filters(data, seed)
    counts = [
        assert_same(vortex, parquet, filters.next(number % 3), ["_pos", filters.random.choice(data.column_names)])
        for number in range(36)
    ]
    assert sum(0 < count < ROWS for count in counts) > len(counts) / 2


@pytest.mark.parametrize("column", ["double", "float", "s.f"])
def test_nan_and_the_zeros_are_not_ordered_as_vortex_orders_them(vortex, parquet, column):
    for test in ("= 0", "= -0.0", "!= 0", "> 0", ">= 0", "< 0", "<= -0.0", "> 1", "IS NAN", "NOT BETWEEN -3 AND 3"):
        assert assert_same(vortex, parquet, f"{column} {test}", ["_pos"]) > 0


def test_every_type(tmp_path):
    values = {
        pa.int8(): -128,
        pa.uint16(): 65_535,
        pa.uint64(): 2**64 - 1,
        pa.float16(): 1.5,
        pa.decimal128(38, 3): Decimal("-" + "9" * 35 + ".999"),
        pa.decimal128(4, 1): Decimal("1.5"),
        pa.decimal256(50, 2): Decimal("-1.25"),
        pa.decimal256(60, 0): Decimal("9" * 60),
        pa.date32(): date(1969, 12, 31),
        pa.date64(): date(1969, 12, 30),
        pa.time32("ms"): time(1, 2, 3),
        pa.time64("ns"): time(23, 59, 59, 1),
        pa.timestamp("ms"): datetime(1900, 1, 1, 12),
        pa.timestamp("ns", "Europe/Paris"): datetime(2024, 2, 29),
        pa.binary(): b"\xff\x00",
        pa.large_string(): "é",
        pa.json_(): "[1]",
        pa.uuid(): UUID(int=7).bytes,
        pa.null(): None,
        pa.list_(pa.list_(pa.string())): [["a", None], None, []],
        pa.list_(pa.struct({"a": pa.int32()})): [{"a": 1}, None],
        pa.list_(pa.int32(), 2): [1, 2],
        pa.map_(pa.string(), pa.float64()): [("a", 1.0), ("b", None)],
    }
    data = pa.table({f"c{n}": pa.array([value, None, value], type) for n, (type, value) in enumerate(values.items())})
    pq.write_table(data, tmp_path / "types.parquet")
    found, expected = (
        icesift.open_files(write(tmp_path / "types.vortex", data)),
        icesift.open_files(tmp_path / "types.parquet"),
    )
    assert found.scan().schema == expected.scan().schema
    for where in ("true", "_pos > 0", *(f"{name} IS NOT NULL" for name in data.column_names)):
        assert found.scan(where).to_arrow().equals(expected.scan(where).to_arrow()), where


@pytest.mark.parametrize("threads", [1, 4])
def test_rows_keep_their_order_and_positions_across_parts(tmp_path, threads):
    count = 2_200_000
    numbers = pa.array(range(count))
    table = icesift.open_files(write(tmp_path / "long.vortex", pa.table({"n": numbers})))
    found = table.scan("n >= 5", ["n", "_pos"], options={"threads": threads}).to_arrow()
    assert found["n"].combine_chunks().equals(numbers[5:])
    assert found["_pos"].equals(found["n"])
    assert rows(table, "n > 1048573", "_pos", limit=4) == [1048574, 1048575, 1048576, 1048577]


def test_dates_in_milliseconds_are_compared_as_days(tmp_path):
    days = pa.array(range(-10_000, 10_000), pa.int32()).cast(pa.date32())
    table = icesift.open_files(write(tmp_path / "dates.vortex", pa.table({"day": days.cast(pa.date64())})))
    assert table.scan("day >= '1969-12-31' AND day < '1970-01-02'").to_arrow()["day"].chunk(0) == days[9_999:10_001]
