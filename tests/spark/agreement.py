"""icesift agrees with Java. scripts/test-spark runs this file, whose name keeps plain pytest from collecting it.

SEEDS lists the histories to write, and FILTERS is how many filters to try on each state of each table.
PAIRS is how many pairs of each table's snapshots have their changes replayed, and 0 is all of them.
"""

import os
from functools import partial
from random import Random
from types import SimpleNamespace

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from caching import InEveryCache
from generators import arrays
from generators.filters import Filters, for_icesift
from generators.schemas import columns

from . import changelogs, histories
from .jvm import start_spark
from .oracle import Oracle
from .widenings import is_excused

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0 1").split()]
FILTERS = int(os.environ.get("FILTERS", "60"))
PAIRS = int(os.environ.get("PAIRS", "0"))
TABLES = {f"{name}-seed{seed}": (name, seed) for seed in SEEDS for name in ["v1", "v2", "v3", "library"]}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with start_spark(tmp_path_factory.mktemp("warehouse")) as spark:
        yield spark


@pytest.fixture(scope="module", params=TABLES)
def history(request, spark):
    name, seed = TABLES[request.param]
    return histories.by_library(spark, seed) if name == "library" else histories.by_spark(spark, seed, int(name[1]))


@pytest.fixture(params=histories.STATES)
def case(request, history):
    writer, states = history
    state, rng = states[request.param], Random(request.node.name)
    oracle, table = Oracle(writer, state), InEveryCache(writer.location)
    filters = Filters(rng, columns(oracle.schema), writer.rows.values, writer.uses_spark).many(FILTERS)

    def scan(row_filter="true", selected=oracle.selection):
        return table.scan(row_filter, selected, **state)

    return SimpleNamespace(rng=rng, oracle=oracle, filters=filters, scan=scan)


def place(row):
    return row["_file"], row["_pos"]


def test_rows_are_those_that_java_reads(case):
    expected, verdicts = case.oracle.read(case.filters)
    whole = case.scan().to_arrow()
    rows = arrays.to_rows(whole, case.oracle.row_type)

    assert sorted(map(place, rows)) == sorted(map(place, expected))
    assert case.scan().count() == len(expected)
    numbers = {place(row): number for number, row in enumerate(expected)}
    order = [numbers[place(row)] for row in rows]
    for row, number in zip(rows, order, strict=True):
        for name, value in row.items():
            # Unlike equality, this tells -0.0 from 0.0.
            assert repr(value) == repr(expected[number][name]), f"{name} at {place(row)}"

    # `whole` is now known to hold Java's values, so each filter's rows can be cut from it.
    def agrees(text, verdict):
        kept = whole.filter(pa.array([verdict[number] for number in order]))
        # Most scans take few columns, which is quicker and leaves out those of the filter.
        some = [*dict.fromkeys(["_file", "_pos", *case.rng.sample(whole.column_names, 3)])]
        names = whole.column_names if case.rng.random() < 0.1 else some
        return case.scan(text, names).to_arrow().equals(kept.select(names)) and case.scan(text).count() == len(kept)

    texts = map(for_icesift, case.filters)
    wrong = [text for text, verdict in zip(texts, verdicts, strict=True) if not agrees(text, verdict)]
    assert not wrong, "\n".join(wrong)
    assert sum(any(verdict) and not all(verdict) for verdict in verdicts) > FILTERS / 2, "too few filters select"


def test_no_file_is_planned_that_java_skips(case):
    files, plans = case.oracle.files(), case.oracle.plans(case.filters)
    assert {task.path for task in case.scan().plan_files()} == set(files)

    for filter_, plan in zip(case.filters, plans, strict=True):
        text = for_icesift(filter_)
        for task in case.scan(text).plan_files():
            if task.path not in plan:
                [wider_plan] = case.oracle.plans([filter_], ignore=partial(is_excused, file=files[task.path]))
                assert task.path in wider_plan, f"{text} leaves {task.residual}"

    assert sum(0 < len(plan) < len(files) for plan in plans) > FILTERS / 2, "too few filters prune"


def test_history_has_the_files_that_it_is_meant_to(history):
    writer, states = history
    tasks = [task for state in states.values() for task in icesift.open(writer.location).scan(**state).plan_files()]
    footers = [pq.read_metadata(path) for path in {task.path for task in tasks}]
    assert any(footer.num_row_groups > 1 for footer in footers)
    ids = [footer.row_group(0).column(0) for footer in footers]
    assert {"PLAIN", "DELTA_BINARY_PACKED"} <= {encoding for chunk in ids for encoding in chunk.encodings}

    def delete_kind(path):
        return "vector" if path.endswith(".puffin") else "position" if "pos" in pq.read_schema(path).names else "key"

    kinds = set(map(delete_kind, {path for task in tasks for path in task.delete_files}))
    by_position = {1: set(), 2: {"position"}, 3: {"vector"}}[writer.version()] if writer.uses_spark else set()
    assert kinds >= by_position | ({"key"} if writer.version() > 1 else set())


def test_changes_lead_from_every_snapshot_to_every_later_one(history):
    changelogs.check_replays(history[0], PAIRS)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_changes_are_those_of_sparks_changelog(spark, seed, version):
    changelogs.check_against_spark(spark, seed, version)
