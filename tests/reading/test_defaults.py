"""An `initial-default` fills a field in the files that lack it."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

from .builder import columns, field, list_of, map_of, struct_of
from .checks import fails, rows, scan

POINT = struct_of(field(10, "x", "int", default=5), field(11, "y", "string"))


@pytest.fixture
def with_default(create):
    """A table of ids 1 and 2, to which `c` was then added."""

    def make(type, default):
        table = create(columns(id="int"), version=3)
        table.commit(table.data(id=[1, 2]))
        table.evolve([*table.fields, field(2, "c", type, default=default)])
        return table

    return make


def test_a_default_never_replaces_a_stored_null(with_default):
    table = with_default("string", "US")
    table.commit(table.data(id=[3], c=[None]))
    assert rows(table, "c = 'US'", "id") == [1, 2]
    assert rows(table, "c IS NULL", "id") == [3]


@pytest.mark.parametrize(
    ("type", "default", "expected"),
    [
        ("boolean", False, False),
        ("long", -(2**63), -(2**63)),
        ("double", 1.5, 1.5),
        ("decimal(9, 2)", "14.20", Decimal("14.20")),
        ("date", "1969-12-31", date(1969, 12, 31)),
        ("time", "22:31:08.123456", time(22, 31, 8, 123456)),
        ("timestamptz", "2017-11-16T22:31:08+00:00", datetime(2017, 11, 16, 22, 31, 8, tzinfo=UTC)),
        ("string", "", ""),
        ("binary", "00ff", b"\0\xff"),
        ("fixed[2]", "00ff", b"\0\xff"),
        ("uuid", str(UUID(int=7)), UUID(int=7)),
        (POINT, {}, {"x": 5, "y": None}),
        (list_of(3, "int"), [], []),
        (list_of(3, "date"), ["1970-01-02", None], [date(1970, 1, 2), None]),
        (list_of(3, list_of(4, "string")), [["a", "b"], [], None], [["a", "b"], [], None]),
        (list_of(3, POINT), [{"11": "a"}, {"10": None}, None], [{"x": 5, "y": "a"}, {"x": None, "y": None}, None]),
        (map_of(3, "string", 4, "int"), {"keys": [], "values": []}, []),
        (map_of(3, "string", 4, "int"), {"keys": ["a", "b"], "values": [1, None]}, [("a", 1), ("b", None)]),
        (struct_of(field(3, "l", list_of(4, "int"), default=[1])), {}, {"l": [1]}),
    ],
)
def test_a_default_of_each_type_fills_its_column(with_default, type, default, expected):
    table = with_default(type, default)
    assert rows(table, select="c") == [expected, expected]
    assert rows(table, "c IS NOT NULL AND id = 2") == [(2, expected)]
    assert rows(table, "c IS NULL") == []


def test_a_null_struct_hides_its_fields_defaults(with_default):
    table = with_default(POINT, None)
    assert rows(table, "c.x IS NULL") == [(1, None), (2, None)]
    assert rows(table, "c.x = 5") == []


def test_a_list_default_fills_a_field_inside_a_list(create):
    table = create([field(1, "l", list_of(2, struct_of(field(3, "x", "int"))))], version=3)
    table.commit(table.data(l=[[{"x": 1}, None], [], [{"x": 2}]]))
    tags = field(4, "tags", list_of(5, "string"), default=["new"])
    table.evolve([field(1, "l", list_of(2, struct_of(field(3, "x", "int"), tags)))])
    assert rows(table) == [[{"x": 1, "tags": ["new"]}, None], [], [{"x": 2, "tags": ["new"]}]]


def test_a_long_default_is_repeated_within_the_memory_budget(create):
    table = create(columns(id="int"), version=3)
    table.commit(table.data(id=range(1000)))
    table.evolve([*table.fields, field(2, "c", list_of(3, "string"), default=["x" * 10_000])])
    batches = scan(table, options={"memory_budget": 1 << 20}).to_arrow().to_batches()
    assert max(batch.nbytes for batch in batches) < 1 << 20


@pytest.mark.parametrize(
    ("type", "default"),
    [
        (list_of(3, "int"), ["a"]),
        (list_of(3, "int"), 1),
        (map_of(3, "string", 4, "int"), {"keys": ["a"], "values": []}),
        (map_of(3, "string", 4, "int"), {"keys": [None], "values": [1]}),
    ],
)
def test_a_default_of_another_type_is_named(with_default, type, default):
    with fails("corrupt", "v1.metadata.json", "column c", "default"):
        with_default(type, default).open()
