"""Manifests and manifest lists, as Avro."""

import dataclasses

import fastavro

from .types import bounds_of

EXISTING, ADDED, DELETED = range(3)
SYNC_MARKER = b"sixteen  bytes !"
AVRO_TYPES = {
    "boolean": "boolean",
    "int": "int",
    "date": "int",
    "float": "float",
    "double": "double",
    "string": "string",
    "binary": "bytes",
    "uuid": "bytes",
}


@dataclasses.dataclass
class Entry:
    file: dict
    status: int = ADDED
    sequence_number: int | None = None


def record(name, *fields):
    """Every field may be null, so that a test can leave any of them out."""
    return {
        "type": "record",
        "name": name,
        "fields": [
            {"name": name, "field-id": id, "type": ["null", type], "default": None} for id, name, type in fields
        ],
    }


def array(items):
    return {"type": "array", "items": items}


def by_column(key_id, type):
    pair = [{"name": "key", "field-id": key_id, "type": "int"}, {"name": "value", "field-id": key_id + 1, "type": type}]
    return array({"type": "record", "name": f"k{key_id}", "fields": pair})


def entry_schema(spec):
    partition = [(field["field-id"], field["name"], AVRO_TYPES.get(field["result"], "long")) for field in spec]
    file = record(
        "r2",
        (134, "content", "int"),
        (100, "file_path", "string"),
        (101, "file_format", "string"),
        (102, "partition", record("r102", *partition)),
        (103, "record_count", "long"),
        (104, "file_size_in_bytes", "long"),
        (109, "value_counts", by_column(119, "long")),
        (110, "null_value_counts", by_column(121, "long")),
        (137, "nan_value_counts", by_column(138, "long")),
        (125, "lower_bounds", by_column(126, "bytes")),
        (128, "upper_bounds", by_column(129, "bytes")),
        (131, "key_metadata", "bytes"),
        (135, "equality_ids", array("int")),
        (142, "first_row_id", "long"),
        (143, "referenced_data_file", "string"),
        (144, "content_offset", "long"),
        (145, "content_size_in_bytes", "long"),
    )
    return record("manifest_entry", (0, "status", "int"), (3, "sequence_number", "long"), (2, "data_file", file))


SUMMARY_SCHEMA = record(
    "r508",
    (509, "contains_null", "boolean"),
    (518, "contains_nan", "boolean"),
    (510, "lower_bound", "bytes"),
    (511, "upper_bound", "bytes"),
)
LIST_SCHEMA = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
    (512, "added_rows_count", "long"),
    (513, "existing_rows_count", "long"),
    (507, "partitions", array(SUMMARY_SCHEMA)),
    (519, "key_metadata", "bytes"),
    (520, "first_row_id", "long"),
)


def write_avro(path, schema, records, codec, header=None):
    """Each record gets a block of its own."""
    with path.open("wb") as out:
        fastavro.writer(out, schema, records, codec, sync_interval=1, metadata=header, sync_marker=SYNC_MARKER)


def write_manifest(path, entries, spec_id, spec, codec):
    """Gives what a manifest list says of its contents."""

    def as_avro(entry):
        file = dict(entry.file, partition=dict(zip((f["name"] for f in spec), entry.file["partition"], strict=True)))
        for name in file:
            if name.endswith(("_counts", "_bounds")) and file[name] is not None:
                file[name] = [{"key": key, "value": value} for key, value in file[name].items()]
        return {"status": entry.status, "sequence_number": entry.sequence_number, "data_file": file}

    def summary(position, field):
        values = [entry.file["partition"][position] for entry in entries]
        lower, upper = bounds_of(field["result"], values)
        has_nan = any(value != value for value in values)
        return {"contains_null": None in values, "contains_nan": has_nan, "lower_bound": lower, "upper_bound": upper}

    write_avro(path, entry_schema(spec), map(as_avro, entries), codec, {"partition-spec-id": str(spec_id)})
    added, existing = ([e.file["record_count"] for e in entries if e.status == status] for status in (ADDED, EXISTING))
    return {
        "manifest_length": path.stat().st_size,
        "partition_spec_id": spec_id,
        "content": min(entries[0].file["content"], 1),
        "added_files_count": len(added),
        "existing_files_count": len(existing),
        "deleted_files_count": len(entries) - len(added) - len(existing),
        "added_rows_count": sum(added),
        "existing_rows_count": sum(existing),
        "partitions": [summary(position, field) for position, field in enumerate(spec)],
    }
