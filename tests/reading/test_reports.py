"""The figures in `explain` and `describe`."""

import pytest

from .builder import columns
from .checks import scan

WHERE = "p < 2 AND x > 5"


@pytest.fixture
def table(create):
    """Each level rules out one file for `WHERE`. Of the two that are left, one matches whole."""
    table = create(columns(p="int", x="int"), "identity(p)")
    table.commit(table.data(9, x=[6]))
    mixed = table.data(1, x=[1, 2, 3, 9], parquet={"row_group_size": 2})
    table.commit(table.data(2, x=[6]), table.data(1, x=[5]), table.data(1, x=[6, 7]), mixed)
    return table


def test_the_funnel_says_which_term_cut_each_level(table):
    report = scan(table, WHERE).explain().to_dict()
    kept = {level: (counts["kept"], counts["total"]) for level, counts in report["funnel"].items()}
    assert (kept["manifests"], kept["files"], kept["rows"]) == ((1, 2), (2, 5), (6, 9))
    assert report["files_cut_by"] == {"manifest": 1, "partition": 1, "metrics": 1}
    cuts = [
        (term["manifests_cut"], term["files_cut_by_partition"], term["files_cut_by_metrics"])
        for term in report["terms"]
    ]
    assert cuts == [(1, 1, 0), (0, 0, 1)]
    assert [use["files"] for use in report["residuals"]] == [1, 1]
    assert report["analysis"] is None


def test_an_analysis_counts_what_was_read(table):
    analysis = scan(table, WHERE).explain(analyze=True).to_dict()["analysis"]
    assert (analysis["files_opened"], analysis["rows_returned"]) == (2, 3)
    assert (analysis["row_groups"], analysis["rows_examined"]) == ({"kept": 2, "total": 3}, {"kept": 4, "total": 6})


def test_a_table_cannot_put_control_characters_in_a_report(table):
    table.metadata["properties"]["comment"] = "\x1b[2J"
    report = table.open().describe()
    assert report.to_dict()["properties"] == {"comment": "\x1b[2J"}
    assert "[2J" in str(report)
    assert "\x1b" not in str(report)
