"""Indexes in a cache folder."""

import os
import pickle
from datetime import date, datetime
from decimal import Decimal
from hashlib import md5
from uuid import uuid4

import icesift
import pyarrow as pa
import pytest

from .builder import columns, field, struct_of
from .checks import NAN, analysis, fails, rows

RUN = 8192
ROWS = 3 * RUN


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def create(create):
    """Its tables have a UUID, as those of real writers do."""

    def with_uuid(*arguments, **options):
        table = create(*arguments, **options)
        table.metadata["table-uuid"] = str(uuid4())
        return table

    return with_uuid


def opened(table, cache, **settings):
    table.save()
    return icesift.Session(cache_dir=cache, **settings).open(table.folder)


def trace(id):
    return md5(str(id).encode()).hexdigest()


def traces(table, ids):
    return table.data(id=[*ids], trace=[*map(trace, ids)], parquet={"row_group_size": 10_000})


@pytest.fixture
def table(create):
    """Three files of three runs each. No bound on `trace` rules anything out."""
    table = create(columns(id="long", trace="string"))
    table.commit(*(traces(table, range(n * ROWS, (n + 1) * ROWS)) for n in range(3)))
    return table


def reading(table, where):
    found = analysis(table, where)
    return found["files_opened"], found["rows_examined"]["kept"], found["rows_returned"]


def notes(table, where):
    return " ".join(table.scan(where).explain().to_dict()["notes"])


def segments(cache):
    return sorted(path for path in cache.glob("*/indexes/*/*"))


def test_a_lookup_reads_only_the_runs_that_may_match(table, cache):
    before = sorted(table.save().parent.parent.rglob("*"))
    summary = opened(table, cache).build_index("trace")
    assert summary == {"files": 3, "files_added": 3, "rows": 3 * ROWS, "bytes": summary["bytes"]}
    assert 2 < summary["bytes"] / summary["rows"] < 3
    assert sorted(table.folder.rglob("*")) == before

    indexed, edges = opened(table, cache), [0, RUN - 1, RUN, 9999, 10_000, ROWS - 1, ROWS, 3 * ROWS - 1]
    for id in edges:
        assert rows(indexed, f"trace = '{trace(id)}'", "id") == [id]
        assert reading(indexed, f"trace = '{trace(id)}'")[::2] == (1, 1)
        assert reading(indexed, f"trace = '{trace(id)}'")[1] <= RUN
    assert rows(indexed, f"trace IN {tuple(map(trace, edges))}", "id") == edges
    assert reading(indexed, f"trace = '{trace(-1)}'") == (0, 0, 0)
    assert rows(indexed, f"trace = '{trace(5)}' OR id = 70000", "id") == [5, 70_000]
    assert indexed.scan(f"trace != '{trace(5)}'").count() == 3 * ROWS - 1


def test_it_serves_top_n_aggregates_shards_and_pickles(table, cache):
    opened(table, cache).build_index("trace")
    indexed, where = opened(table, cache), f"trace IN {tuple(map(trace, [3, 30_000, 60_000]))}"
    assert rows(indexed, where, "id", order_by="id DESC", limit=2) == [60_000, 30_000]
    assert indexed.scan(where).aggregate(["sum(id) AS sum", "min(id) AS min"]).to_pylist() == [
        {"sum": 90_003, "min": 3}
    ]
    scan = indexed.scan(where, ["id"])
    restored = scan.restore_plan(scan.plan().to_bytes())
    for parts in [scan.shard(0, 2), scan.shard(1, 2)], [restored], [pickle.loads(pickle.dumps(scan))]:
        assert [id for part in parts for id in part.to_arrow()["id"].to_pylist()] == [3, 30_000, 60_000]
        assert sum(part.explain(True).to_dict()["analysis"]["rows_examined"]["kept"] for part in parts) <= 3 * RUN


def test_new_files_are_just_read_until_it_is_built_again(table, cache):
    opened(table, cache).build_index("trace")
    table.commit(traces(table, range(-100, 0)))
    where = f"trace = '{trace(-5)}'"
    assert rows(opened(table, cache), where, "id") == [-5]
    assert "covers 3 of the 4 files" in notes(opened(table, cache), where)
    told = []
    summary = opened(table, cache).build_index("trace", progress=lambda *files: told.append(files))
    assert (summary["files"], summary["files_added"], told) == (4, 1, [(0, 1), (1, 1)])
    assert "Indexes leave 100 rows in 1 file" in notes(opened(table, cache), where)


def test_deleted_rows_are_indexed_for_the_snapshots_that_have_them(create, cache):
    table = create(columns(id="long"))
    first = table.commit(file := table.data(id=[1, 5, 9]))
    table.commit(table.position_deletes((file, 1)), table.equality_deletes(id=[9]))
    indexed = opened(table, cache)
    indexed.build_index("id")
    assert (rows(indexed, "id IN (5, 9)"), rows(indexed, "id IN (5, 9)", snapshot_id=first)) == ([], [5, 9])


def test_an_interrupted_build_goes_on_where_it_stopped(table, cache):
    def stop_after_one(done, _):
        if done == 1:
            raise KeyboardInterrupt

    # So small a budget makes a segment of each file.
    scan = opened(table, cache).scan(options={"memory_budget": 1})
    with pytest.raises(KeyboardInterrupt):
        scan.build_index("trace", progress=stop_after_one)
    assert scan.build_index("trace")["files_added"] == 2


def test_a_scan_indexes_only_its_own_files(table, cache):
    assert opened(table, cache).scan("id < 5").build_index("trace")["rows"] == ROWS
    assert reading(opened(table, cache), f"trace = '{trace(-1)}'")[0] == 2


def test_a_file_of_several_spans(write, cache):
    count = (1 << 20) + 10
    path = write("large.parquet", k=[n * 7919 % count for n in range(count)])
    table = icesift.Session(cache_dir=cache).open_files(path)
    table.scan(options={"memory_budget": 1}).build_index("k")
    assert len(segments(cache)) == 2
    for position in (1 << 20) - 1, 1 << 20, count - 1:
        assert rows(table, f"k = {position * 7919 % count}", "_pos") == [position]
        assert reading(table, f"k = {position * 7919 % count}")[1] <= RUN


VALUES = {
    "int": ([1, None, 9], "1", "5"),
    "boolean": ([True, None, True], "true", "false"),
    "float": ([0.1, NAN, 9.0], "0.1", "5"),
    "double": ([-0.0, None, 9.0], "0", "5"),
    "decimal(20, 2)": ([Decimal("1.50"), None, Decimal(9)], "1.5", "5"),
    "date": ([date(2024, 1, 1), None, date(2024, 1, 9)], "'2024-01-01'", "'2024-01-05'"),
    "string": (["", None, "z"], "''", "'m'"),
    "binary": ([b"\0", None, b"z"], "X'00'", "X'11'"),
    "fixed[1]": ([b"a", None, b"z"], "X'61'", "X'62'"),
}


@pytest.mark.parametrize("type", VALUES)
def test_each_type_at_the_top_and_in_a_struct(create, cache, type):
    values, present, absent = VALUES[type]
    table = create([field(1, "v", type), field(2, "p", struct_of(field(3, "v", type)))])
    table.commit(table.data(v=values, p=[{"v": value} for value in values]))
    indexed = opened(table, cache)
    for name in "v", "p.v":
        indexed.build_index(name)
        for where in f"{name} = {present}", f"{name} = {absent} OR {name} IS NULL", f"{name} != {absent}":
            assert rows(indexed, where, "_pos") == rows(table, where, "_pos")
        assert 0 in rows(indexed, f"{name} = {present}", "_pos")
        assert reading(indexed, f"{name} = {absent}")[0] == 0


def test_a_column_of_nothing_but_nulls(create, cache):
    table = create(columns(id="long"))
    table.commit(table.data(id=[None, None]) | {"null_value_counts": None})
    opened(table, cache).build_index("id")
    assert reading(opened(table, cache), "id = 1") == (0, 0, 0)


def test_it_follows_a_rename_but_not_a_new_type_or_a_new_column_of_the_old_name(create, cache):
    table = create(columns(a="date"), version=3)
    table.commit(table.data(a=[date(2024, 1, 1), date(2024, 1, 9)]))
    opened(table, cache).build_index("a")
    table.evolve([field(1, "b", "date"), field(2, "a", "date", default="2024-01-05")])
    assert reading(opened(table, cache), "b = '2024-01-05'")[0] == 0
    assert rows(opened(table, cache), "a = '2024-01-05'", "_pos") == [0, 1]
    table.evolve([field(1, "b", "timestamp")])
    assert rows(opened(table, cache), "b = '2024-01-09 00:00:00'", "_pos") == [1]


def test_it_does_not_follow_a_plain_column_into_a_finer_unit(write, cache, tmp_path):
    def table():
        return icesift.Session(cache_dir=cache).open_files(tmp_path / "files")

    days = [datetime(2020, 1, day) for day in (1, 5, 9)]
    write("files/a.parquet", x=pa.array(days, pa.timestamp("ms")))
    table().build_index("x")
    write("files/b.parquet", x=pa.array(days, pa.timestamp("us")))
    assert table().scan("x = '2020-01-05'").count() == 2
    assert table().build_index("x")["files_added"] == 2


def test_two_copies_of_a_table_may_add_a_field_with_different_defaults(create, cache):
    table = create(columns(id="long"), version=3)
    table.commit(table.data(id=[1, 2]))
    for default in 7, 8:
        table.evolve([field(1, "id", "long"), field(2, "n", "long", default=default)])
        assert rows(opened(table, cache), f"n = {default}", "id") == [1, 2]
        assert opened(table, cache).build_index("n")["files_added"] == 1


@pytest.mark.parametrize("change", ["another commit", "another table", "no uuid"])
def test_a_path_that_is_written_again_is_not_covered(create, cache, change):
    table = create(columns(id="long"))
    if change == "no uuid":
        del table.metadata["table-uuid"]
    table.commit(old := table.data(id=[1, 2, 9], parquet={"compression": "none"}))
    opened(table, cache).build_index("id")
    new = table.data(id=[1, 5, 9], parquet={"compression": "none"})
    assert new["file_size_in_bytes"] == old["file_size_in_bytes"]
    os.replace(new["file_path"], old["file_path"])
    if change == "another commit":
        table.commit(new | {"file_path": old["file_path"]}, removed=[old])
    elif change == "another table":
        table.metadata["table-uuid"] = str(uuid4())
    assert rows(opened(table, cache), "id = 5") == [5]


def test_plain_files_are_known_by_their_times(write, cache, tmp_path):
    def table():
        return icesift.Session(cache_dir=cache).open_files(tmp_path / "files")

    write("files/a.parquet", k=[1, 2, 9])
    write("files/b.parquet", k=[1, 3, 9])
    assert table().build_index("k")["files_added"] == 2
    assert reading(table(), "k = 3")[1:] == (3, 1)
    write("files/a.parquet", k=[1, 3, 9])
    assert rows(table(), "k = 3") == [3, 3]
    assert table().build_index("k")["files_added"] == 1


DAMAGE = {
    "emptied": lambda sound: b"",
    "cut": lambda sound: sound[: len(sound) // 2],
    "zeroed buckets": lambda sound: sound[:300] + bytes(len(sound) - 300),
    "newer": lambda sound: sound[:8] + b"\2" + sound[9:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_ignored_and_replaced(table, cache, damage):
    opened(table, cache).build_index("trace")
    [segment] = segments(cache)
    sound = segment.read_bytes()
    segment.write_bytes(DAMAGE[damage](sound))
    ids = [*range(0, 3 * ROWS, 5000)]
    assert rows(opened(table, cache), f"trace IN {tuple(map(trace, ids))}", "id") == ids
    assert opened(table, cache).build_index("trace")["files_added"] == 3
    assert [path.read_bytes() for path in segments(cache)] == [sound]


def test_explain_suggests_an_index_only_where_one_would_help(table, cache):
    assert "an index of trace would spare" in notes(table.open(), f"trace IN ('{trace(1)}', '{trace(2)}') AND id > 5")
    for where in "trace > 'a'", "trace != 'a'", "upper(trace) = 'A'", "trace = 'zzz'", "trace IS NULL":
        assert "index" not in notes(table.open(), where)
    opened(table, cache).build_index("trace")
    assert "would spare" not in notes(opened(table, cache), f"trace = '{trace(1)}'")


def test_refusals(create, table, cache):
    with fails("invalid_argument", "cache_dir"):
        table.open().build_index("trace")
    for name, words in [("nope", "nope"), ("_pos", "metadata column"), (5, "column")]:
        with fails("invalid_argument", words):
            opened(table, cache).build_index(name)
    with fails("invalid_argument", "progress"):
        opened(table, cache).build_index("id", progress=True)
    with fails("invalid_argument", "struct"):
        opened(create([field(1, "p", struct_of(field(2, "v", "int")))]), cache).build_index("p")
    for budget in 1, 1 << 30:
        with fails("limit_exceeded", "cache_dir_size"):
            opened(table, cache, cache_dir_size=100_000).scan(options={"memory_budget": budget}).build_index("trace")


def test_an_empty_table(create, cache):
    summary = opened(create(columns(id="long")), cache).build_index("id")
    assert summary == {"files": 0, "files_added": 0, "rows": 0, "bytes": 0}
