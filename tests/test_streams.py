"""Streams, threads and signals."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import icesift
import polars as pl
import pyarrow as pa
import pytest
import tables

RUNS = {
    "to_arrow": icesift.Scan.to_arrow,
    "count": icesift.Scan.count,
    "analyze": lambda scan: scan.explain(analyze=True),
    "reader": lambda scan: scan.to_arrow_batch_reader().read_all(),
    "c_stream": pa.table,
    "polars": pl.DataFrame,
}


def test_streams_give_the_rows_of_to_arrow(every_type):
    scan = icesift.open(every_type).scan()
    assert scan.to_arrow_batch_reader().read_all().equals(tables.EVERY_TYPE)
    assert pa.RecordBatchReader.from_stream(scan).read_all().equals(tables.EVERY_TYPE)


def test_polars_and_duckdb_take_a_scan(orders):
    scan = icesift.open(orders.location()).scan("id >= 30")
    assert pl.DataFrame(scan).to_dicts() == scan.to_arrow().to_pylist()
    assert duckdb.sql("SELECT sum(id) FROM scan").fetchall() == [(sum(range(30, 40)),)]


def test_a_stream_reads_only_as_far_as_it_is_pulled(endless):
    files, _ = endless
    reader = icesift.open_files(files).scan().to_arrow_batch_reader()
    assert reader.read_next_batch()["a"][:3].to_pylist() == [0, 1, 2]


def test_a_failure_in_mid_stream_is_raised(damaged):
    location, lost = damaged
    scan = icesift.open(location).scan()
    with pytest.raises(icesift.Error, match=lost) as raised:
        scan.to_arrow_batch_reader().read_all()
    assert raised.value.kind == "not_found"
    with pytest.raises(pa.ArrowInvalid, match=lost):
        pa.table(scan)
    with pytest.raises(duckdb.Error, match=lost):
        duckdb.sql("SELECT sum(id) FROM scan").fetchall()


def test_threads_share_a_scan(orders):
    scan = icesift.open(orders.location()).scan("customer.name = 'c1'")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(icesift.Scan.to_arrow, [scan] * 16))
    assert all(result.equals(scan.to_arrow()) for result in results)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_another_thread_runs_during_a_scan_and_interrupts_it(endless, orders, run):
    """Were the GIL held, the timer could not send its signal; were the signal unheard, the scan would go on."""
    files, slow_filter = endless
    scan = icesift.open_files(files).scan(slow_filter)
    threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    # Another library raises its own exception first, but catching that must not swallow the interrupt.
    with pytest.raises(KeyboardInterrupt), suppress(Exception):
        run(scan)
    assert icesift.open(orders.location()).scan().to_arrow().num_rows == 40


LEFT_UNFINISHED = {
    "a reader that Arrow reads ahead": """
rows = table.scan(limit=3_000_000).to_arrow_batch_reader()
assert duckdb.sql("SELECT a FROM rows LIMIT 1").fetchall() == [(0,)]
""",
    "a result that DuckDB reads ahead": """
connection = table.to_duckdb("t")
assert connection.execute("SELECT a FROM t").fetchone() == (0,)
""",
    "frames that Polars reads ahead": """
frames = iter(table.to_polars().collect_batches())
assert next(frames)["a"][0] == 0
""",
    "a query in Polars after the main thread": """
def query(frame):
    threading.main_thread().join()
    assert frame.head(3).collect().height == 3
threading.excepthook = lambda failure: os._exit(1)
threading.Thread(target=query, args=[table.to_polars()]).start()
""",
    "a wait for a batch": """
rows = table.scan(sys.argv[2]).to_arrow_batch_reader()
threading.excepthook = lambda failure: None
threading.Thread(target=pyarrow.RecordBatchReader.read_all, args=[rows], daemon=True).start()
while not any(stream().is_shared for stream in icesift._stream._live):
    time.sleep(0.01)
""",
}


@pytest.mark.parametrize("script", LEFT_UNFINISHED.values(), ids=LEFT_UNFINISHED)
def test_python_exits_while_other_threads_read(endless, script):
    start = "import os, sys, threading, time, duckdb, icesift, pyarrow; table = icesift.open_files(sys.argv[1])"
    subprocess.run([sys.executable, "-c", start + script, *endless], check=True, timeout=120)
