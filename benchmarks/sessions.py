"""Streams `lineitem` 32 times in one session, from disk and from an S3 server, and prints a Markdown table."""

import argparse
import importlib
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import icesift
from cases import METADATA
from processes import in_new_process, peak_bytes
from rehome import rehome

BUCKET = "benchmark"
BUDGET = 256 << 20


class Measured(NamedTuple):
    rows: int
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    threads: int


def stream(scan: icesift.Scan) -> int:
    return sum(batch.num_rows for batch in scan.to_arrow_batch_reader())


def one_after_another(scans: list[icesift.Scan]) -> int:
    return sum(map(stream, scans))


def at_once(scans: list[icesift.Scan]) -> int:
    with ThreadPoolExecutor(len(scans)) as threads:
        return sum(threads.map(stream, scans))


def in_turn_on_one_thread(scans: list[icesift.Scan]) -> int:
    rounds = zip_longest(*(scan.to_arrow_batch_reader() for scan in scans))
    return sum(batch.num_rows for batches in rounds for batch in batches if batch is not None)


WAYS = {way.__name__: way for way in (one_after_another, at_once, in_turn_on_one_thread)}


def our_threads() -> int:
    names = []
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            names.append((task / "comm").read_text())
    return sum(name.startswith("icesift") for name in names)


def measure(way: Callable[[list[icesift.Scan]], int], source: str, options: dict[str, str], count: int) -> Measured:
    session = icesift.Session(memory_budget=BUDGET)
    scans = [session.open(source, storage_options=options).scan() for _ in range(count)]
    done, threads = threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.05):
            threads.append(our_threads())

    threading.Thread(target=watch, daemon=True).start()
    start, processor_start = time.perf_counter(), time.process_time()
    rows = way(scans)
    seconds, processor_seconds = time.perf_counter() - start, time.process_time() - processor_start
    done.set()
    peak = peak_bytes() / 1e6
    return Measured(rows, seconds, processor_seconds, peak, max(threads))


def report(place: str, source: str, options: dict[str, str], ways: list[str], count: int) -> None:
    results = []
    for name in ways:
        results.append(result := in_new_process(measure, WAYS[name], source, options, count))
        if result.rows != results[0].rows:
            sys.exit(f"the ways disagree: {results}")
        times = f"{result.seconds:.1f} | {result.seconds / results[0].seconds:.2f} | {result.processor_seconds:.1f}"
        print(f"| {place} | {name.replace('_', ' ')} | {times} | {result.peak_megabytes:.0f} | {result.threads} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="where tables.py has built lineitem")
    parser.add_argument("store", type=Path, nargs="?", help="a folder for the server's data, which is written once")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=["one_after_another", "at_once"])
    parser.add_argument("--scans", type=int, default=32)
    arguments = parser.parse_args()

    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    table = arguments.tables.resolve() / "lineitem"
    print(
        "| From | The scans | Seconds | Ratio | Processor seconds | Peak MB | Threads |\n|---|---|--:|--:|--:|--:|--:|"
    )
    report("disk", str(table / METADATA), {}, arguments.ways, arguments.scans)
    if arguments.store:
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        with importlib.import_module("remote.servers").S3Server(arguments.store) as server:
            server.create_bucket(BUCKET)
            if not server.filesystem.get_file_info(f"{BUCKET}/lineitem/{METADATA}").is_file:
                rehome(table, server.filesystem, f"{BUCKET}/lineitem")
            report("S3", f"s3://{BUCKET}/lineitem/{METADATA}", server.options, arguments.ways, arguments.scans)


if __name__ == "__main__":
    main()
