"""The figures in `explain` and `describe`."""

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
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


def sizes(report):
    return [(it["spec_id"], it["partition"], it["files"], it["rows"]) for it in report.to_dict()["partitions"]]


def test_partitions_are_summed_over_manifests_and_kept_apart_by_spec(create):
    table = create(columns(p="string", x="int"), "identity(p)")
    gone, first, second = table.data("a", x=[0]), table.data("it's", x=[1, 2]), table.data("it's", x=[3])
    table.commit(first, gone, table.data(None, x=[4]))
    table.commit(second, table.position_deletes((first, 0)), removed=[gone])
    table.partition_by()
    table.commit(table.data(x=[5]))
    report = table.open().describe()
    assert sizes(report) == [(0, {"p1000": None}, 1, 1), (0, {"p1000": "it's"}, 2, 3), (1, {}, 1, 1)]
    assert report.to_dict()["partitions"][1]["bytes"] == first["file_size_in_bytes"] + second["file_size_in_bytes"]
    assert ["0", "p1000='it''s'", "2", "3"] in [line.split()[:4] for line in str(report).splitlines()]
    assert (report.to_dict()["files"], report.to_dict()["rows"]) == (4, 5)


def test_the_text_has_only_the_largest_partitions(create):
    table = create(columns(p="int", x="int"), "identity(p)")
    file = table.data(0, x=[1])
    table.commit(*(file | {"partition": (p,), "file_size_in_bytes": 1000 + p} for p in range(1500)))
    report = table.open().describe()
    assert [it[1] for it in sizes(report)] == [{"p1000": p} for p in range(1500)]
    assert "largest 20 of 1,500" in str(report)
    assert [word for word in str(report).split() if "=" in word] == [f"p1000={p}" for p in range(1480, 1500)][::-1]


def test_plain_files_are_described_by_their_folders(tmp_path):
    for name, rows in {"k=2/a": 4, "k=10/a": 1, "k=10/b": 2}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table({"x": range(rows)}), tmp_path / f"{name}.parquet")
    assert sizes(icesift.open_files(tmp_path).describe()) == [(0, {"k": 2}, 1, 4), (0, {"k": 10}, 2, 3)]


def test_a_lost_manifest_spoils_only_the_partitions(table):
    table.local(table.manifests[0]["manifest_path"]).unlink()
    report = table.open().describe()
    assert (report.to_dict()["partitions"], len(report.to_dict()["columns"])) == (None, 2)
    assert "manifest-" in report.to_dict()["partitions_error"]
    assert "not shown: " in str(report)


def test_reports_keep_secrets(table):
    table.metadata["properties"] = {"s3.secret-access-key": "hunter2", "jdbc.password": "hunter2", "owner": "ada"}
    table.metadata["properties"]["write.data.path"] = "https://ada:hunter2@host/data?sig=hunter2"
    table.metadata["snapshots"][0]["summary"]["api-token"] = "hunter2"
    report = table.open().describe()
    assert report.to_dict()["properties"]["owner"] == "ada"
    assert "hunter2" not in f"{report} {report.to_dict()}"
