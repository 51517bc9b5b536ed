"""What can't be read is refused by name, and only by the scans that need it."""

import pytest

from .builder import columns
from .checks import fails, rows, scan

UNREADABLE = pytest.mark.parametrize(
    ("change", "feature"),
    [({"file_format": "ORC"}, "ORC"), ({"file_format": "avro"}, "Avro"), ({"key_metadata": b"key"}, "encrypt")],
)


@pytest.fixture
def table(create):
    table = create(columns(id="int", p="int"), "identity(p)", version=3)
    table.commit(table.data(1, id=[1]))
    return table


def assert_only_partition_2_is_refused(table, *words):
    assert rows(table, "p = 1") == [(1, 1)]
    with fails("unsupported", *words):
        scan(table).to_arrow()


@UNREADABLE
def test_a_data_file(table, change, feature):
    table.commit(file := table.data(2, id=[2, 3]) | change)
    assert_only_partition_2_is_refused(table, file["file_path"], feature)
    assert (scan(table).count(), len(scan(table).plan_files())) == (3, 2)
    assert feature in scan(table, "p = 2").explain().to_dict()["file_plan"]["error"]


@UNREADABLE
@pytest.mark.parametrize("by_position", [True, False])
def test_a_delete_file(table, change, feature, by_position):
    table.commit(file := table.data(2, id=[2]))
    deletes = table.position_deletes((file, 0)) if by_position else table.equality_deletes(2, id=[2])
    table.commit(deletes | change)
    assert_only_partition_2_is_refused(table, deletes["file_path"], feature)
    with fails("unsupported", feature):
        scan(table).count()


def test_an_encrypted_vector(table):
    file = table.data(2, id=[2])
    [vector] = table.vectors((file, [0]))
    table.commit(file, vector | {"key_metadata": b"key"})
    assert_only_partition_2_is_refused(table, vector["file_path"], "encrypt")


def test_an_encrypted_footer(table):
    table.commit(file := table.data(2, id=[2]))
    path = table.local(file["file_path"])
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PARE"))
    assert_only_partition_2_is_refused(table, file["file_path"], "encrypt")


def test_an_encrypted_manifest(table):
    table.commit(table.data(2, id=[2]), listed={"key_metadata": b"key"})
    assert_only_partition_2_is_refused(table, table.manifests[-1]["manifest_path"], "encrypt")


def test_an_encrypted_snapshot(table):
    table.commit(table.data(2, id=[2]))
    first, second = table.metadata["snapshots"]
    second["key-id"] = "key"
    assert rows(table, snapshot_id=first["snapshot-id"]) == [(1, 1)]
    with fails("unsupported", "encrypt"):
        rows(table)


def test_a_newer_format(table):
    table.metadata["format-version"] = 4
    with fails("unsupported", "v1.metadata.json", "version 4"):
        table.open()
