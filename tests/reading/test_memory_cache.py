"""What a session keeps in memory, and that it changes no answer."""

import os
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import bound, columns, field
from .checks import analysis, fails, rows, warns

MIB = 1 << 20


@pytest.fixture
def session():
    return icesift.Session(cache_size=64 * MIB)


def opened(session, table):
    table.save()
    return session.open(table.folder)


@pytest.fixture
def table(create):
    """Ids 0 to 2,999 in three manifests. A position, an equality and a vector delete 0, 1000 and 2000."""
    table = create(columns(id="long", s="string"), version=3)
    layout = {"row_group_size": 400, "max_rows_per_page": 100}
    files = [
        table.data(id=[*range(n, n + 1000)], s=[f"s{id % 7}" for id in range(n, n + 1000)], parquet=layout)
        for n in (0, 1000, 2000)
    ]
    for file in files:
        table.commit(file)
    deletes = table.position_deletes((files[0], 0)), table.equality_deletes(id=[1000]), *table.vectors((files[2], [0]))
    table.commit(*deletes)
    return table


def test_there_is_no_cache_unless_a_session_asks(table):
    session = icesift.Session()
    assert rows(opened(session, table), "id < 3", "id") == [1, 2]
    assert session.cache_stats() == {"hits": 0, "misses": 0, "bytes": 0}


def test_another_question_of_the_same_columns_reads_nothing(session, table):
    assert len(rows(opened(session, table), "id % 2 = 0 AND s != 'x'")) == 1497
    misses = session.cache_stats()["misses"]
    assert analysis(opened(session, table), "id % 3 = 0 AND s = 's1'")["bytes_read"] == 0
    assert session.cache_stats()["misses"] == misses
    assert rows(opened(session, table), "id IN (0, 1, 1000, 1001, 2000, 2001)", "id") == [1, 1001, 2001]


def test_a_report_is_the_same_from_the_cache(session, table):
    def report(table):
        told = table.scan("id > 1500 AND s = 's3'").explain(analyze=True).to_dict()
        return told["funnel"], told["terms"], told["analysis"]["pages"], told["analysis"]["rows_examined"]

    assert report(opened(session, table)) == report(opened(session, table)) == report(table.open())


@pytest.mark.parametrize("size", [1, 3000, 30_000, 64 * MIB])
def test_scans_at_once_agree_and_stay_within_the_limit(table, size):
    session, filters = icesift.Session(cache_size=size), [f"id % 5 = {n} AND s > 's{n}'" for n in range(5)]
    shared = opened(session, table)
    with ThreadPoolExecutor(10) as pool:
        found = [*pool.map(lambda where: rows(shared, where), filters * 4)]
    assert found == [rows(table, where) for where in filters] * 4
    assert session.cache_stats()["bytes"] <= size


def test_scans_at_once_load_each_thing_once(table):
    def misses(scans):
        session = icesift.Session(threads=4, cache_size=64 * MIB)
        scan = opened(session, table).scan("id % 2 = 0")
        with ThreadPoolExecutor(scans) as pool:
            assert {len(found) for found in pool.map(lambda _: scan.to_arrow(), range(scans))} == {1497}
        return session.cache_stats()["misses"]

    assert misses(8) == misses(1)


def test_a_refresh_reads_only_the_new_list_and_manifest(session, table):
    handle = opened(session, table)
    handle.scan("id = 5000").plan_files()
    table.commit(table.data(id=[5000], s=["new"]))
    table.save()
    misses = session.cache_stats()["misses"]
    assert len(handle.refresh().scan("id = 5000").plan_files()) == 1
    # The third is the new manifest's bounds of `id`.
    assert session.cache_stats()["misses"] == misses + 3


def test_a_column_is_read_in_the_type_of_each_scan(session, create):
    table = create(columns(k="int", x="float"))
    first = table.commit(table.data(k=[1, 1, 2], x=[0.5, 0.5, 1.5]))
    table.evolve([field(1, "k", "long"), field(2, "x", "double")])
    table.commit(table.equality_deletes(k=[2]))
    for _ in range(2):
        old, new = (opened(session, table).scan("k > 0", snapshot_id=id).to_arrow() for id in (first, None))
        assert (old.schema.types, old["k"].to_pylist()) == ([pa.int32(), pa.float32()], [1, 1, 2])
        assert (new.schema.types, new["k"].to_pylist()) == ([pa.int64(), pa.float64()], [1, 1])


def test_cached_equality_deletes_serve_every_filter_and_snapshot(session, create):
    table = create(columns(id="long"))
    table.commit(table.data(id=[1, 2, 3, 4]))
    earlier = table.commit(table.equality_deletes(id=[1, 3]))
    table.commit(table.equality_deletes(id=[4]))
    shared = opened(session, table)
    assert [rows(shared, "id < 3"), rows(shared, "id > 1"), rows(shared, snapshot_id=earlier)] == [[2], [2], [2, 4]]


def test_a_plain_file_that_is_written_again_is_read_again(session, tmp_path):
    path = tmp_path / "a.parquet"
    for value in range(20):
        pq.write_table(pa.table({"a": [value]}), path, compression="none")
        # Neither its size nor the time of its modification shows the change.
        os.utime(path, ns=(10**18, 10**18))
        assert rows(session.open_files(path)) == [value]
    assert session.cache_stats()["hits"] > 0


@pytest.mark.parametrize("uuid", [None, str(uuid4())])
def test_a_table_that_is_made_again_under_the_same_names_is_read_again(session, create, tmp_path, uuid):
    for value in range(3):
        table = create(columns(id="long"), location=str(tmp_path / "table"))
        table.metadata["table-uuid"] = uuid
        table.commit(file := table.data(id=[value, 7, 8]))
        table.commit(table.position_deletes((file, 1 + value % 2)))
        table.save()
        if value:
            (tmp_path / "table").rename(tmp_path / f"old-{value}")
        table.folder.rename(tmp_path / "table")
        assert rows(session.open(tmp_path / "table"), f"id IN ({value}, 7, 8)") == [value, 8 - value % 2]


def test_a_file_that_is_gone_is_missed(session, table):
    shared = opened(session, table)
    shared.scan().to_arrow()
    os.remove(shared.scan().plan_files()[1].path)
    with fails("not_found"):
        shared.scan().to_arrow()


def test_a_manifest_that_is_ruled_out_is_still_audited(session, create):
    table = create(columns(id="long"))
    table.commit(table.data(id=[1]), listed={"added_files_count": 2})
    for _ in range(2):
        with warns("holds 1 of the 2 files"):
            assert rows(opened(session, table), "id = 5") == []


def test_cached_bounds_do_not_overrule_a_partition(session, create):
    table = create(columns(p="long"), "identity(p)")
    wrong = {1: bound("long", 9)}
    table.commit(table.data(1, p=[1]) | {"lower_bounds": wrong, "upper_bounds": wrong})
    assert rows(opened(session, table), "p = 1") == rows(table, "p = 1") == [1]


@pytest.mark.parametrize(
    "wrong",
    [
        {"cache_size": -1},
        {"cache_size": "1GB"},
        {"cache_dir_size": 1},
        {"cache_dir": ""},
        {"cache_dir": "s3://bucket/cache"},
    ],
)
def test_wrong_settings(wrong):
    with fails("invalid_argument", "cache"):
        icesift.Session(**wrong)
