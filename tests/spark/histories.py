"""The tables, as seeded histories. Each gives its writer, and for each of `STATES` the arguments that scan it."""

from datetime import UTC, datetime, timedelta
from random import Random

from generators.schemas import LIBRARY_TYPES, SPARK_TYPES, columns, first_schema
from generators.specs import deal_specs

from . import evolution
from .writer import Writer

STATES = ["early", "tag", "branch", "as_of", "current"]


def by_spark(spark, seed, version):
    rng = Random(f"{seed} {version}")
    # Every other version 3 table is upgraded on the way, and so has position delete files and rows without ids.
    first_version = 2 if version == 3 and seed % 2 == 0 else version
    schema = first_schema(SPARK_TYPES, nested=True)
    writer = Writer(spark, rng, f"v{version}_seed{seed}", schema, first_version, uses_spark=True)
    # The three versions of one seed share out all the transforms.
    specs = deal_specs(Random(seed), columns(writer.schema()), 9)[version - 1 :: 3]
    mode = "merge-on-read" if version > 1 else "copy-on-write"
    states = {"tag": {"ref": "audited"}, "branch": {"ref": "side"}, "current": {}}

    writer.append()
    writer.partition_by(specs[0])
    writer.append()
    writer.delete(mode, granularity="partition")
    if version > 1:
        writer.delete_equal(["id"], everywhere=False)
        writer.delete_equal(["any_int", "any_string", "key_date"], everywhere=True)
    states["early"] = {"snapshot_id": writer.table.currentSnapshot().snapshotId()}

    writer.set({"format-version": version})
    evolution.promote(writer)
    evolution.add_columns(writer)
    writer.partition_by(specs[1])
    writer.append()
    writer.update(mode)
    if version > 1:
        writer.delete(mode, granularity="file")
        writer.delete_equal(["id", "any_decimal9", "any_timestamptz"], everywhere=False)
    writer.table.manageSnapshots().createTag("audited", writer.table.currentSnapshot().snapshotId()).commit()
    writer.table.manageSnapshots().createBranch("side").commit()

    evolution.replace_columns(writer)
    writer.partition_by(specs[2])
    writer.append(branch="side")
    writer.append()
    writer.compact()
    states["as_of"] = {"as_of": last_commit_time(writer)}

    evolution.rename_and_reorder(writer)
    writer.delete(mode, granularity=rng.choice(["file", "partition"]))
    if version > 1:
        writer.compact_deletes()
    writer.merge_manifests()
    return writer, states


def by_library(spark, seed):
    """A version 3 table of the types that Spark lacks."""
    rng = Random(seed)
    schema = first_schema([*LIBRARY_TYPES, "int", "string"], nested=False)
    writer = Writer(spark, rng, f"library_seed{seed}", schema, 3, uses_spark=False)
    specs = deal_specs(rng, columns(writer.schema()), 6)
    states = {"tag": {"ref": "audited"}, "branch": {"ref": "side"}, "current": {}}

    def append_under(*specs):
        for spec in specs:
            writer.partition_by(spec)
            writer.append()

    writer.append()
    append_under(specs[0], specs[1])
    writer.delete_equal(["id"], everywhere=False)
    states["early"] = {"snapshot_id": writer.table.currentSnapshot().snapshotId()}

    evolution.promote(writer)
    evolution.add_columns(writer)
    append_under(specs[2], specs[3])
    writer.delete_equal(["any_time", "any_timestamp_ns"], everywhere=True)
    writer.table.manageSnapshots().createTag("audited", writer.table.currentSnapshot().snapshotId()).commit()
    writer.table.manageSnapshots().createBranch("side").commit()

    append_under(specs[4])
    writer.append(branch="side")
    writer.delete_equal(["id", "any_timestamptz_ns"], everywhere=False)
    states["as_of"] = {"as_of": last_commit_time(writer)}

    evolution.rename_and_reorder(writer)
    append_under(specs[5])
    return writer, states


def last_commit_time(writer):
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=writer.table.currentSnapshot().timestampMillis())
