"""The requests that typical scans make. Over a store, those are their cost."""

import random
import threading

import icesift
import pytest
from reading.builder import columns
from reading.checks import analysis, fails, rows
from reading.questions import check_aggregates

SMALL_FILES = [f"file-{n}.parquet tail" for n in (0, 1, 2, 7, 8)]
MANIFESTS = ["list-11.avro all", "manifest-10.avro all", "manifest-3.avro all", "manifest-5.avro all"]


def test_each_small_file_takes_one_request(lake):
    table = lake.open(lake.small_table())
    assert lake.take_requests() == ["v1.metadata.json all"]
    table.scan().to_arrow()
    assert lake.take_requests() == [*SMALL_FILES, *MANIFESTS, "vectors-9.puffin range"]


def test_a_small_file_takes_one_request_every_time(lake):
    built = lake.create(columns(id="long"))
    built.commit(built.data(id=[*range(1000)], parquet={"row_group_size": 100}))
    scan = lake.open(built).scan()
    scan.to_arrow()
    lake.take_requests()
    scan.to_arrow()
    assert lake.take_requests() == ["file-0.parquet tail"]


def test_a_second_scan_asks_for_no_manifest_and_no_footer(lake):
    table = lake.open(lake.large_table())
    nothing = table.scan("id < 10 AND k > 5000 OR id > 2000 AND id < 2999 AND k < 0 OR id < 10 AND _pos > 3000")
    lake.take_requests()
    assert nothing.count() == 0
    assert lake.take_requests() == ["file-0.parquet tail", "list-2.avro all", "manifest-1.avro all"]
    assert nothing.count() == 0
    assert lake.take_requests() == []


@pytest.mark.parametrize(("size", "holds_all"), [(0, False), (4000, False), (100_000, True)])
def test_the_cache_is_bounded(lake, size, holds_all):
    scan = lake.open(lake.small_table(), metadata_cache_size=size).scan(options={"threads": 1})
    scan.plan_files()
    lake.take_requests()
    scan.plan_files()
    assert (lake.take_requests() == []) == holds_all


@pytest.mark.parametrize(
    ("where", "select", "ranges", "megabytes"),
    [
        ("id = 1500", "id", 1, 0),
        # Nothing survives, so the wide column is never asked for.
        ("k = 7", "a", 4, 0),
        # The filter's column first, and then the two that lie side by side.
        ("id = 1999", "a b", 2, 6),
        # `a` lies between them, and is too large to fetch along.
        ("id = 1999", "k b", 3, 3),
        # Each is needed only up to the row.
        ("id = 1100", "a b", 3, 1),
        ("true", "*", 4, 25),
    ],
)
def test_a_large_file_is_fetched_by_what_a_row_group_needs(lake, where, select, ranges, megabytes):
    built = lake.large_table(write_page_checksum=False)
    scan = lake.open(built).scan(where, select.split())
    scan.plan_files()
    lake.take_requests()
    assert scan.to_arrow() == built.open().scan(where, select.split()).to_arrow()
    assert round(sum(request.bytes for request in lake.proxy.requests) / 1e6) == megabytes
    assert lake.take_requests() == ["file-0.parquet range"] * ranges + ["file-0.parquet tail"]


def test_a_page_index_that_rules_a_row_group_out_saves_its_chunks(lake):
    built = lake.create(columns(a="binary"))
    values = [bytes([n // 500 * 2]) + n.to_bytes(4) * 1000 for n in range(1000)]
    layout = {"write_page_index": True, "use_dictionary": False, "write_batch_size": 10, "data_page_size": 1}
    built.commit(built.data(a=[value[:4000] for value in values], parquet=layout | {"compression": "none"}))
    found = analysis(lake.open(built), "a = X'01'")
    assert (found["rows_returned"], found["row_groups"]["kept"]) == (0, 0)
    assert found["bytes_read"] < 2_000_000


def test_a_row_group_larger_than_the_budget_comes_once_and_in_small_pieces(lake, tmp_path, monkeypatch):
    (spilled := tmp_path / "spilled").mkdir()
    monkeypatch.setenv("TMPDIR", str(spilled))
    built = lake.large_table(groups=1)
    table, options = lake.open(built), {"memory_budget": 2 << 20}
    lake.take_requests()
    assert table.scan(options=options).to_arrow() == built.open().scan().to_arrow()
    sizes = [request.bytes for request in lake.proxy.requests]
    assert (round(sum(sizes) / 1e6), max(sizes) <= 512 << 10) == (6, True)
    assert rows(table, options=options) == rows(built)
    assert list(spilled.iterdir()) == []


def test_only_what_is_past_the_budget_needs_a_temporary_folder(lake, tmp_path, monkeypatch):
    table = lake.open(lake.large_table(groups=1))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    assert table.scan().to_arrow().num_rows == 1000
    with fails("io", "file-0.parquet", str(tmp_path / "absent"), "memory_budget"):
        table.scan(options={"memory_budget": 2 << 20}).to_arrow()


def test_analyze_counts_what_the_store_saw(lake):
    table = lake.open(lake.small_table(), metadata_cache_size=0)
    table.scan().to_arrow()
    seen = lake.proxy.requests[1:]
    found = analysis(table)
    assert (found["requests"], found["bytes_read"]) == (len(seen), sum(request.bytes for request in seen))


@pytest.mark.parametrize("kind", ["manifest", "file"])
def test_requests_are_made_at_the_same_time(lake, kind):
    """None is answered until all twelve have arrived, which one thread's worth of decoding must not prevent."""
    built = lake.create(columns(id="int"))
    for id in range(12):
        built.commit(built.data(id=[id]))
    table, everyone = lake.open(built, {"max_retries": 0}), threading.Barrier(12, timeout=60)
    lake.proxy.fault = lambda request: (everyone.wait(), None)[1] if f"/{kind}-" in request.path else None
    assert table.scan(options={"threads": 1}).to_arrow()["id"].to_pylist() == [*range(12)]


def test_a_stream_fetches_ahead_of_its_consumer_as_far_as_the_budget_goes(lake):
    """Twelve row groups of 6 MB. The first is not answered until a later one has been asked for too."""
    table, later_asked = lake.open(lake.large_table(groups=12)), threading.Event()

    def hold_first(request):
        start = request.headers.get("Range", "bytes=-")[6:].split("-")[0]
        if start and int(start) < 6_000_000:
            assert later_asked.wait(60)
        elif start:
            later_asked.set()

    lake.proxy.fault = hold_first
    reader = table.scan(options={"memory_budget": 32 << 20}).to_arrow_batch_reader()
    rows_read = 0
    for batch in reader:
        rows_read += batch.num_rows
        fetched = sum(request.bytes for request in lake.proxy.requests)
        # Beside the budget, there is the row group that the consumer waits for.
        assert fetched - rows_read * 6020 < (32 << 20) + 2 * 6_100_000
    assert (rows_read, later_asked.is_set()) == (12_000, True)


@pytest.mark.parametrize(("budget", "at_once"), [(1 << 20, 8), (1, 1)])
def test_delete_files_are_fetched_together_as_far_as_the_budget_goes(lake, budget, at_once):
    built = lake.create(columns(id="int"))
    built.commit(built.data(id=[*range(9)]))
    built.commit(*(built.equality_deletes(id=[id]) for id in range(8)))
    table, together, unanswered = lake.open(built), threading.Barrier(at_once, timeout=60), []

    def wait(request):
        if ".parquet" in request.path and "file-0" not in request.path:
            unanswered.append(sum(other.status is None for other in lake.proxy.requests))
            together.wait()

    lake.proxy.fault = wait
    assert table.scan(options={"memory_budget": budget}).to_arrow()["id"].to_pylist() == [8]
    assert max(unanswered) == at_once


def test_a_limit_leaves_most_files_alone(lake):
    built = lake.create(columns(id="int"))
    built.commit(*(built.data(id=[id]) for id in range(40)))
    table = lake.open(built)
    assert table.scan(limit=1, options={"threads": 1}).to_arrow()["id"].to_pylist() == [0]
    assert len([request for request in lake.take_requests() if "parquet" in request]) < 10


def test_a_worker_with_its_tasks_reads_no_manifest(lake):
    url = lake.publish(lake.small_table())
    parts = [part.to_bytes() for part in lake.open(url).scan().plan().split(3)]
    worker = icesift.open(url, storage_options=lake.options).scan()
    lake.take_requests()
    assert [id for part in parts for id in worker.restore_plan(part).to_arrow()["id"].to_pylist()] == [2, 3, 5]
    assert [request for request in lake.take_requests() if "avro" in request] == []


@pytest.mark.parametrize("page_index", [False, True])
def test_the_first_rows_in_an_order_take_few_of_a_files_bytes(lake, page_index):
    table = lake.open(lake.large_table(write_page_index=page_index))
    ordered = table.scan("k % 4 = 0", order_by="id DESC", limit=30)
    found = ordered.explain(analyze=True).to_dict()["analysis"]
    assert found["skipped"]["row_groups"] == 3
    assert found["bytes_read"] < (1_000_000 if page_index else 7_000_000)
    assert ordered.to_arrow() == table.scan("k % 4 = 0").to_arrow().sort_by([("id", "descending")])[:30]
    check_aggregates(table, "k > 10", [("max", "a"), ("min", "b")], [])


@pytest.mark.parametrize("where", ["true", "id % 7 = 0", "id < 30 OR id >= 970"])
def test_small_row_groups_that_lie_side_by_side_share_a_request(lake, where):
    built, generator = lake.create(columns(id="long", a="binary")), random.Random(0)
    values = {"id": [*range(1100)], "a": [generator.randbytes(3000) for _ in range(1100)]}
    built.commit(built.data(**values, parquet={"row_group_size": 10, "write_statistics": ["id"]}))
    scan = lake.open(built).scan(where)
    scan.plan_files()
    lake.take_requests()
    assert scan.to_arrow() == built.open().scan(where).to_arrow()
    assert lake.take_requests() == ["file-0.parquet range"] * 2 + ["file-0.parquet tail"]


@pytest.mark.parametrize("has_page_index", [False, True])
@pytest.mark.parametrize("budget", [1 << 20, 1 << 30])
def test_a_shuffle_fetches_each_row_group_once_however_many_runs_it_is_cut_into(lake, has_page_index, budget):
    built = lake.large_table(write_page_index=has_page_index)
    scan = lake.open(built).scan("id % 7 != 0", options={"memory_budget": budget}).shuffle(1, window=200)
    lake.take_requests()
    assert scan.to_arrow() == built.open().scan("id % 7 != 0").shuffle(1, window=200).to_arrow()
    size = (built.folder / "data/file-0.parquet").stat().st_size
    assert 0.99 * size < sum(request.bytes for request in lake.proxy.requests) < 1.2 * size


def test_the_changes_of_a_delete_fetch_only_its_own_file(lake):
    built = lake.create(columns(id="long"))
    files = [built.data(id=[10 * number, 10 * number + 1]) for number in range(3)]
    since = built.commit(*files)
    built.commit(built.position_deletes((files[1], 1)))
    changes = lake.open(built).changes(since)
    lake.take_requests()
    assert changes.to_arrow()["id"].to_pylist() == [11]
    assert {request.split()[0] for request in lake.take_requests() if "parquet" in request} == {
        "file-1.parquet",
        "file-5.parquet",
    }
