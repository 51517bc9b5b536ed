"""Which snapshot a scan reads, and with which schema."""

import pytest

from .builder import columns, field
from .checks import fails, rows, scan

FIRST, SECOND = 101, 102


@pytest.fixture
def table(create):
    """Commits on 1, 2 and 3 January 2024: ids 1 and 2, then 3 with a new schema, then a delete of 1."""
    table = create(columns(id="int", old="string"))
    table.commit(table.data(id=[1, 2], old=["a", "b"]))
    table.evolve([field(1, "id", "long"), field(3, "new", "string")])
    table.commit(table.data(id=[3], new=["c"]))
    table.commit(table.equality_deletes(id=[1]))
    table.metadata["refs"] = {kind: {"type": kind, "snapshot-id": FIRST} for kind in ("tag", "branch")}
    return table


@pytest.mark.parametrize(
    "version",
    [{"snapshot_id": FIRST}, {"ref": "tag"}, {"as_of": "2024-01-01"}, {"as_of": "2024-01-02T00:59:59.999+01:00"}],
)
def test_the_past_has_its_own_schema(table, version):
    assert rows(table, "old < 'b'", **version) == [(1, "a")]
    with fails("invalid_filter", "new"):
        scan(table, "new = 'c'", **version)


def test_a_branch_has_the_current_schema(table):
    assert rows(table, "new IS NULL", ref="branch") == [(1, None), (2, None)]


@pytest.mark.parametrize("version", [{}, {"ref": "main"}, {"as_of": "2024-01-03"}, {"as_of": "2999-01-01"}])
def test_the_present_has_every_commit(table, version):
    assert rows(table, **version) == [(2, None), (3, "c")]


def test_a_later_delete_does_not_reach_back(table):
    assert rows(table, select="id", snapshot_id=SECOND) == rows(table, select="id", as_of="2024-01-02") == [1, 2, 3]


def test_a_time_follows_rollbacks(table):
    log = table.metadata["snapshot-log"]
    log.append({"snapshot-id": FIRST, "timestamp-ms": log[-1]["timestamp-ms"] + 1000})
    table.metadata["current-snapshot-id"] = FIRST
    assert rows(table, select="id", as_of="2024-01-03 00:00:00.999") == [2, 3]
    assert rows(table, select="id", as_of="2024-01-03 00:00:01") == [1, 2]


@pytest.mark.parametrize(
    ("version", "words"),
    [
        ({"as_of": "2023-12-31 23:59:59.9999"}, ["2024-01-01T00:00:00"]),
        ({"as_of": "1900-01-01"}, ["2024-01-01T00:00:00"]),
        ({"snapshot_id": 7}, ["7", "expired"]),
        ({"ref": "nope"}, ["nope", "tag", "branch"]),
        ({"ref": "tag", "snapshot_id": FIRST}, ["only one"]),
    ],
)
def test_a_version_that_is_not_there_is_explained(table, version, words):
    with fails("invalid_argument", *words):
        scan(table, **version)
