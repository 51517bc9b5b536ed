"""Times icesift beside Polars and PyIceberg on an S3 server that is 30 ms away, and prints a Markdown table."""

import argparse
import importlib
import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cases
import pyarrow.compute as pc
from cases import METADATA, Case
from distance import Distance
from engines import ask, can_run, in_polars
from rehome import rehome

BUCKET = "benchmark"
PATIENCE_SECONDS = 20
Options = dict[str, str]


CASES = {name: cases.CASES[name] for name in ("plan-needle", "read-point", "read-nested", "top-latest")}


def with_icesift(url: str, case: Case, options: Options) -> Any:
    import icesift

    return ask(icesift.open(url, storage_options=options), case)


def with_polars(url: str, case: Case, options: Options) -> Any:
    import polars as pl

    return in_polars(pl.scan_iceberg(url, storage_options=options), case).to_arrow()


def with_pyiceberg(url: str, case: Case, options: Options) -> Any:
    from pyiceberg.manifest import clear_manifest_cache
    from pyiceberg.table import StaticTable

    clear_manifest_cache()
    return StaticTable.from_metadata(url, options).scan(case.where, case.columns).to_arrow()


ENGINES = {"icesift": with_icesift, "Polars": with_polars, "PyIceberg": with_pyiceberg}


def run_once(engine: str, case: Case, options: Options) -> tuple[float, tuple[int, int]]:
    """Opens the table anew. Gives the seconds, and the answer as its rows and the sum of its first column."""
    start = time.perf_counter()
    table = ENGINES[engine](f"s3://{BUCKET}/{case.table}/{METADATA}", case, options)
    return time.perf_counter() - start, (table.num_rows, pc.sum(table[0].cast("int64")).as_py())


@dataclass
class Measured:
    times: list[float] = field(default_factory=list)
    answer: tuple[int, int] = (0, 0)
    requests: int = 0
    size: int = 0

    def is_slow(self) -> bool:
        return sum(self.times[:1]) >= PATIENCE_SECONDS or sum(self.times[1:]) >= PATIENCE_SECONDS

    def seconds(self) -> float:
        """The first run only warms up, unless it was so slow that this is noise."""
        return statistics.median(self.times[1:] or self.times)


def measure(engines: list[str], case: Case, options: Options, distance: Distance, runs: int) -> dict[str, Measured]:
    """Each engine has a process of its own. They take turns, so that a slow spell of the machine hits them alike."""
    results = {engine: Measured() for engine in engines}
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {engine: stack.enter_context(ProcessPoolExecutor(1, spawn)) for engine in engines}
        for engine, result in [*results.items()] * (1 + runs):
            if not result.is_slow():
                distance.take_counts()
                seconds, result.answer = processes[engine].submit(run_once, engine, case, options).result()
                result.times.append(seconds)
                result.requests, result.size = distance.take_counts()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="where listed, lineitem, events and logs were built")
    parser.add_argument("store", type=Path, help="a folder for the server's data, which is written once")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=[*CASES])
    parser.add_argument("--engines", nargs="*", choices=ENGINES, default=[*ENGINES])
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()

    os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "POLARS_ICEBERG_METADATA_FILE_CACHE_MB": "0"}
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    with importlib.import_module("remote.servers").S3Server(arguments.store) as server:
        server.create_bucket(BUCKET)
        distance = Distance(server.port, 0.030)
        options = server.options | {"s3.endpoint": distance.endpoint}
        print("| Case | Engine | ms | Requests | MB | Times icesift's |\n|---|---|--:|--:|--:|--:|")
        for name in arguments.cases:
            case = CASES[name]
            if not server.filesystem.get_file_info(f"{BUCKET}/{case.table}/{METADATA}").is_file:
                rehome(arguments.tables.resolve() / case.table, server.filesystem, f"{BUCKET}/{case.table}")
            engines = [engine for engine in arguments.engines if can_run(engine.lower(), case)]
            results = measure(engines, case, options, distance, arguments.runs)
            if len({result.answer for result in results.values()}) > 1:
                sys.exit(f"the engines disagree on {name}: {results}")
            for engine, result in results.items():
                figures = f"{result.seconds() * 1000:,.0f} | {result.requests:,} | {result.size / 1e6:,.1f}"
                ratio = f"{result.seconds() / results['icesift'].seconds():.2f}" if "icesift" in results else ""
                print(f"| {name} | {engine} | {figures} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
