"""A table's changes, against its snapshots' rows and against Spark's changelog view."""

import json
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path
from random import Random

import icesift
import pyarrow as pa
from generators import arrays
from generators.schemas import SPARK_TYPES, first_schema

from . import evolution
from .writer import Writer

CHANGE_COLUMNS = ["_change_type", "_change_ordinal", "_commit_snapshot_id"]


def texts(rows, schema):
    """Unlike the values, these can be counted, and tell -0.0 from 0.0."""
    return [repr(row) for row in arrays.to_rows(rows.select([field["name"] for field in schema["fields"]]), schema)]


def opened(writer, name, change):
    """The table under a copy of its metadata, as `change` leaves that."""
    folder = Path(writer.location, "metadata")
    metadata = json.loads((folder / f"v{(folder / 'version-hint.text').read_text()}.metadata.json").read_text())
    change(metadata)
    (path := folder / f"{name}.json").write_text(json.dumps(metadata))
    return icesift.open(path), metadata


def check_replays(writer, most_pairs):
    table, metadata = opened(writer, "whole", lambda _: None)
    snapshots, ids = {it["snapshot-id"]: it for it in metadata["snapshots"]}, [table.snapshot_id]
    while ids[0]:
        ids.insert(0, snapshots[ids[0]].get("parent-snapshot-id"))

    schemas, pairs = {schema["schema-id"]: schema for schema in metadata["schemas"]}, [*combinations(ids, 2)]

    @cache
    def rows_at(id, schema_id):
        """A snapshot's rows, as if it had been written under the schema of a later one."""

        def relabel(metadata):
            metadata["snapshots"] = [snapshot | {"schema-id": schema_id} for snapshot in metadata["snapshots"]]

        rows = opened(writer, "relabelled", relabel)[0].scan(snapshot_id=id).to_arrow()
        return Counter(texts(rows, schemas[schema_id]))

    change_types = Counter()
    for since, until in Random(0).sample(pairs, most_pairs or len(pairs)):
        schema = schemas[snapshots[until]["schema-id"]]
        changes = table.changes(since, until).to_arrow()
        replayed = Counter(rows_at(since, schema["schema-id"]) if since else [])
        for row, change_type in zip(texts(changes, schema), changes["_change_type"].to_pylist(), strict=True):
            replayed[row] += 1 if change_type == "INSERT" else -1
            change_types[change_type] += 1
            assert replayed[row] >= 0, f"{row} is deleted after {since}, but was not there"
        assert +replayed == rows_at(until, schema["schema-id"]), (since, until)

        if since and snapshots[until]["parent-snapshot-id"] == since:

            def expire(metadata, id=since):
                metadata["snapshots"] = [it for it in metadata["snapshots"] if it["snapshot-id"] != id]

            without_start = opened(writer, "expired", expire)[0].changes(since, until).to_arrow()
            assert Counter(texts(without_start, schema)) == Counter(texts(changes, schema)), since
    assert change_types["DELETE"] > 0


def check_against_spark(spark, seed, version):
    """Spark's view refuses delete files, can't sort by a map or a variant, and cancels no row that has bytes."""
    rng, types = (
        Random(seed),
        [it for it in SPARK_TYPES if not it.startswith(("variant", "unknown", "binary", "fixed"))],
    )
    writer = Writer(spark, rng, f"changes_v{version}_seed{seed}", first_schema(types, nested=False), version, True)
    # The vectorized reader refuses some of the encodings that the writer picks.
    writer.set({"read.parquet.vectorization.enabled": "false"})
    writer.append()
    writer.delete("copy-on-write")
    evolution.promote(writer)
    writer.append()
    writer.compact()
    writer.update("copy-on-write")
    writer.sql(f"CALL lake.system.create_changelog_view(table => '{writer.name}', changelog_view => 'changes')")
    expected = pa.Table.from_batches(spark.sql("SELECT * FROM changes")._collect_as_arrow())
    found = icesift.open(writer.location).changes().to_arrow()

    def counted(changes):
        labels = (changes[name].to_pylist() for name in CHANGE_COLUMNS)
        return Counter(zip(texts(changes, writer.schema()), *labels, strict=True))

    ours, sparks = counted(found), counted(expected)
    assert ours == sparks, (ours - sparks, sparks - ours)
    assert len({*found["_change_ordinal"].to_pylist()}) == 4
