"""Counts, limits, positions and reports are the same under each kind of delete."""

import pytest

from .builder import columns
from .checks import analysis, fails, rows, scan

PAGES_OF_THREE = {"max_rows_per_page": 3, "write_batch_size": 3, "write_page_index": True}


@pytest.fixture(params=["positions", "vector", "equality"])
def without(request, create):
    """A table of one file whose ids are its positions, less those deleted."""

    def make(deleted, length=6, **parquet):
        table = create(columns(id="int", x="int"), version=3)
        table.commit(file := table.data(id=range(length), x=[id % 3 for id in range(length)], parquet=parquet))
        match request.param:
            case "positions":
                table.commit(table.position_deletes(*((file, position) for position in deleted)))
            case "vector":
                table.commit(*table.vectors((file, deleted)))
            case "equality":
                table.commit(table.equality_deletes(id=deleted))
        return table

    return make


@pytest.mark.parametrize("layout", [{"row_group_size": 3}, PAGES_OF_THREE], ids=["row groups", "pages"])
def test_positions_count_the_rows_that_are_skipped(without, layout):
    table = without([4], **layout)
    assert rows(table, "id >= 3", "id _pos") == [(3, 3), (5, 5)]
    assert rows(table, "_pos > 3", "id") == [5]
    assert analysis(table, "id >= 3")["rows_examined"] == {"kept": 3, "total": 6}


def test_deletes_at_the_edges_of_windows_and_row_groups(without):
    deleted = [0, 65_535, 65_536, 69_999, 70_000, 70_999]
    result = scan(without(deleted, 71_000, row_group_size=70_000), select="id _pos").to_arrow()
    assert result["id"].to_pylist() == result["_pos"].to_pylist() == sorted(set(range(71_000)) - set(deleted))


@pytest.mark.parametrize("limit", range(5))
def test_a_limit_counts_the_rows_that_are_left(without, limit):
    assert rows(without([0, 1, 3], row_group_size=2), select="id", limit=limit) == [2, 4, 5][:limit]


def test_a_file_may_lose_every_row(without):
    assert rows(without(list(range(6)))) == []


def test_a_scan_of_no_columns_counts_the_rows_that_are_left(without):
    assert scan(without([1]), select="").to_arrow().num_rows == 5


@pytest.mark.parametrize("where", ["10 / x > 6", "id < 0 OR 10 % x = 0 AND x < 2", "id > 0 AND NOT 10 / x <= 6"])
def test_a_deleted_row_cannot_make_the_filter_fail(without, where):
    assert rows(without([0, 3]), where, "id") == [1, 4]
    with fails("evaluation", "zero"):
        rows(without([0]), where)


def test_the_report_counts_deleted_rows(without):
    table = without([1, 2])
    report = scan(table).explain(analyze=True).to_dict()
    assert report["funnel"]["delete_files"] == {"kept": 1, "total": 1}
    assert (report["analysis"]["rows_deleted"], report["analysis"]["rows_returned"]) == (2, 4)
    assert [len(task.delete_files) for task in scan(table).plan_files()] == [1]


@pytest.mark.parametrize("threads", [1, 4])
def test_each_delete_file_is_read_once(create, threads):
    table = create(columns(id="int"))
    files = [table.data(id=range(10 * n, 10 * n + 4), parquet={"row_group_size": 2}) for n in range(8)]
    for file in files:
        table.commit(file)
    shared = table.position_deletes(*((file, 0) for file in files))
    table.commit(shared, table.position_deletes((files[0], 3)), table.equality_deletes(id=range(1, 80, 10)))
    table.commit(table.equality_deletes(id=range(2, 80, 10)))
    assert rows(table, options={"threads": threads}) == list(range(13, 80, 10))
    assert analysis(table, options={"threads": threads})["delete_files_read"] == 4


def test_a_delete_file_that_cannot_matter_is_not_read(create):
    table = create(columns(id="int", p="int"), "identity(p)")
    table.commit(too_old := table.equality_deletes(1, id=[1]))
    table.commit(table.data(1, id=[1, 2]), pruned := table.data(1, id=[50]), table.data(2, id=[1]))
    needless = [
        table.equality_deletes(2, id=[1]),
        table.equality_deletes(1, id=[60]),
        table.position_deletes((pruned, 0)),
    ]
    table.commit(*needless, table.equality_deletes(1, id=[2]))
    for file in [too_old, *needless]:
        table.local(file["file_path"]).unlink()
    assert rows(table, "p = 1 AND id < 10") == [(1, 1)]
