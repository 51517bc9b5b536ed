"""Opening, scanning and planning from Python."""

import pickle
import shutil
from collections.abc import Sequence
from datetime import date, datetime, timedelta, timezone
from importlib.metadata import version
from pathlib import Path

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tables


@pytest.fixture(scope="module")
def table(orders):
    return icesift.open(orders.location())


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


def test_the_version_is_the_distributions():
    assert icesift.__version__ == version("icesift")


def test_every_type_is_read(every_type):
    table = icesift.open(every_type)
    assert table.schema == table.scan().schema == tables.EVERY_TYPE.schema
    assert table.scan().to_arrow().equals(tables.EVERY_TYPE)


@pytest.mark.parametrize("where", ["true", "day = '2024-01-02'", "id > 15 AND customer.name = 'c1'", "id < 0"])
def test_rows_and_counts_are_pyicebergs(table, orders, where):
    expected = orders.scan(where, ("id", "day")).to_arrow().sort_by("id")
    scan = table.scan(where, ("id", "day"))
    assert scan.to_arrow().sort_by("id").equals(expected)
    assert scan.count() == expected.num_rows


def test_a_table_opens_by_folder_or_metadata_file(orders):
    for source in Path(orders.location()), orders.metadata_location, f"file://{orders.metadata_location}":
        assert icesift.open(source).scan().count() == 40


def test_a_moved_table_opens_as_it_is_and_moved_data_is_relocated(tmp_path):
    recorded = tables.write_orders(tmp_path / "old").location()
    folder = shutil.move(recorded, tmp_path / "new")
    assert ids(icesift.open(folder).scan()) == list(range(40))
    shutil.move(folder / "data", tmp_path / "data")
    assert ids(icesift.open(folder, relocate={f"{recorded}/data": tmp_path / "data"}).scan()) == list(range(40))


def test_parquet_files_open_as_a_table(tmp_path):
    for id in range(3):
        pq.write_table(tables.order_rows([id]), tmp_path / f"{id}.parquet")
    for paths in tmp_path, f"{tmp_path}/*.parquet", tmp_path.glob("*.parquet"):
        assert ids(icesift.open_files(paths).scan("id > 0")) == [1, 2]


def test_time_travel(table, orders):
    first = orders.snapshots()[0]
    committed = datetime.fromtimestamp(first.timestamp_ms / 1000, timezone(timedelta(hours=-8)))
    naive = committed.astimezone(timezone.utc).replace(tzinfo=None)
    assert ids(table.scan(snapshot_id=first.snapshot_id)) == ids(table.scan(ref="first")) == list(range(20))
    for as_of in committed, naive, committed.isoformat():
        assert ids(table.scan(as_of=as_of)) == list(range(20))
    assert table.scan(as_of=date(2999, 1, 1)).count() == 40


def test_limit_and_case(table):
    assert table.scan(limit=13).to_arrow().equals(table.scan().to_arrow()[:13])
    assert table.scan(limit=0).count() == 0
    assert ids(table.scan("ID < 2", ("Id",), case_sensitive=False)) == [0, 1]


def test_options_change_no_value(every_type):
    options = {"threads": 1, "memory_budget": 1024, "residual_cache_size": 0, "string_views": True}
    rows = icesift.open(every_type).scan(options=options).to_arrow()
    assert rows["text"].type == pa.string_view()
    assert rows.to_pylist() == tables.EVERY_TYPE.to_pylist()


def test_tasks_describe_their_files(table, orders):
    [expected] = orders.scan("id = 25").plan_files()
    [task] = table.scan("id = 25").plan_files()
    assert (task.path, task.size_in_bytes) == (expected.file.file_path, expected.file.file_size_in_bytes)
    assert (task.record_count, task.spec_id, task.delete_files) == (10, orders.spec().spec_id, [])
    assert task.partition == {"day": date(2024, 1, 3)}


def test_an_unpartitioned_task_has_an_empty_partition(every_type):
    assert [task.partition for task in icesift.open(every_type).scan().plan_files()] == [{}]


def test_residuals_compare_and_parse_back(table):
    tasks = table.scan("day >= '2024-01-02' AND customer.name = 'c1'").plan_files()
    [residual] = {task.residual for task in tasks}
    assert ids(table.scan(str(residual))) == list(range(1, 40, 3))


def test_a_plan_is_a_sequence(table):
    tasks = table.scan().plan_files()
    listed = list(tasks)
    assert isinstance(tasks, Sequence)
    assert len(tasks) == len(set(listed)) == 4
    assert (tasks[-1], tasks[::-2], tasks.index(listed[2])) == (listed[-1], listed[::-2], 2)
    with pytest.raises(IndexError):
        tasks[4]


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"row_filter": "custmer.age > 3"}, "invalid_filter", "customer"),
        ({"row_filter": "day > 'soon'"}, "invalid_filter", "soon"),
        ({"row_filter": 5}, "invalid_argument", "row_filter"),
        ({"row_filter": None}, "invalid_argument", "row_filter"),
        ({"row_filter": "1 / (id - 7) > 0"}, "evaluation", "zero"),
        ({"selected_fields": ("nope",)}, "invalid_argument", "nope"),
        ({"selected_fields": "id"}, "invalid_argument", "selected_fields"),
        ({"snapshot_id": 12345}, "invalid_argument", "12345"),
        ({"ref": "nope"}, "invalid_argument", "nope"),
        ({"as_of": "yesterday"}, "invalid_argument", "yesterday"),
        ({"params": [1]}, "invalid_argument", "params"),
        ({"limit": -1}, "invalid_argument", "limit"),
        ({"options": {"thread": 1}}, "invalid_argument", "threads"),
        ({"options": {"threads": "all"}}, "invalid_argument", "threads"),
    ],
)
def test_mistakes_are_named(table, arguments, kind, message):
    with pytest.raises(icesift.Error, match=message) as raised:
        table.scan(**arguments).to_arrow()
    assert raised.value.kind == kind


@pytest.mark.parametrize("opener", [icesift.open, icesift.open_files])
@pytest.mark.parametrize("source", [5, "\udcff"])
def test_a_source_must_be_a_path(opener, source):
    with pytest.raises(icesift.Error, match="not a path"):
        opener(source)


def test_an_error_crosses_processes(tmp_path):
    with pytest.raises(icesift.Error, match="nowhere") as raised:
        icesift.open(tmp_path / "nowhere")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.kind) == (str(raised.value), "not_found")
