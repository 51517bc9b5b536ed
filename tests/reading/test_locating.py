"""Which metadata file a folder means, when it holds two tables or is being written to."""

import json
import os
import threading

import icesift
import pytest

from .builder import columns
from .checks import fails, rows


@pytest.fixture
def save(create):
    """Saves versions of tables in one folder. A table's only row is its number, and so is its age by default."""
    table = create(columns(id="int"))

    def save(number, *names, updated=None):
        table.manifests = []
        table.metadata["current-snapshot-id"] = None
        table.commit(table.data(id=[number]))
        table.metadata |= {"table-uuid": f"uuid-{number}", "last-updated-ms": updated or number}
        for name in names:
            table.save(f"{name}.metadata.json")
        return table.folder

    return save


def hint(folder, text):
    (folder / "metadata/next-hint").write_text(text)
    os.replace(folder / "metadata/next-hint", folder / "metadata/version-hint.text")


@pytest.mark.parametrize(
    ("dropped", "created", "hinted"),
    [
        ("v1 v2 v3 v4 v5", "v1 v2", "2"),
        ("v1 v2 v3 v4 v5", "v1 v2", "1"),
        ("v1 v2 v3 v4 v5", "v1 v2", "5"),
        ("v1 v2 v3 v4 v5", "v1 v2", None),
        ("v1 v2 v3 v4 v5", "v3", "3"),
        ("0-a 1-a 2-a 3-a", "0-b 1-b", None),
        ("8-a 9-a", "0-b 1-b", None),
        ("0-a 1-a 2-a 3-a 4-a", "2-b 3-b", None),
        ("0-a 1-a", "0-b 1-b 2-b", None),
    ],
)
def test_a_table_that_was_created_again_opens_as_the_new_one(save, dropped, created, hinted):
    save(1, *dropped.split())
    *earlier, latest = created.split()
    save(2, *earlier)
    folder = save(2, latest, updated=3)
    if hinted:
        hint(folder, hinted)
    table = icesift.open(folder)
    assert rows(table) == [2]
    assert table.describe().to_dict()["metadata_file"].endswith(f"/{latest}.metadata.json")


def test_two_tables_of_one_age_are_told_apart_only_by_a_hint(save):
    save(1, "v5", updated=7)
    folder = save(2, "v2", updated=7)
    with fails("invalid_argument", "v5.metadata.json", "uuid-1", "v2.metadata.json", "uuid-2"):
        icesift.open(folder)
    hint(folder, "2")
    assert rows(icesift.open(folder)) == [2]


def test_many_generations_open_as_the_last(save):
    for number in range(1, 10):
        save(number, *(f"{version}-{number}" for version in range(12 - number)))
    assert rows(icesift.open(save(10, "0-0", "1-0"))) == [10]


def test_a_dropped_table_may_have_no_uuid(save):
    path = save(1, "v5") / "metadata/v5.metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"table-uuid": None}))
    assert rows(icesift.open(save(2, "v1"))) == [2]


def test_a_lone_empty_version_may_be_a_failed_creation(save):
    save(1, "0-a", "1-a")
    folder = save(2, "0-b")
    path = folder / "metadata/0-b.metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"current-snapshot-id": None}))
    with fails("invalid_argument", "1-a.metadata.json", "0-b.metadata.json"):
        icesift.open(folder)
    hint(folder, "1-a")
    assert rows(icesift.open(folder)) == [1]


def test_a_version_that_is_still_being_written_is_waited_for(save):
    folder = save(1, "v1", "v2")
    path = folder / "metadata/v2.metadata.json"
    content = path.read_text()
    path.write_text("")
    with fails("corrupt", "v2.metadata.json"):
        icesift.open(folder)
    writer = threading.Timer(0.01, path.write_text, [content])
    writer.start()
    assert rows(icesift.open(folder)) == [1]
    writer.join()


def test_a_damaged_old_version_is_not_needed(save):
    folder = save(1, "v1", "v2")
    (folder / "metadata/v1.metadata.json").write_text("{")
    assert rows(icesift.open(folder)) == [1]


def test_extensions_may_be_in_any_case(save):
    folder = save(1, "v1")
    path = (folder / "metadata/v1.metadata.json").rename(folder / "metadata/v1.METADATA.JSON")
    assert rows(icesift.open(folder)) == rows(icesift.open(path)) == [1]


@pytest.mark.parametrize("kept", [3, 2000], ids=["old versions deleted", "a long listing"])
def test_commits_land_while_a_folder_is_opened(save, kept):
    folder = save(1, *(f"v{version}" for version in range(1, kept + 1)))
    metadata, stop = folder / "metadata", threading.Event()
    content = (metadata / "v1.metadata.json").read_text()

    def commit():
        version = kept
        while not stop.wait(0.001):
            version += 1
            (metadata / "draft").write_text(content)
            os.replace(metadata / "draft", metadata / f"v{version}.metadata.json")
            hint(folder, str(version))
            (metadata / f"v{version - kept}.metadata.json").unlink()

    writer = threading.Thread(target=commit)
    writer.start()
    try:
        schemas = {tuple(icesift.open(folder).schema.names) for _ in range(60)}
    finally:
        stop.set()
        writer.join()
    assert schemas == {("id",)}


def test_a_hint_that_stays_ahead_names_a_missing_file(save):
    hint(folder := save(1, "v1"), "2")
    with fails("not_found", "version-hint.text names 2"):
        icesift.open(folder)
