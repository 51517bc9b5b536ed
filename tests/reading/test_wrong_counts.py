"""Counts that disagree convict a file only with a second witness. Otherwise the scan warns and goes on."""

import json
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import columns
from .builder.manifests import SYNC_MARKER
from .checks import analysis, fails, rows, scan, warns


@pytest.fixture
def table(create):
    """Two appends, and a manifest for each."""
    table = create(columns(id="int"))
    table.commit(table.data(id=[1]), table.data(id=[2, 3]))
    table.commit(table.data(id=[4]))
    return table


@pytest.fixture
def drifted(table):
    table.snapshot["summary"] |= {"operation": "delete", "total-data-files": "4", "total-records": "5"}
    return table


def cut(table, recorded, records):
    path = table.local(recorded)
    path.write_bytes(SYNC_MARKER.join([*path.read_bytes().split(SYNC_MARKER)[: records + 1], b""]))
    return path.name


def change_list(table, **counts):
    table.manifests[0] |= counts
    table.rewrite_list()
    return table.local(table.manifests[0]["manifest_path"]).name


@pytest.mark.parametrize("records", [0, 1])
def test_a_list_that_is_cut_after_appends_alone_fails(table, records):
    with fails("corrupt", cut(table, table.snapshot["manifest-list"], records), "cut short"):
        rows(table)


@pytest.mark.parametrize("added", ["added-data-files", "added-delete-files"])
def test_an_empty_list_fails_in_any_history_if_its_snapshot_added_files(drifted, added):
    drifted.snapshot["summary"] = {"operation": "overwrite", added: "1"}
    with fails("corrupt", cut(drifted, drifted.snapshot["manifest-list"], 0), added):
        rows(drifted)


@pytest.mark.parametrize("history", ["a delete", "expired", "expired and forgotten"])
def test_totals_may_have_drifted_in_any_other_history(table, history):
    first, second = table.metadata["snapshots"]
    second["summary"] |= {"total-data-files": "4", "total-records": "5"}
    if history == "a delete":
        first["summary"]["operation"] = "delete"
    else:
        table.metadata["snapshots"] = [second if history == "expired" else second | {"parent-snapshot-id": None}]
    with warns("list-", "counts 3 files", "total-data-files is 4"):
        assert rows(table) == [1, 2, 3, 4]


def test_drifted_totals_cast_no_doubt_on_record_counts(drifted):
    with warns():
        assert analysis(drifted, select="")["files_opened"] == 0


def test_too_few_files_with_all_the_rows_is_no_cut(table):
    change_list(table, added_files_count=1)
    with warns("list-", "counts 2 files", "is 3"):
        assert rows(table) == [1, 2, 3, 4]


def test_missing_delete_files_are_warned_of(table):
    table.snapshot["summary"]["total-delete-files"] = "1"
    with warns("counts 0 files", "total-delete-files is 1"):
        assert rows(table) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "counts",
    [{"added_files_count": 5}, {"existing_files_count": 3, "manifest_length": 10**6}],
    ids=["of its recorded length", "with existing files that hold no rows"],
)
def test_a_manifest_with_too_few_entries_and_no_second_witness(table, counts):
    with warns(change_list(table, **counts), "2 of the 5 files"):
        assert rows(table) == [1, 2, 3, 4]


def test_a_wrong_count_of_existing_files_hides_no_cut(table):
    change_list(table, existing_files_count=3)
    with fails("corrupt", cut(table, table.manifests[0]["manifest_path"], 1), "cut short"):
        rows(table)


def test_a_short_manifest_without_counts_is_warned_of(table):
    change_list(table, added_files_count=None, added_rows_count=None)
    with warns(cut(table, table.manifests[0]["manifest_path"], 1), str(table.manifests[0]["manifest_length"])):
        assert rows(table) == [1, 4]


@pytest.mark.parametrize("counts", [{"added_rows_count": 0}, {"deleted_files_count": 1}])
def test_a_manifest_that_is_counted_as_empty_is_read(table, counts):
    change_list(table, added_files_count=0, **counts)
    with warns("counts 1 files", "is 3"):
        assert rows(table) == [1, 2, 3, 4]


def test_an_existing_file_may_well_be_empty(create):
    table = create(columns(id="int"))
    table.commit(gone := table.data(id=[1]), table.data(id=[]))
    table.commit(table.data(id=[2]), removed=[gone])
    assert rows(table) == [2]


def with_wrong_record_counts(create, claimed, is_list_wrong):
    """Three files of one row each, after a commit that is right. The summaries are right too."""
    table = create(columns(id="int", x="int"))
    table.commit(table.data(id=[0], x=[0]))
    files = [table.data(id=[id], x=[None if id == 2 else id]) | {"record_count": claimed} for id in (1, 2, 3)]
    table.commit(*files, listed={} if is_list_wrong else {"added_rows_count": 3})
    table.snapshot["summary"] |= {"added-records": "3", "total-records": "4"}
    return table


@pytest.mark.parametrize("claimed", [0, 3])
@pytest.mark.parametrize("is_list_wrong", [False, True])
def test_footers_replace_record_counts_that_the_summary_contradicts(create, claimed, is_list_wrong):
    table = with_wrong_record_counts(create, claimed, is_list_wrong)
    with warns(f"counts {3 * claimed} rows", "has 3"):
        assert rows(table, select="id") == [0, 1, 2, 3]
        assert rows(table, "x IS NULL OR x > 2", "id") == [2, 3]
        assert rows(table, select="id", appended_since=101) == [1, 2, 3]
        assert [sum(scan(table).shard(index, 3).count() for index in range(3))] == [4]
        assert analysis(table, select="")["files_opened"] == 3


@pytest.mark.parametrize(
    ("lost", "witness"), [("added_snapshot_id", 4), ("added_rows_count", 3), ("added_snapshot_id added_rows_count", 4)]
)
def test_either_summary_is_enough_to_contradict_record_counts(create, lost, witness):
    table = with_wrong_record_counts(create, 3, is_list_wrong=True)
    table.manifests[1] |= dict.fromkeys(lost.split())
    table.rewrite_list()
    with warns("rows", f"has {witness}"):
        assert rows(table, select="id") == [0, 1, 2, 3]


def test_a_negative_record_count_is_none(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[1, 2]) | {"record_count": -1})
    assert rows(table) == [1, 2]


def test_a_file_whose_count_is_not_in_doubt_was_replaced(create):
    table = with_wrong_record_counts(create, 3, is_list_wrong=True)
    path = table.local(table.live_entries(table.manifests[0])[0].file["file_path"])
    pq.write_table(pa.concat_tables([pq.read_table(path)] * 2), path)
    with warns(), fails("corrupt", path.name, "has 2 rows"):
        rows(table)


RUNS = {
    "to_arrow": lambda scan: scan.to_arrow(),
    "count": lambda scan: scan.count(),
    "plan_files": lambda scan: scan.plan_files(),
    "explain": lambda scan: scan.explain(analyze=True),
    "reader": lambda scan: scan.to_arrow_batch_reader().read_all(),
    "C stream": lambda scan: pa.table(scan),
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_each_run_warns_once(drifted, run):
    bound = scan(drifted)
    for _ in range(2):
        with pytest.warns(icesift.TableWarning) as issued:
            run(bound)
        assert [warning.filename for warning in issued] == [__file__]


def test_a_stream_warns_on_another_library_s_thread(drifted):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        reader, heard = pa.RecordBatchReader.from_stream(scan(drifted)), threading.Event()
        warnings.showwarning = lambda *_: heard.set()
        threading.Thread(target=reader.read_all).start()
        assert heard.wait(60)


def test_a_warning_that_is_made_an_error_ends_the_stream(drifted):
    reader = scan(drifted).to_arrow_batch_reader()
    with pytest.raises(icesift.TableWarning):
        reader.read_next_batch()
    assert reader.read_all().num_rows == 0


def test_a_warning_that_is_made_an_error_fails_a_stream_on_another_thread(drifted):
    reader = pa.RecordBatchReader.from_stream(scan(drifted))
    with ThreadPoolExecutor() as pool, pytest.raises(pa.ArrowException, match="total-data-files"):
        pool.submit(reader.read_all).result()


def test_warnings_are_bounded(create):
    table = create(columns(id="int"))
    for id in range(15):
        table.commit(table.data(id=[id]), listed={"existing_files_count": 1})
    with pytest.warns(icesift.TableWarning) as issued:
        assert scan(table).count() == 15
    assert len(issued) == 11
    assert "more warnings" in str(issued[-1].message)


def test_reports_and_the_command_show_warnings(drifted, executable):
    with warns():
        report = scan(drifted).explain()
    [warning] = report.to_dict()["warnings"]
    assert f"Warnings\n  {warning}" in str(report)
    assert drifted.open().describe().to_dict()["warnings"] == [warning]

    done = subprocess.run([executable, "count", drifted.folder], capture_output=True, text=True, check=True)
    assert (json.loads(done.stdout), done.stderr) == (4, f"warning: {warning}\n")
