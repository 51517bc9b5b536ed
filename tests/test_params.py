"""Python values as filter parameters."""

import tracemalloc
from datetime import date, time, timedelta, timezone
from decimal import Decimal
from itertools import count

import icesift
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from tables import KEY, MOMENT

ODD = 2**53 + 1  # in the first row; the second holds the double nearest to it


@pytest.fixture(scope="module")
def ids(every_type):
    table = icesift.open(every_type)
    return lambda where, value: table.scan(where, params={"v": value}).to_arrow()["id"].to_pylist()


@pytest.mark.parametrize(
    ("where", "value", "expected"),
    [
        ("flag = :v", True, [1]),
        ("big = :v", ODD, [1]),
        ("big = :v", np.int64(ODD), [1]),
        ("big = :v", pa.scalar(ODD), [1]),
        ("big < :v", 10**100, [1, 2]),
        ("big < :v", -(10**100), []),
        ("small > :v", 6.5, [1]),
        ("small * :v = 10.5 AND id = 1", Decimal("1.5"), [1]),
        ("single = :v", 0.1, [1]),
        ("ratio = :v", float("nan"), []),
        ("price = :v", Decimal("12.3"), [1]),
        ("price = :v", Decimal("-123456789012345678901234567890.01"), [2]),
        ("price >= :v", Decimal("12.3" + "0" * 80 + "1"), []),
        ("day = :v", MOMENT.date(), [1]),
        ("day = :v", "1969-12-31", [2]),
        ("day = :v", np.datetime64("1969-12-31"), [2]),
        ("day = :v", MOMENT, []),
        ("clock = :v", MOMENT.time(), [1]),
        ("local = :v", MOMENT, [1]),
        ("zoned = :v", MOMENT.replace(hour=14, tzinfo=timezone(timedelta(hours=2))), [1]),
        ("text = :v", "", [2]),
        ("text = :v", "' OR ''='", []),
        ("key = :v", KEY, [1]),
        ("blob = :v", b"\xde\xad", [1]),
        ("small = :v", None, []),
        ("small IS NOT DISTINCT FROM :v", None, [3]),
    ],
)
def test_a_value_meets_its_column(ids, where, value, expected):
    assert ids(where, value) == expected


@pytest.mark.parametrize(
    "collect",
    [list, tuple, set, iter, np.array, pa.array, pl.Series],
)
def test_any_collection_serves_in(ids, collect):
    assert ids("id IN :v", collect([1, 3])) == [1, 3]


@pytest.mark.parametrize(
    ("where", "values", "expected"),
    [
        ("id IN :v", [], []),
        ("id NOT IN :v", [], [1, 2, 3]),
        ("id NOT IN :v", [1, None], []),
        ("id IN :v", range(2, 50_000), [2, 3]),
        ("id IN :v", pa.chunked_array([[1], [], [3]]), [1, 3]),
        ("id IN :v", pa.array([1, 2, 3])[1:], [2, 3]),
        ("big IN :v", [ODD, 0.5], [1]),
        ("big IN :v", [ODD, 2**70], [1]),
        ("price IN :v", [Decimal("12.30"), Decimal("1e30"), Decimal("1e-30")], [1]),
        ("local IN :v", [date(1, 1, 1), MOMENT], [1, 2]),
        ("local IN :v", np.array([MOMENT], "datetime64[ns]"), [1]),
        ("key IN :v", [KEY, None], [1]),
        ("key IN :v", pa.array([KEY.bytes], pa.uuid()), [1]),
        ("text IN :v", np.array(["", "x"]), [2]),
        ("text IN :v", np.array(["", None]), [2]),
        ("text IN :v", pl.Series(["", "x"]), [2]),
    ],
)
def test_a_list_keeps_each_value_exactly(ids, where, values, expected):
    assert ids(where, values) == expected


@pytest.mark.parametrize(
    ("where", "value"),
    [
        ("id = :v", object()),
        ("id = :v", {"a": 1}),
        ("id = :v", [1, 2]),
        ("id IN :v", [[1], [2]]),
        ("blob IN :v", [b"a", 1]),
        ("text = :v", 5),
        ("clock = :v", time(tzinfo=timezone(timedelta(hours=2)))),
    ],
)
def test_an_unfit_value_is_refused(ids, where, value):
    with pytest.raises(icesift.Error, match=":v"):
        ids(where, value)


def assert_too_many(ids, values):
    with pytest.raises(icesift.Error, match=":v has more than 2000000 values") as raised:
        ids("id IN :v", values)
    assert raised.value.kind == "limit_exceeded"


def test_an_endless_iterator_is_refused_at_the_first_value_too_many(ids):
    numbers = count()
    assert_too_many(ids, numbers)
    assert next(numbers) == 2_000_001


class Stream:
    """It has no length, and can't be iterated."""

    def __init__(self, source):
        self.__arrow_c_stream__ = source.__arrow_c_stream__


def test_an_arrow_stream_is_a_list(ids):
    assert ids("id IN :v", Stream(pa.chunked_array([[1, None], [], [3]]))) == [1, 3]
    assert ids("id IN :v", Stream(pa.chunked_array([], pa.int64()))) == []
    assert ids("key IN :v", Stream(pa.chunked_array([pa.array([KEY.bytes], pa.uuid())]))) == [1]
    assert ids("text IN :v", Stream(pl.Series(["", "x"]))) == [2]


def test_an_arrow_stream_is_refused_at_the_first_array_too_many(ids):
    batch = pa.record_batch({"a": np.arange(500_000)})
    batches = iter([batch] * 10)
    assert_too_many(ids, Stream(pa.RecordBatchReader.from_batches(batch.schema, batches)))
    assert len(list(batches)) == 5
    assert_too_many(ids, Stream(pa.chunked_array([batch["a"]] * 10)))


@pytest.mark.parametrize(
    "values",
    [range(20_000_000), range(10**30), np.broadcast_to(1, 10**12), np.broadcast_to(None, 10**12)],
    ids=["range", "range beyond len", "numbers", "objects"],
)
def test_a_collection_that_is_too_long_is_refused_unread(ids, values):
    tracemalloc.start()
    try:
        assert_too_many(ids, values)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_stream_of_batches_is_refused_unread(ids):
    batch = pa.record_batch({"id": [1]})
    batches = iter([batch, batch])
    with pytest.raises(icesift.Error, match=":v: a stream of record batches"):
        ids("id IN :v", pa.RecordBatchReader.from_batches(batch.schema, batches))
    assert len(list(batches)) == 2
