"""icesift reads the rows that the writers were given. FILTERS scales how many filters each test tries."""

import os
import shutil
from pathlib import Path
from random import Random

import icesift
import pytest
from caching import InEveryCache
from generators.filters import Filters, for_icesift
from generators.schemas import columns
from reading.questions import check_at_random, check_column

from .comparison import check
from .model import IsNan
from .stripping import Stripper

FILTERS = int(os.environ.get("FILTERS", "12"))


@pytest.fixture
def rng(request):
    return Random(request.node.name)


def filters_for(rng, written, model):
    return Filters(rng, columns(model.schema), written.values, with_opaque_terms=False)


def test_filters_keep_the_rows_that_were_written(written, rng):
    table, model = InEveryCache(written.location), written.current
    random = filters_for(rng, written, model)
    # Each column that may have been a partition's source gets a test of its own.
    filters = [random.term(column) for column in random.columns if "key_" in column.name] + random.many(FILTERS)
    filters += [IsNan(column) for column in random.columns if column.type in ("float", "double")]
    check(table, model, filters, rng)

    assert sum(0 < len(model.matching(each)) < len(model.rows) for each in filters) > len(filters) / 4, "few select"
    files = len(table.scan().plan_files())
    assert any(len(table.scan(for_icesift(each)).plan_files()) < files for each in filters), "no filter prunes"


def test_top_n_and_aggregates_agree_with_a_plain_scan(written, rng):
    table = InEveryCache(written.location)
    values = [
        f'"{field.name}"' for field in table.schema if not field.type.num_fields and "variant" not in str(field.type)
    ]
    for name in values:
        if "key_" in name:
            check_column(table, name)
    for where in ["true"] * 4 + [*map(for_icesift, filters_for(rng, written, written.current).many(FILTERS // 3))]:
        check_at_random(table, where, rng, values, ["id"])


def test_old_snapshots_have_the_rows_of_their_time(written, rng):
    table = InEveryCache(written.location)
    for snapshot_id, model in rng.sample(list(written.snapshots.items()), 2):
        check(table, model, filters_for(rng, written, model).many(FILTERS // 4), rng, snapshot_id)


def test_the_metadata_tables_list_the_files_that_a_scan_reads(written):
    table = icesift.open(written.location)
    for name in "snapshots", "history", "refs", "manifests", "files", "partitions":
        getattr(table.inspect, name)().validate(full=True)
    files = table.inspect.files().select(["content", "file_path", "record_count"]).to_pylist()
    data = [(file["file_path"], file["record_count"]) for file in files if file["content"] == 0]
    assert [file for file in data if file[1]] == [(task.path, task.record_count) for task in table.scan().plan_files()]
    assert sum(table.inspect.partitions()["file_count"].to_pylist()) == len(data)


@pytest.mark.parametrize("share", [0.5, 1])
def test_rows_are_the_same_without_statistics(written, share, rng, tmp_path):
    copy = shutil.copytree(written.location, tmp_path / Path(written.location).name)
    Stripper(copy, lambda: rng.random() < share).strip()
    table, model = InEveryCache(copy), written.current
    check(table, model, filters_for(rng, written, model).many(FILTERS // 3), rng)

    if share == 1:
        # No id is negative, which only statistics could have told.
        assert len(table.scan("id < 0").plan_files()) == len(table.scan().plan_files())
