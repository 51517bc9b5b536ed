"""Files are read by field id, whatever has happened to the schema and the spec since they were written."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from .builder import columns, field, list_of, map_of, struct_of
from .checks import fails, residuals, rows

WITHOUT_IDS = {"with_ids": False}


def map_names(table, *mapping):
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)


def named(id, *names, fields=()):
    return {"field-id": id, "names": names, "fields": fields}


def test_an_int_keeps_its_bucket_and_bounds_as_a_long(create):
    table = create(columns(x="int"), "bucket[16](x)")
    table.commit(table.data(3, x=[34]))
    table.evolve(columns(x="long"))
    assert rows(table, "x = 34") == [34]
    assert residuals(table, "x > 34") == []


@pytest.mark.parametrize(
    ("old", "new", "stored", "read", "literal"),
    [
        ("int", "long", -7, -7, "-7"),
        ("float", "double", 0.1, 0.10000000149011612, "0.10000000149011612"),
        ("decimal(5, 2)", "decimal(30, 2)", Decimal("-1.25"), Decimal("-1.25"), "-1.25"),
        ("date", "timestamp", date(1969, 7, 20), datetime(1969, 7, 20), "'1969-07-20'"),
    ],
)
def test_a_promoted_column_is_read_and_pruned_as_its_new_type(create, old, new, stored, read, literal):
    table = create(columns(x=old), version=3)
    table.commit(table.data(x=[stored, None]))
    table.evolve(columns(x=new))
    assert rows(table, f"x = {literal}") == [read]
    assert residuals(table, f"x > {literal}") == []


def test_a_promoted_partition_value_fills_its_column(create):
    table = create(columns(id="int", p="int", f="float"), "identity(p)", "identity(f)")
    table.commit(table.data(-5, 0.5, id=[1]))
    table.evolve(columns(id="int", p="long", f="double"))
    assert rows(table, "p = -5 AND f = 0.5") == [(1, -5, 0.5)]


def test_void_says_nothing_about_its_source(create):
    table = create(columns(id="int", p="string"), "identity(p)", version=1)
    table.partition_by("void(p)")
    table.commit(table.data(None, id=[1], p=["a"]))
    assert rows(table) == rows(table, "p = 'a'") == [(1, "a")]
    assert rows(table, "p IS NULL") == []


def test_a_spec_outlives_its_source_column(create):
    table = create(columns(id="int", k="int", v="int"), "bucket[8](k)")
    table.commit(table.data(4, id=[1], k=[1], v=[10]))
    table.partition_by("bucket[4](v)")
    table.evolve([table.find("id"), table.find("v")])
    assert rows(table) == rows(table, "v = 10") == [(1, 10)]


def test_columns_that_swap_names_keep_their_values(create):
    table = create(columns(a="int", b="int"), "identity(a)")
    table.commit(table.data(1, a=[1, 1], b=[10, 20]))
    table.evolve([field(2, "a", "int"), field(1, "b", "int")])
    assert rows(table, "a = 10 AND b = 1") == [(10, 1)]


def test_a_column_that_is_dropped_and_added_again_starts_empty(create):
    table = create(columns(id="int", x="int"), "identity(x)")
    table.commit(table.data(5, id=[1], x=[5]))
    table.evolve([field(1, "id", "int"), field(3, "x", "int")])
    assert rows(table, "x IS NULL") == [(1, None)]
    assert rows(table, "x = 5") == []


def test_fields_evolve_inside_structs_lists_and_maps(create):
    def schema(point):
        nested = struct_of(field(10, "inner", point(20)))
        return [
            field(1, "s", nested),
            field(2, "l", list_of(11, point(30))),
            field(3, "m", map_of(12, "string", 13, point(40))),
        ]

    table = create(schema(lambda id: struct_of(field(id, "x", "int"), field(id + 1, "y", "string"))), version=3)
    old = {"x": 1, "y": "gone"}
    table.commit(table.data(s=[{"inner": old}, {"inner": None}], l=[[old, None], []], m=[[("k", old)], None]))
    table.evolve(
        schema(
            lambda id: struct_of(
                field(id + 2, "y", "string"), field(id + 3, "z", "int", default=7), field(id, "renamed", "long")
            )
        )
    )
    new = {"y": None, "z": 7, "renamed": 1}
    first, second = ({"inner": new}, [new, None], [("k", new)]), ({"inner": None}, [], None)
    assert rows(table) == [first, second]
    assert rows(table, "s.inner.z = 7") == rows(table, "s.inner.renamed = 1") == [first]
    assert rows(table, "s.inner.z IS NULL", "s.inner.z") == [{"inner": None}]


def test_elements_and_values_are_promoted(create):
    table = create([field(1, "l", list_of(3, "int")), field(2, "m", map_of(4, "int", 5, "float"))])
    table.commit(table.data(l=[[1, None]], m=[[(2, 0.5)]]))
    table.evolve([field(1, "l", list_of(3, "long")), field(2, "m", map_of(4, "long", 5, "double"))])
    assert rows(table) == [([1, None], [(2, 0.5)])]


def test_a_struct_keeps_its_nulls_when_all_its_fields_are_new(create):
    table = create([field(1, "s", struct_of(field(2, "old", "int")))])
    table.commit(table.data(s=[{"old": None}, None]))
    table.evolve([field(1, "s", struct_of(field(3, "new", "int")))])
    assert rows(table) == [{"new": None}, None]
    assert rows(table, "s IS NOT NULL") == [{"new": None}]


def test_a_name_mapping_supplies_the_ids(create):
    table = create(columns(a="int", b="int"))
    map_names(table, named(1, "a"), named(2, "b"))
    table.commit(table.data(b=[10], a=[1], parquet=WITHOUT_IDS))
    assert rows(table) == rows(table, "a = 1") == [(1, 10)]
    assert rows(table, "a = 10") == []


def test_a_name_mapping_follows_renames_into_nested_fields(create):
    table = create([field(1, "l", list_of(2, struct_of(field(3, "x", "int"))))])
    table.commit(table.data(l=[[{"x": 1}]], parquet=WITHOUT_IDS))
    table.evolve([field(1, "points", list_of(2, struct_of(field(3, "y", "int"))))])
    map_names(table, named(1, "points", "l", fields=[named(2, "element", fields=[named(3, "y", "x")])]))
    assert rows(table) == [[{"y": 1}]]


def test_a_file_without_ids_needs_a_name_mapping(create):
    table = create(columns(a="int"))
    table.commit(file := table.data(a=[1], parquet=WITHOUT_IDS))
    with fails("unsupported", file["file_path"], "schema.name-mapping.default"):
        rows(table)


def test_a_partition_value_fills_a_column_that_the_file_lacks(create):
    table = create([field(1, "id", "int"), field(2, "region", "string", default="West")], "identity(region)", version=3)
    table.commit(table.data("East", id=[1]), table.data(None, id=[2]))
    assert rows(table) == [(1, "East"), (2, None)]
    assert rows(table, "region = 'East' OR id = 9") == [(1, "East")]
    assert rows(table, "region IS NULL") == [(2, None)]


def test_a_partition_value_comes_before_a_column_that_is_found_by_name(create):
    table = create(columns(id="int", region="string"), "identity(region)")
    map_names(table, named(1, "id"), named(2, "region"))
    table.commit(table.data("East", id=[1], region=["stale"], parquet=WITHOUT_IDS))
    assert rows(table) == [(1, "East")]


def test_a_column_of_another_type_is_named(create):
    table = create(columns(id="int", x="string"))
    table.commit(file := table.data(id=[1], x=["a"]))
    table.evolve(columns(id="int", x="long"))
    assert rows(table, select="id") == [1]
    with fails("corrupt", file["file_path"], "column x", "string", "long"):
        rows(table)


def test_a_required_column_without_values_is_named(create):
    table = create([field(1, "id", "int"), field(2, "needed", "int", required=True)])
    table.commit(file := table.data(id=[1]))
    with fails("corrupt", file["file_path"], "needed"):
        rows(table)
