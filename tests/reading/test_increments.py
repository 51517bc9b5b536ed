"""The rows that were appended after a snapshot, in tables that PyIceberg wrote."""

import icesift
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from .builder import columns
from .checks import fails, rows


@pytest.fixture(params=[{}, {"format-version": "1"}, {"commit.manifest-merge.enabled": "true"}], ids=str)
def written(request, tmp_path):
    """Four appends, of 1 to 4, and their snapshots' ids. Merged manifests also list the files of earlier ones."""
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=str(tmp_path))
    catalog.create_namespace("db")
    properties = request.param | {"commit.manifest.min-count-to-merge": "2"}
    table = catalog.create_table("db.t", pa.schema({"id": pa.int64()}), properties=properties)
    for id in range(1, 5):
        table.append(pa.table({"id": [id]}))
    return table, [snapshot.snapshot_id for snapshot in table.snapshots()]


def test_appends_come_oldest_first(written):
    table, ids = written
    table = icesift.open(table.metadata_location)
    assert [rows(table, appended_since=id) for id in ids] == [[2, 3, 4], [3, 4], [4], []]
    assert rows(table, appended_since=ids[0], snapshot_id=ids[2]) == [2, 3]
    assert rows(table, "id != 3", appended_since=ids[0]) == [2, 4]
    assert [table.scan(appended_since=ids[1]).shard(index, 2).count() for index in range(2)] == [1, 1]


def test_a_delete_is_refused_unless_it_is_skipped(written):
    table, ids = written
    table.delete("id = 3")
    deleted = table.current_snapshot().snapshot_id
    table.append(pa.table({"id": [5]}))
    table = icesift.open(table.metadata_location)
    with fails("invalid_argument", str(deleted), "`delete`", "skip_overwrites"):
        table.scan(appended_since=ids[1])
    assert rows(table, appended_since=ids[1], skip_overwrites=True) == [3, 4, 5]
    assert rows(table, appended_since=deleted) == [5]


def test_the_start_must_be_given_and_be_an_ancestor(written):
    table, ids = written
    with fails("invalid_argument", "not an ancestor"):
        icesift.open(table.metadata_location).scan(appended_since=ids[3], snapshot_id=ids[1])
    with fails("invalid_argument", "appended since"):
        icesift.open(table.metadata_location).scan(skip_overwrites=True)


@pytest.fixture
def compacted(create):
    """Appends of 1, 2 and 3, with a compaction of the first two before the last."""
    table = create(columns(id="int"))
    files = [table.data(id=[1]), table.data(id=[2])]
    first, _ = (table.commit(file, listed={"added_snapshot_id": 101 + n}) for n, file in enumerate(files))
    table.commit(table.data(id=[1, 2]), removed=files, listed={"added_snapshot_id": 103})
    table.commit(table.data(id=[3]), listed={"added_snapshot_id": 104})
    for snapshot in table.metadata["snapshots"]:
        snapshot["parent-snapshot-id"] = snapshot["snapshot-id"] - 1
    table.metadata["snapshots"][2]["summary"]["operation"] = "replace"
    return table, first


def test_a_compaction_adds_nothing(compacted):
    table, first = compacted
    assert rows(table, appended_since=first) == [2, 3]


def test_the_start_may_have_expired_but_nothing_after_it(compacted):
    table, first = compacted
    del table.metadata["snapshots"][0]
    assert rows(table, appended_since=first) == [2, 3]
    del table.metadata["snapshots"][0]
    with fails("invalid_argument", "102 has expired"):
        rows(table, appended_since=first)
