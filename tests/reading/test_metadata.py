"""Finding a table's files, and reading metadata as real writers leave it."""

import gzip
import json
import shutil

import fastavro
import icesift
import pytest

from .builder import columns
from .builder.manifests import write_avro
from .checks import fails, rows, scan, warns


@pytest.fixture
def table(create):
    table = create(columns(id="int", p="string"), "identity(p)")
    table.commit(table.data("a", id=[1, 2]), table.data("b", id=[3]))
    return table


def ids(source, where="true", **options):
    return rows(icesift.open(source, **options), where, "id")


def hint(table, text):
    (table.folder / "metadata/version-hint.text").write_text(text)


def save_without_rows(table, name):
    (table.folder / "metadata" / name).write_text(json.dumps(table.metadata | {"current-snapshot-id": None}))


@pytest.mark.parametrize(
    ("text", "name"),
    [("3", "v3"), ("3\n", "v3"), ("00003-abc", "00003-abc"), ("00003-abc.metadata.json", "00003-abc")],
)
def test_each_spelling_of_a_version_hint(table, text, name):
    table.save(f"{name}.metadata.json")
    save_without_rows(table, "00003-rival.metadata.json")
    hint(table, text)
    assert ids(table.folder) == [1, 2, 3]


@pytest.mark.parametrize("text", [None, "9"], ids=["no hint", "a hint that lags"])
def test_the_newest_version_opens(table, text):
    save_without_rows(table, "v9.metadata.json")
    table.save("v10.metadata.json")
    if text:
        hint(table, text)
    assert ids(table.folder) == [1, 2, 3]


def test_two_files_that_claim_the_newest_version_are_listed(table):
    names = "00004-a.metadata.json", "00004-b.metadata.json"
    paths = [table.save(name) for name in names]
    with fails("invalid_argument", *names):
        icesift.open(table.folder)
    assert ids(paths[0]) == [1, 2, 3]


@pytest.mark.parametrize("name", ["v1.gz.metadata.json", "v1.metadata.json.gz"])
def test_metadata_may_be_gzipped(table, name):
    path = table.save(name)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert ids(path) == ids(table.folder) == [1, 2, 3]


@pytest.mark.parametrize("current", [{"current-snapshot-id": -1}, {"current-snapshot-id": None}, {}])
def test_a_table_without_snapshots_has_columns_and_no_rows(create, current):
    table = create(columns(id="int"))
    table.metadata |= current
    assert rows(table) == []
    assert scan(table).to_arrow().column_names == ["id"]


@pytest.mark.parametrize("scheme", ["s3", "s3a", "s3n"])
def test_the_schemes_of_s3_name_one_store(create, tmp_path, scheme):
    table = create(columns(id="int"), location="s3a://lake/table")
    table.commit(table.data(id=[1]))
    metadata = shutil.move(table.save(), tmp_path)
    assert ids(metadata, relocate={f"{scheme}://lake/table": table.folder}) == [1]


def test_a_store_that_is_not_supported_is_refused_with_the_remedy(create, tmp_path):
    table = create(columns(id="int"), location="hdfs://lake/table")
    table.commit(table.data(id=[1]))
    with fails("unsupported", "hdfs://lake/table/metadata/list", "relocate"):
        ids(shutil.move(table.save(), tmp_path))


def test_a_copied_table_reads_its_own_files(table, tmp_path):
    table.save()
    copy = shutil.copytree(table.folder, tmp_path / "copy")
    for path in table.folder.glob("*/*"):
        path.write_bytes(b"")
    assert ids(copy) == [1, 2, 3]


@pytest.mark.parametrize("size", [0, 1, 2**40])
def test_recorded_sizes_and_counts_of_deletes_may_be_wrong(create, size):
    table = create(columns(id="int"))
    table.commit(file := table.data(id=[1, 2, 3, 4]) | {"file_size_in_bytes": size}, listed={"manifest_length": size})
    wrong = {"file_size_in_bytes": size, "record_count": size}
    table.commit(table.position_deletes((file, 0), (file, 1)) | wrong, table.equality_deletes(id=[3]) | wrong)
    assert rows(table) == [4]


def reverse_fields(schema):
    if isinstance(schema, list):
        return [reverse_fields(branch) for branch in reversed(schema)]
    if not isinstance(schema, dict):
        return schema
    if schema["type"] == "array":
        return schema | {"items": reverse_fields(schema["items"])}
    fields = [field | {"type": reverse_fields(field["type"])} for field in reversed(schema["fields"])]
    return schema | {"fields": [{key: value for key, value in f.items() if key != "default"} for f in fields]}


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2"])
def test_avro_may_have_any_order_older_names_and_a_bare_header(table, codec):
    for path in table.folder.glob("metadata/*.avro"):
        with path.open("rb") as source:
            reader = fastavro.reader(source)
            schema, records = reader.metadata["avro.schema"], list(reader)
        schema = json.loads(schema.replace("added_files_count", "added_data_files_count"))
        records = [record | {"added_data_files_count": record.get("added_files_count")} for record in records]
        write_avro(path, reverse_fields(schema), records, codec)
    if codec == "bzip2":
        with fails("unsupported", "list-", "bzip2"):
            rows(table)
    else:
        assert rows(table, "p = 'a' AND id > 1") == [(2, "a")]


def test_format_1_may_list_manifests_in_the_snapshot(create):
    table = create(columns(id="int", p="string"), "identity(p)", version=1)
    table.commit(table.data("a", id=[1]), table.data("b", id=[2]))
    metadata, [snapshot] = table.metadata, table.metadata["snapshots"]
    metadata |= {"schema": metadata.pop("schemas")[0], "partition-spec": metadata.pop("partition-specs")[0]["fields"]}
    snapshot["manifests"] = [manifest["manifest_path"] for manifest in table.manifests]
    del metadata["current-schema-id"], metadata["default-spec-id"], snapshot["manifest-list"], snapshot["schema-id"]
    assert rows(table, "p = 'b'") == [(2, "b")]


def test_refs_to_no_snapshot_are_empty(create):
    table = create(columns(id="int"))
    table.metadata["refs"] = {name: {"snapshot-id": -1, "type": "branch"} for name in ("main", "audit")}
    table.metadata["refs"]["odd"] = {"snapshot-id": None}
    table.metadata["snapshot-log"] = [{"snapshot-id": -1, "timestamp-ms": 0}]
    assert [rows(table, **version) for version in ({}, {"ref": "main"}, {"ref": "audit"}, {"as_of": "2024-01-01"})] == [
        []
    ] * 4


@pytest.mark.parametrize(
    ("change", "kind"), [({"type": "interval"}, "unsupported"), ({"initial-default": "x"}, "corrupt")]
)
def test_an_unreadable_column_of_an_old_schema_stops_only_the_scans_that_need_it(create, change, kind):
    table = create(columns(id="int", gone="int"))
    first = table.commit(table.data(id=[1], gone=[1]))
    table.fields[1] |= change
    table.evolve(table.fields[:1])
    assert rows(table) == rows(table, "id = 1", "id", snapshot_id=first) == [1]
    with fails(kind, "column gone of schema 0"):
        scan(table, snapshot_id=first)
    with fails("invalid_filter", "column gone of schema 0"):
        scan(table, "gone = 1", "id", snapshot_id=first)


def test_an_unknown_type_in_the_current_schema_leaves_the_other_columns(create):
    table = create(columns(id="int", odd="int"))
    table.commit(table.data(id=[1], odd=[1]))
    table.fields[1]["type"] = "interval"
    with warns("column odd", "interval"):
        opened = table.open()
    assert (rows(opened, select="id"), opened.describe().to_dict()["rows"]) == ([1], 1)
    with fails("unsupported", "column odd", "interval"):
        scan(opened)
