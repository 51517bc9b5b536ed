"""What `explain` says of a term that prunes nothing, and of a filter that may not mean what it seems to."""

from datetime import date

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import columns
from .checks import scan

NO_BOUNDS = {"lower_bounds": {}, "upper_bounds": {}}


def diagnoses(table, where):
    return [term["diagnosis"] for term in scan(table, where).explain().to_dict()["terms"]]


@pytest.fixture
def scattered(create):
    """Every file has a low, a high and a null value in each column."""
    table = create(columns(x="int", y="int", s="string"))
    table.commit(*(table.data(x=[n, 100, None], y=[n, 100, None], s=["a", "z", None]) for n in range(4)))
    return table


@pytest.mark.parametrize(
    ("where", "cause", "reason", "advice"),
    [
        ("x = 50", "overlapping_bounds", "100% of the 4 files", "Sort or partition the table by x"),
        ("x = 50 OR s = 'm'", "overlapping_bounds", "x and s", "Sort"),
        ("x = 50 OR (y = 50 AND s LIKE '%m')", "overlapping_bounds", "100%", "Sort"),
        ("x >= 1", "unselective", "75% of the 4 files", "Narrow"),
        ("x != 50", "exclusion", "leaves out", "List the values"),
        ("x IS NULL", "scattered_nulls", "null", "Sort"),
        ("x < y", "opaque", "compares two columns", "with a constant"),
        ("s NOT LIKE '%m%'", "opaque", "pattern", "prefix"),
        ("lower(s) = 'm'", "opaque", "computed", "bare column"),
        ("x = 50 OR y + 1 = 50", "opaque", "Its part y + 1 = 50", "bare column"),
        ("_pos = 1", "no_metrics", "metadata columns", "_file"),
    ],
)
def test_a_term_that_prunes_nothing_gets_its_cause(scattered, where, cause, reason, advice):
    [found] = diagnoses(scattered, where)
    assert found["cause"] == cause
    assert reason in found["reason"]
    assert advice in found["advice"]
    assert f"why: {found['reason']}\n    try: {found['advice']}" in str(scan(scattered, where).explain())


@pytest.mark.parametrize(
    ("lacking", "cause", "share"),
    [(3, "no_metrics", "100%"), (2, "no_metrics", "67%"), (1, "overlapping_bounds", "67%")],
)
def test_the_cause_is_that_of_most_files(create, lacking, cause, share):
    table = create(columns(x="int"))
    table.commit(*(table.data(x=[0, 9]) | (NO_BOUNDS if n < lacking else {}) for n in range(3)))
    [found] = diagnoses(table, "x = 5")
    assert found["cause"] == cause
    assert f"{share} of the 3 files" in found["reason"]
    assert ("write.metadata.metrics.column.x " in found["advice"]) == (cause == "no_metrics")


def test_a_struct_is_better_tested_by_a_field(orders):
    [found] = diagnoses(icesift.open(orders.location()), "customer IS NULL")
    assert found["cause"] == "no_metrics"
    assert "a struct's field" in found["advice"]


def test_only_files_that_are_left_count(create):
    table = create(columns(x="int", y="int"))
    table.commit(table.data(x=[0, 9], y=[1, 1]), *(table.data(x=[5], y=[2]) for _ in range(3)))
    overlapping, pruning = diagnoses(table, "x = 5 AND y = 1")
    assert "100% of the 1 file left" in overlapping["reason"]
    assert pruning is None
    assert diagnoses(table, "x = 5 AND y = 3") == [None, None]


def test_a_bucket_is_blamed_only_for_a_range(create):
    table = create(columns(x="int"), "bucket[1](x)")
    table.commit(table.data(0, x=[0, 1000]), table.data(0, x=[1, 999]))
    causes = [diagnoses(table, where)[0]["cause"] for where in ("x > 500", "x BETWEEN 5 AND 500", "x IN (5, 500)")]
    assert causes == ["range_on_bucket", "range_on_bucket", "overlapping_bounds"]


def test_a_bucket_is_not_blamed_beside_an_ordered_transform(create):
    table = create(columns(x="int"), "bucket[1](x)", "truncate[1000](x)")
    table.commit(table.data(0, 0, x=[0, 999]))
    assert diagnoses(table, "x > 500")[0]["cause"] == "overlapping_bounds"


def test_plain_files_are_pruned_only_by_their_folders(tmp_path):
    for folder in "j=1/k=1", "j=1/k=2":
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"x": [1]}), tmp_path / folder / "rows.parquet")
    found = diagnoses(icesift.open_files(tmp_path), "k = 1 AND j = 1 AND x = 1")
    assert [it and it["cause"] for it in found] == [None, "unselective", "no_metrics"]


def test_a_long_list_of_terms_says_that_it_is_cut_short(scattered):
    report = scan(scattered, " AND ".join(f"s LIKE '%{n}'" for n in range(30))).explain()
    assert (len(report.to_dict()["terms"]), report.to_dict()["term_count"]) == (20, 30)
    assert "Terms (first 20 of 30)" in str(report)


@pytest.mark.parametrize(
    ("where", "is_noted"),
    [
        ("at = '2024-02-29'", True),
        ("DATE '2024-02-29' = at", True),
        ("at != '2024-02-29'", True),
        ("at IS NOT DISTINCT FROM '2024-02-29'", True),
        ("at IN ('2024-01-01 12:00', '2024-02-29')", True),
        ("at = :date", True),
        ("at IN :texts", True),
        ("at = '2024-02-29 00:00:00'", False),
        ("at = TIMESTAMPTZ '2024-02-29 00:00:00'", False),
        ("at >= '2024-02-29'", False),
        ("day = '2024-02-29'", False),
    ],
)
def test_a_timestamp_that_must_equal_a_bare_date_is_noted(create, where, is_noted):
    table = create(columns(at="timestamptz", day="date"))
    report = scan(table, where, params={"date": date(2024, 2, 29), "texts": ["2024-02-29"]}).explain()
    notes = report.to_dict()["notes"]
    assert len(notes) == is_noted
    assert all("at >= '2024-02-29' AND at < '2024-03-01'" in note and note in str(report) for note in notes)
