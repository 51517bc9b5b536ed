"""Scans that are pickled, and scans that are divided."""

import pickle
from datetime import date

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import columns
from .checks import fails


def ids(scan):
    found = scan.to_arrow()["id"].to_pylist()
    assert scan.count() == len(found)
    return found


@pytest.mark.parametrize("where", ["true", "id % 3 = 0 AND p != 1", "_pos > 3900", "id < 0"])
@pytest.mark.parametrize("count", [1, 2, 7, 30])
def test_shards_cover_a_scan_exactly_and_in_order(uneven, where, count):
    scan = uneven.open().scan(where, ["id", "_pos", "_row_id"])
    whole = scan.to_arrow()
    assert pa.concat_tables(scan.shard(index, count).to_arrow() for index in range(count)) == whole
    assert sum(scan.shard(index, count).count() for index in range(count)) == whole.num_rows
    shipped = [scan.restore_plan(part.to_bytes()).to_arrow() for part in scan.plan().split(count)]
    assert pa.concat_tables(shipped) == whole


def test_shards_are_balanced_by_dividing_a_large_file(uneven):
    sizes = [uneven.open().scan().shard(index, 4).count() for index in range(4)]
    assert max(sizes) < 1.3 * min(sizes)


def test_a_shard_can_be_sharded_and_pickled(uneven):
    shard = uneven.open().scan().shard(1, 3)
    parts = [pickle.loads(pickle.dumps(shard.shard(index, 2))) for index in range(2)]
    assert all(ids(part) for part in parts)
    assert ids(parts[0]) + ids(parts[1]) == ids(shard)


def test_files_without_a_recorded_size_are_in_a_shard_too(create):
    table = create(columns(id="int"))
    table.commit(*(table.data(id=[n]) | {"file_size_in_bytes": 0} for n in range(4)))
    assert [ids(table.open().scan().shard(index, 2)) for index in range(2)] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(("index", "count"), [(2, 2), (0, 0), (-1, 2), ("0", 2)])
def test_a_shard_that_does_not_exist(uneven, index, count):
    with fails("invalid_argument"):
        uneven.open().scan().shard(index, count)


def test_a_limit_is_not_sharded(uneven):
    with fails("invalid_argument", "limit"):
        uneven.open().scan(limit=5).shard(0, 2)


def test_a_pickled_scan_keeps_its_snapshot_and_its_arguments(create):
    table = create(columns(id="int", day="date"))
    table.commit(table.data(id=[1, 2, 3], day=[19723, 19724, 19725]))
    scan = table.open().scan("day IN :days", ["id"], params={"days": [date(2024, 1, 2), date(2024, 1, 3)]}, limit=9)
    pickled = pickle.dumps(scan)
    table.commit(table.data(id=[4], day=[19724]))
    table.save()
    assert pickle.loads(pickled).to_arrow().to_pydict() == {"id": [2, 3]}


def test_plain_files_are_pickled_as_they_were_listed(tmp_path, monkeypatch):
    def write(day):
        (tmp_path / f"day={day}").mkdir()
        pq.write_table(pa.table({"id": range(10 * day, 10 * day + 10)}), tmp_path / f"day={day}/a.parquet", 2)

    for day in range(3):
        write(day)
    monkeypatch.chdir(tmp_path)
    scan = icesift.open_files(".").scan("day > 0")
    monkeypatch.chdir(tmp_path.parent)
    shards = [pickle.dumps(scan.shard(index, 3)) for index in range(3)]
    write(3)
    assert [id for shard in shards for id in ids(pickle.loads(shard))] == [*range(10, 30)]
    shipped = [pickle.loads(pickle.dumps(part)).to_arrow() for part in scan.plan().split(2)]
    assert pa.concat_tables(shipped) == scan.to_arrow()
