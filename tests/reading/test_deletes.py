"""Which rows each kind of delete removes."""

import pytest

from .builder import columns, field, struct_of
from .checks import NAN, fails, rows


def test_a_global_equality_delete_hits_strictly_older_data(create):
    table = create(columns(id="int", p="string"), "identity(p)")
    table.commit(table.data("a", id=[1]))
    newer = table.data("b", id=[1])
    table.partition_by()
    table.commit(newer, table.equality_deletes(id=[1]))
    assert rows(table) == [(1, "b")]


def test_a_spec_of_only_void_is_global(create):
    table = create(columns(id="int", p="string"), "identity(p)")
    table.commit(table.data("a", id=[1, 2]))
    table.partition_by("void(p)")
    table.commit(table.equality_deletes(None, id=[1]))
    assert rows(table) == [(2, "a")]


def test_a_partitioned_delete_needs_the_same_spec_and_values(create):
    table = create(columns(id="int", p="string", q="string"), "identity(q)")
    other_spec = table.data("a", id=[1])
    table.partition_by("identity(p)")
    table.commit(other_spec, table.data("a", id=[1]), table.data("b", id=[1]), table.data(None, id=[1, 2]))
    table.commit(table.equality_deletes("a", id=[1]), table.equality_deletes(None, id=[2]))
    assert rows(table) == [(1, None, "a"), (1, "b", None), (1, None, None)]


@pytest.mark.parametrize(("deleted", "left"), [(NAN, [2, 3]), (0.0, [1, 3]), (-0.0, [1, 2])])
def test_float_partitions_match_by_their_bits(create, deleted, left):
    table = create(columns(id="int", key="int", p="double"), "identity(p)")
    table.commit(*(table.data(p, id=[id], key=[7]) for id, p in enumerate([NAN, 0.0, -0.0], 1)))
    table.commit(table.equality_deletes(deleted, key=[7]))
    assert rows(table, select="id") == left


def test_a_key_that_is_deleted_twice_is_gone_up_to_the_later_delete(create):
    table = create(columns(id="int", version="int"))
    for version in range(3):
        table.commit(table.data(id=[1], version=[version]), table.equality_deletes(id=[1]))
    assert rows(table) == [(1, 2)]


def test_a_rewritten_file_keeps_its_data_sequence_number(create):
    table = create(columns(id="int"))
    table.commit(old := table.data(id=[1, 2]), table.data(id=[1, 3]))
    table.commit(table.equality_deletes(id=[1]))
    table.commit(table.data(id=[1, 2]) | {"sequence_number": 1}, table.data(id=[1]), removed=[old])
    assert rows(table) == [3, 2, 1]


def test_a_delete_file_that_was_removed_no_longer_applies(create):
    table = create(columns(id="int"))
    table.commit(file := table.data(id=[1, 2, 3]))
    table.commit(undone := table.equality_deletes(id=[1]), table.position_deletes((file, 1)))
    table.commit(removed=[undone])
    assert rows(table) == [1, 3]


@pytest.mark.parametrize(("deleted", "left"), [("a", ["", None]), (None, ["a", ""]), ("", ["a", None])])
def test_a_null_key_matches_only_null(create, deleted, left):
    table = create(columns(k="string"))
    table.commit(table.data(k=["a", "", None]))
    table.commit(table.equality_deletes(k=[deleted]))
    assert rows(table) == left
    assert rows(table, "k IS NULL") == [k for k in left if k is None]


def test_all_the_columns_of_a_key_must_match(create):
    table = create(columns(a="string", b="string"))
    table.commit(table.data(a=["x", "xy", "x", None, "z"], b=["yz", "z", None, "x", "z"]))
    table.commit(table.equality_deletes(b=["yz", None], a=["x", "x"]), table.equality_deletes(a=["z"]))
    assert rows(table) == [("xy", "z"), (None, "x")]


def test_only_the_keys_bounds_prune_an_equality_delete(create):
    table = create(columns(id="int", v="int"))
    table.commit(table.data(id=[1, 2], v=[10, 10]))
    table.commit(table.equality_deletes(id=[1], v=[99], keys=["id"]))
    assert rows(table, "v = 10") == [(2, 10)]


@pytest.mark.parametrize("required", [False, True])
def test_a_dropped_key_still_deletes(create, required):
    table = create([field(1, "id", "int"), field(2, "key", "int", required)])
    table.commit(table.data(id=[1, 2], key=[7, 8]))
    deletes = table.equality_deletes(key=[7])
    table.evolve([field(1, "id", "int"), field(3, "key", "int")])
    table.commit(table.data(id=[3], key=[7]))
    table.commit(deletes)
    assert rows(table) == [(2, None), (3, 7)]


def test_a_promoted_key_matches_across_its_types(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[-1, 2, 3]))
    narrow = table.equality_deletes(id=[-1, 4])
    table.evolve(columns(id="long"))
    table.commit(table.data(id=[4, 5]))
    table.commit(narrow, table.equality_deletes(id=[2, 2**32 + 3]))
    assert rows(table) == [3, 5]


@pytest.mark.parametrize("dropped", [None, "field", "struct"])
def test_a_key_may_be_nested(create, dropped):
    other = field(4, "other", "int")
    table = create([field(1, "id", "int"), field(2, "s", struct_of(field(3, "key", "int"), other))])
    table.commit(table.data(id=[1, 2, 3, 4], s=[{"key": 7}, {"key": 8, "other": 1}, {"key": None}, None]))
    table.commit(table.equality_deletes(s=[{"key": 7}, None], keys=["s.key"]))
    if dropped:
        table.evolve([table.find("id"), *([field(2, "s", struct_of(other))] if dropped == "field" else [])])
    assert rows(table, select="id") == [2]
    if dropped != "struct":
        assert rows(table, "s.other = 1", "s.other") == [{"other": 1}]


@pytest.mark.parametrize(
    ("default", "deleted", "left"), [(None, None, [2]), (None, 7, [1]), (7, 7, []), (7, None, [1, 2])]
)
def test_a_key_that_a_data_file_lacks_is_filled_in(create, default, deleted, left):
    table = create(columns(id="int"), version=3)
    table.commit(table.data(id=[1]))
    table.evolve([*table.fields, field(2, "key", "int", default=default)])
    table.commit(table.data(id=[2], key=[7]))
    table.commit(table.equality_deletes(key=[deleted]))
    assert rows(table, select="id") == left


def test_a_partition_value_fills_a_key_on_either_side(create):
    table = create(columns(id="int", p="string"), "identity(p)")
    table.commit(table.data("a", id=[1, 2, 3]), table.data("a", id=[1, 2, 4], p=["a"] * 3))
    table.commit(table.equality_deletes("a", id=[1], p=["a"]), table.equality_deletes("a", id=[2], keys=["id", "p"]))
    assert rows(table, select="id") == [3, 4]


def test_a_delete_file_without_its_own_key_is_refused(create):
    table = create(columns(id="int", n="int"))
    table.commit(table.data(id=[1], n=[5]))
    table.commit(table.equality_deletes(id=[1], keys=["id", "n"]))
    with fails("corrupt", "lacks its key", "id 2"):
        rows(table)


def test_a_key_that_no_schema_has_is_named(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[1]))
    table.commit(table.equality_deletes(id=[1]) | {"equality_ids": [99]})
    with fails("corrupt", "99"):
        rows(table)


def test_vectors_share_a_file_and_supersede_position_deletes(create):
    table = create(columns(id="int"), version=3)
    table.commit(a := table.data(id=[1, 2]), b := table.data(id=[3, 4]))
    table.commit(superseded := table.position_deletes((a, 0)))
    table.commit(*table.vectors((a, [0]), (b, [1])))
    table.local(superseded["file_path"]).unlink()
    assert rows(table) == [2, 3]


def test_a_shared_position_delete_still_applies_to_the_file_without_a_vector(create):
    table = create(columns(id="int"), version=3)
    table.commit(a := table.data(id=[1, 2, 3]), b := table.data(id=[4, 5]))
    table.commit(table.position_deletes((a, 0), (b, 0)))
    table.commit(*table.vectors((a, [0, 1])))
    assert rows(table) == [3, 5]


def test_two_vectors_for_one_file_are_refused(create):
    table = create(columns(id="int"), version=3)
    table.commit(file := table.data(id=[1, 2]))
    table.commit(*table.vectors((file, [0]), (file, [1])))
    with fails("corrupt", file["file_path"], "two deletion vectors"):
        rows(table)


@pytest.mark.parametrize(("deleted_at", "left"), [(1, [1, 2, 3]), (2, [2]), (3, [2])])
def test_a_position_delete_applies_unless_it_is_older(create, deleted_at, left):
    table = create(columns(id="int"))
    a, b = table.data(id=[1, 2]), table.data(id=[3])
    commits = {1: [], 2: [a, b], 3: []}
    commits[deleted_at].append(table.position_deletes((a, 0), (b, 0)))
    for files in commits.values():
        table.commit(*files)
    assert rows(table) == left


def test_a_delete_of_a_file_that_was_compacted_away_changes_nothing(create):
    table = create(columns(id="int"))
    table.commit(old := table.data(id=[1, 2]), kept := table.data(id=[3, 4]))
    table.commit(table.position_deletes((old, 0)), table.position_deletes((old, 1), (kept, 1)))
    table.commit(table.data(id=[5, 6]) | {"sequence_number": 1}, removed=[old])
    assert rows(table) == [3, 5, 6]


def test_positions_that_repeat_or_lie_past_the_end_are_harmless(create):
    table = create(columns(id="int"))
    table.commit(file := table.data(id=[1, 2, 3]))
    table.commit(table.position_deletes((file, 0), (file, 0), (file, 2**40)), table.position_deletes((file, 0)))
    assert rows(table) == [2, 3]


def test_a_negative_position_is_named(create):
    table = create(columns(id="int"))
    table.commit(file := table.data(id=[1]), deletes := table.position_deletes((file, -1)))
    with fails("corrupt", deletes["file_path"], "-1"):
        rows(table)


def test_deletes_name_the_recorded_path_of_a_moved_table(create):
    table = create(columns(id="int"), version=3, location="s3://lake/table")
    table.commit(a := table.data(id=[1, 2]), b := table.data(id=[3, 4]), c := table.data(id=[5, 6, 7]))
    table.commit(table.position_deletes((a, 0), (c, 0)), table.position_deletes((c, 1)), *table.vectors((b, [1])))
    assert rows(table, select="id _file") == [(2, a["file_path"]), (3, b["file_path"]), (7, c["file_path"])]


@pytest.mark.parametrize(
    ("where", "left"),
    [
        ("a >= 2", [(2, 1), (3, None)]),
        ("a = 1 AND b IS NULL", []),
        ("a = 1 OR c = 9", [(1, 1), (2, 1), (3, None)]),
        ("a < 3 AND 10 / b > 1", [(1, 1), (2, 1)]),
    ],
)
def test_a_filter_on_the_keys_brings_no_deleted_row_back(create, where, left):
    table = create(columns(a="int", b="int", c="int"))
    table.commit(table.data(a=[1, 1, 2, 2, 3], b=[1, None, 0, 1, None], c=[9] * 5))
    table.commit(table.equality_deletes(a=[1, 2], b=[None, 0]))
    assert rows(table, where, "a b") == left
