"""The rows that commits deleted and inserted."""

import pickle
from collections import Counter
from itertools import pairwise

import icesift
import pyarrow as pa
import pytest
from caching import InEveryCache
from pyiceberg.catalog.sql import SqlCatalog

from .builder import columns, field, struct_of
from .checks import NAN, fails
from .test_histories import FILTERS, History

CHANGE_COLUMNS = ["_change_type", "_change_ordinal", "_commit_snapshot_id"]


def tuples(scan):
    found = scan.to_arrow()
    found.validate(full=True)
    assert (found.schema, found.num_rows) == (scan.schema, scan.count())
    return [tuple(row.values()) for row in found.to_pylist()]


def signed(table, since=None, **arguments):
    """Each change as a text such as "+1", by its first column."""
    table = table if isinstance(table, icesift.Table) else table.open()
    return [f"{'+' if row[-3] == 'INSERT' else '-'}{row[0]}" for row in tuples(table.changes(since, **arguments))]


def commit(table, operation, *added, removed=()):
    id = table.commit(*added, removed=removed)
    table.snapshot["summary"]["operation"] = operation
    return id


class HistoryWithRewrites(History):
    def remove_file(self):
        """Copy-on-write: a file's live rows go to a new one, with one left out and one there twice."""
        paths = [path for path, (file, *_) in self.files.items() if file not in self.added]
        live = self.live_rows(path := self.random.choice(paths)) if paths else []
        if len(live) < 2 or self.random.random() < 0.2:
            return super().remove_file()
        old, members = self.files.pop(path)[0], [*live[1:], live[-1]]
        values = {name: [row[name] for row in members] for name in ("id", "k", "p")}
        file = self.table.data(**values) | {"spec_id": old["spec_id"], "partition": old["partition"]}
        members = [row | {"_pos": position} for position, row in enumerate(members)]
        self.files[file["file_path"]], self.positions[file["file_path"]] = (file, self.sequence_number, members), set()
        self.removed.append(old)
        return self.added.append(file)


@pytest.mark.parametrize("seed", range(30))
def test_each_commit_gives_the_difference_of_the_models_rows(create, seed):
    history = HistoryWithRewrites(create, seed)
    history.change_spec()
    history.append()
    states = [(None, []), *(history.commit() for _ in range(7))]
    for snapshot in history.table.metadata["snapshots"]:
        removes = "deleted-data-files" in snapshot["summary"] or snapshot["summary"]["added-delete-files"] != "0"
        snapshot["summary"]["operation"] = "overwrite" if removes else "append"
    first = history.random.randrange(4)
    if history.random.random() < 0.5:
        del history.table.metadata["snapshots"][:first]
    history.table.save()
    table = InEveryCache(history.table.folder)

    for where in "true", history.random.choice([where for where in FILTERS if "_pos" not in where]):
        expected = []
        for ordinal, ((_, before), (id, after)) in enumerate(pairwise(states[first:])):
            old, new = (
                Counter((it["id"], it["k"], it["p"]) for it in rows if FILTERS[where](it)) for rows in (before, after)
            )
            expected += [(*row, "DELETE", ordinal, id) for row in (old - new).elements()]
            expected += [(*row, "INSERT", ordinal, id) for row in (new - old).elements()]
        options = {"threads": history.random.randint(1, 4)}
        found = tuples(table.changes(states[first][0], row_filter=where, options=options))
        assert Counter(found) == Counter(expected), where
        assert [row[3:] for row in found] == [row[3:] for row in expected]


@pytest.fixture
def updated(create):
    """Ids 1 to 4, then a rewrite that changes 2's text and drops 3, a compaction, and 5."""
    table = create(columns(id="int", text="string"))
    first, second = table.data(id=[1, 2, 3, 4], text=[*"abcd"]), table.data(id=[1, 2, 4], text=[*"aBd"])
    table.commit(first)
    commit(table, "overwrite", second, removed=[first])
    commit(table, "replace", table.data(id=[4, 2, 1], text=[*"dBa"]), removed=[second])
    table.commit(table.data(id=[5], text=["e"]))
    return table


def test_only_what_a_rewrite_changed_shows_and_a_compaction_has_no_ordinal(updated):
    assert tuples(updated.open().changes(101)) == [
        (2, "b", "DELETE", 0, 102),
        (3, "c", "DELETE", 0, 102),
        (2, "B", "INSERT", 0, 102),
        (5, "e", "INSERT", 1, 104),
    ]


def test_rows_cancel_before_any_column_or_row_is_left_out(updated):
    assert signed(updated, 101, selected_fields=["id"]) == ["-2", "-3", "+2", "+5"]
    assert signed(updated, 101, row_filter="text = 'b' OR id = 1") == ["-2"]
    assert signed(updated, 101, row_filter="_change_type = 'DELETE'") == ["-2", "-3"]
    assert signed(updated, 101, row_filter="_pos > 1 AND _commit_snapshot_id < :id", params={"id": 104}) == ["-3"]
    # 1 was only carried over, so it is no row of the result that could make the filter fail.
    assert signed(updated, 101, row_filter="6 / (id - 1) > 2") == ["-2", "-3", "+2"]


def test_the_change_columns_come_unless_they_were_placed(updated):
    table = updated.open()
    assert table.changes(selected_fields=["text"]).schema.names == ["text", *CHANGE_COLUMNS]
    placed = table.changes(selected_fields=["_change_ordinal", "id"]).schema
    assert placed.names == ["_change_ordinal", "id", "_change_type", "_commit_snapshot_id"]
    assert placed.types == [pa.int32(), pa.int32(), pa.string(), pa.int64()]


def test_the_result_says_where_to_go_on(updated, create):
    table = updated.open()
    assert [table.changes(101, until).snapshot_id for until in (101, 103, None)] == [101, 103, 104]
    assert signed(table, 101, until=103) + signed(table, 103) + signed(table, 104) == signed(table, 101)
    empty = create(columns(id="int")).open().changes()
    assert (empty.snapshot_id, empty.count()) == (None, 0)


def test_changes_are_read_like_any_scan(updated):
    changes = updated.open().changes()
    whole = changes.to_arrow()
    assert (
        pickle.loads(pickle.dumps(changes)).to_arrow() == whole == pickle.loads(pickle.dumps(changes.plan())).to_arrow()
    )
    for even in False, True:
        assert pa.concat_tables(changes.shard(index, 3, even=even).to_arrow() for index in range(3)) == whole
    assert changes.to_arrow_batch_reader(3, offset=5).read_all() == whole[5:]
    assert updated.open().changes(limit=5).to_arrow() == whole[:5]
    groups = changes.aggregate(["count(*)", "min(id)", "max(_change_ordinal)"], group_by="_change_type")
    assert [tuple(row.values()) for row in groups.to_pylist()] == [("DELETE", 2, 2, 1), ("INSERT", 6, 1, 2)]
    assert changes.explain(analyze=True).to_dict()["analysis"]["rows_returned"] == 8
    with fails("invalid_argument", "another table, snapshot"):
        updated.open().scan().restore_plan(changes.plan().to_bytes())


def test_equal_rows_cancel_one_for_one_on_every_kind_of_value(create):
    box = struct_of(field(10, "x", "double"))
    tags = {"type": "map", "key-id": 11, "key": "string", "value-id": 12, "value": "long", "value-required": False}
    table = create(columns(id="int", ratio="double", box=box, tags=tags))
    same = {"ratio": NAN, "box": {"x": None}, "tags": [("a", None)]}

    def file(*rows):
        return table.data(**{name: [({"id": id} | same | row)[name] for id, row in rows] for name in ("id", *same)})

    old = file((1, {}), (1, {}), (1, {}), (2, {"ratio": 0.0}), (3, {}), (4, {}), (5, {}))
    table.commit(old)
    new = file((5, {}), (5, {}), (4, {"tags": []}), (3, {"box": None}), (2, {"ratio": -0.0}), (1, {}))
    commit(table, "overwrite", new, removed=[old])
    assert signed(table, 101, selected_fields=["id"]) == ["-1", "-1", "-2", "-3", "-4", "+5", "+4", "+3", "+2"]


def test_rows_are_matched_under_the_schema_at_the_end(create):
    table = create(columns(id="int", text="string"))
    old = table.data(id=[1, 2], text=[*"ab"])
    table.commit(old)
    commit(table, "overwrite", table.data(id=[1, 2], text=[*"aB"]), removed=[old])
    table.evolve([field(1, "key", "long"), field(3, "more", "int")])
    table.commit(table.data(key=[3], more=[7]))
    assert signed(table, 101, until=102) == ["-2", "+2"]
    assert tuples(table.open().changes(101)) == [(3, 7, "INSERT", 1, 103)]


def test_more_rows_than_the_budget_holds_are_matched_in_parts(create):
    table, ids = create(columns(id="long")), [id // 2 for id in range(60_000)]
    old = table.data(id=ids)
    table.commit(old)
    commit(table, "overwrite", table.data(id=[-1, *reversed(ids[1:-2]), 7]), removed=[old])
    for budget in 1, 1 << 18, 1 << 30:
        assert signed(table, 101, options={"memory_budget": budget}) == ["-0", "-29999", "-29999", "+-1", "+7"]


def test_a_delete_reports_only_rows_that_were_live(create):
    table = create(columns(id="int"), version=3)
    file = table.data(id=[0, 1, 2, 3, 4, 5])
    table.commit(file)
    commit(table, "delete", table.position_deletes((file, 0)), table.equality_deletes(id=[1]))
    commit(table, "delete", *(vectors := table.vectors((file, [0, 1, 2]))))
    commit(table, "delete", *table.vectors((file, [0, 1, 2, 3])), table.equality_deletes(id=[2, 4, 9]), removed=vectors)
    commit(table, "delete", removed=[file])
    assert [signed(table, id, until=id + 1) for id in range(101, 105)] == [["-0", "-1"], ["-2"], ["-3", "-4"], ["-5"]]


def test_only_the_files_and_manifests_that_a_commit_touched_are_read(create):
    table = create(columns(id="int", day="int"), "identity(day)")
    files = [table.data(day, id=[day, day + 10], day=[day, day]) for day in range(4)]
    for file in files:
        table.commit(file)
    commit(table, "delete", table.position_deletes((files[0], 0)))
    since, untouched = table.snapshot["snapshot-id"], [table.manifests[index] for index in (0, 2, 3, 4)]
    commit(table, "delete", table.position_deletes((files[1], 1)), table.equality_deletes(1, id=[12]))
    appended = table.data(9, id=[9], day=[9])
    table.commit(appended)
    for path in *(it["manifest_path"] for it in untouched), *(files[day]["file_path"] for day in (0, 2, 3)):
        table.local(path).unlink()
    assert signed(table, since) == ["-11", "+9"]
    table.local(files[1]["file_path"]).unlink()
    assert signed(table, since, row_filter="day = 9") == ["+9"]


def test_a_term_on_the_change_alone_rules_files_out(updated):
    assert len(updated.open().changes(row_filter="_change_type = 'DELETE'").plan_files()) == 1


def test_a_later_commit_is_not_read_until_the_stream_gets_there(updated):
    updated.local(updated.snapshot["manifest-list"]).unlink()
    reader = updated.open().changes().to_arrow_batch_reader()
    assert reader.read_next_batch().num_rows == 4
    with fails("not_found", "list-"):
        reader.read_all()


def test_a_start_that_will_not_do_names_the_oldest_that_would(updated):
    oldest = "the oldest start that would do is snapshot {}".format
    with fails("invalid_argument", "104 is not an ancestor", "later", oldest(101)):
        updated.open().changes(104, 102)
    with fails("invalid_argument", "as far as the table records", oldest(101)):
        updated.open().changes(7)
    with fails("invalid_argument", "`overwrite`", oldest(102)):
        updated.open().scan(appended_since=101)

    del updated.metadata["snapshots"][0]
    assert signed(updated, 101) == ["-2", "-3", "+2", "+5"]
    with fails("invalid_argument", "101 has expired", oldest(102)):
        updated.open().changes()
    (updated.folder / "data/file-0.parquet").unlink()
    with fails("invalid_argument", "101 has expired", "file-0.parquet", oldest(102)):
        signed(updated, 101)

    del updated.metadata["snapshots"][0]
    assert signed(updated, 102) == ["+5"]
    for start in updated.open().changes, lambda since: updated.open().scan(appended_since=since):
        with fails("invalid_argument", "102 has expired", oldest(102)):
            start(101)


@pytest.mark.parametrize("fault", ["no entry", "old entries", "another id", "listed as existing"])
def test_without_its_parent_a_commit_must_record_just_what_it_changed(create, fault):
    table = create(columns(id="int"))
    table.commit(old := table.data(id=[1]))
    removed = [old]
    if fault == "no entry":
        table.manifests, removed = [], []
    listed = {
        "another id": {"added_snapshot_id": 999},
        "listed as existing": {"added_files_count": 0, "existing_files_count": 1},
    }.get(fault)
    table.commit(table.data(id=[2]), removed=removed, listed=listed)
    table.snapshot["summary"]["operation"] = "overwrite"
    if fault == "old entries":
        del table.snapshot["summary"]["deleted-data-files"]
    assert signed(table, 101) == ["-1", "+2"]
    del table.metadata["snapshots"][0]
    with fails("invalid_argument", "does not record just what it changed", "snapshot 102"):
        signed(table, 101)


def test_appends_that_no_manifest_owns_are_not_taken_for_none(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[1]))
    table.commit(table.data(id=[2]), listed={"added_snapshot_id": 999})
    with fails("corrupt", "no manifest has its id"):
        table.open().scan(appended_since=101).count()


def test_what_has_no_changes_to_read_is_refused(create, write):
    with fails("invalid_argument", "plain files have no snapshots"):
        icesift.open_files(write("a.parquet", id=[1])).changes()
    with fails("unsupported", "`_change_type`"):
        create(columns(_change_type="string")).open().changes()
    with fails("invalid_argument", "since"):
        create(columns(id="int")).open().changes("yesterday")


@pytest.mark.parametrize(
    "properties", [{}, {"format-version": "1"}, {"commit.manifest-merge.enabled": "true"}], ids=str
)
def test_what_pyiceberg_overwrites_is_found_with_or_without_the_start(tmp_path, properties):
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=str(tmp_path))
    catalog.create_namespace("db")
    properties = properties | {"commit.manifest.min-count-to-merge": "2"}
    table = catalog.create_table("db.t", pa.schema({"id": pa.int64()}), properties=properties)
    for ids in [1, 2], [3], [4, 5]:
        table.append(pa.table({"id": ids}))
    table.delete("id = 3")
    table.delete("id = 4")
    table.append(pa.table({"id": [6]}))
    ids, changes = [snapshot.snapshot_id for snapshot in table.snapshots()], ["+3", "+4", "+5", "-3", "-4", "+6"]
    assert signed(icesift.open(table.metadata_location)) == ["+1", "+2", *changes]

    for expired, skipped in enumerate([0, 1, 3, 4, 5], start=1):
        metadata = table.metadata.model_copy(update={"snapshots": table.metadata.snapshots[expired:]})
        (path := tmp_path / "v9.metadata.json").write_text(metadata.model_dump_json())
        assert signed(icesift.open(path), ids[expired - 1]) == changes[skipped:]
