"""Rows come in plan order, and a limit ends the work."""

from itertools import zip_longest

import pyarrow as pa
import pytest

from .builder import Table, columns
from .checks import analysis, rows, scan

MANIFESTS, ROWS = 30, 9000


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Ids in order, over files and row groups of uneven sizes."""
    table = Table(tmp_path_factory.mktemp("order"), columns(id="long"))
    for n in range(MANIFESTS):
        ids, cut = range(300 * n, 300 * n + 300), 1 + n * 37 % 299
        table.commit(*(table.data(id=part, parquet={"row_group_size": 70}) for part in (ids[:cut], ids[cut:])))
    return table.open()


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
@pytest.mark.parametrize("memory_budget", [0, 1 << 30])
def test_the_order_is_the_same_for_any_threads(table, threads, memory_budget):
    options = {"threads": threads, "memory_budget": memory_budget}
    expected = [id for id in range(ROWS) if id % 7]
    assert rows(table, "id % 7 > 0", options=options) == expected
    assert rows(table, "id % 7 > 0", options=options, limit=1234) == expected[:1234]
    assert scan(table, "id % 7 > 0", options=options).to_arrow_batch_reader().read_all()["id"].to_pylist() == expected


@pytest.mark.parametrize("threads", [1, 4])
def test_one_large_row_group_keeps_its_order(create, threads):
    table = create(columns(id="long"))
    table.commit(file := table.data(id=range(300_000)))
    table.commit(table.position_deletes(*((file, position) for position in range(0, 300_000, 1000))))
    result = scan(table, select="id _pos", options={"threads": threads}).to_arrow()
    assert result["id"] == result["_pos"] == pa.chunked_array([[id for id in range(300_000) if id % 1000]])


def test_a_limit_stops_planning_and_reading(table):
    whole, limited = (analysis(table, limit=limit, options={"threads": 1}) for limit in (None, 1))
    assert (whole["files_opened"], limited["rows_returned"]) == (2 * MANIFESTS, 1)
    # The thread may get one batch ahead of the consumer.
    assert limited["files_opened"] <= 2
    assert limited["row_groups"]["kept"] <= 2
    assert limited["requests"] < MANIFESTS / 4


def test_a_limit_stops_planning_under_shared_deletes(create):
    table = create(columns(id="int"))
    for id in range(MANIFESTS):
        table.commit(table.data(id=[id]))
    table.commit(table.equality_deletes(id=[0, MANIFESTS - 1]))
    limited = analysis(table, limit=1, options={"threads": 1})
    assert (limited["rows_returned"], limited["delete_files_read"]) == (1, 1)
    assert limited["requests"] < MANIFESTS / 2
    assert analysis(table, limit=MANIFESTS)["delete_files_read"] == 1
    assert sorted(rows(table, select="id", limit=MANIFESTS)) == list(range(1, MANIFESTS - 1))


def test_a_limit_of_zero_reads_nothing(table):
    assert analysis(table, limit=0)["requests"] == 0


def test_damage_beyond_the_limit_is_not_reached(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[1, 2]))
    table.commit(table.data(id=[3]))
    table.local(table.manifests[-1]["manifest_path"]).unlink()
    assert rows(table, limit=2, options={"threads": 4}) == [1, 2]


def test_two_streams_of_one_scan_are_independent(table):
    bound = scan(table, options={"threads": 2, "memory_budget": 0})
    pairs = list(zip_longest(bound.to_arrow_batch_reader(), bound.to_arrow_batch_reader()))
    for batches in zip(*pairs, strict=True):
        assert all(batch.num_rows for batch in batches)
        assert pa.Table.from_batches(batches)["id"].to_pylist() == list(range(ROWS))
