"""Times icesift beside Polars and DuckDB on awkward Parquet files, and prints a Markdown table."""

import argparse
import fnmatch
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import icesift
import polars
from shapes import prepare


class Case(NamedTuple):
    shape: str
    where: str
    columns: tuple[str, ...] = ("*",)


CASES = {
    "keep 0.001%": Case("zstd", "key < 10"),
    "keep 0.1%": Case("zstd", "key < 1000"),
    "keep 1%": Case("zstd", "key < 10000"),
    "keep 10%": Case("zstd", "key < 100000"),
    "keep 50%": Case("zstd", "key < 500000"),
    "keep 100%": Case("zstd", "key >= 0"),
    "Snappy, keep 1%": Case("snappy", "key < 10000"),
    "Snappy, keep 100%": Case("snappy", "key >= 0"),
    "one row group, keep 10%": Case("one-row-group", "key < 100000"),
    "1,000 columns, read 3": Case("wide", "key < 100000", ("key", "c1", "c998")),
    "1,000 columns, read all": Case("wide", "key < 100000"),
    "10,000 files, keep 10%": Case("tiny", "key < 100000"),
    "4 kB strings, keep 10%": Case("long-strings", "key < 100000"),
    "4 kB strings, keep 100%": Case("long-strings", "key >= 0"),
    "4 kB strings, LIKE": Case("long-strings", "text LIKE '%ice7 sift7 %'", ("key",)),
    "lists and maps, keep 0.001%": Case("nested", "key < 10"),
    "lists and maps, keep 1%": Case("nested", "key < 10000"),
    "lists and maps, keep 100%": Case("nested", "key >= 0"),
}


def engines(case: Case, files: str) -> dict[str, Callable[[], Any]]:
    """Each opens the files anew, and returns all the rows in memory."""
    database = duckdb.connect(config={"enable_external_file_cache": False, "preserve_insertion_order": False})
    query = f"SELECT {', '.join(case.columns)} FROM read_parquet(?) WHERE {case.where}"
    return {
        "icesift": lambda: icesift.open_files(files).scan(case.where, case.columns).to_arrow(),
        "Polars": lambda: polars.scan_parquet(files).filter(polars.sql_expr(case.where)).select(case.columns).collect(),
        "DuckDB": lambda: database.execute(query, [files]).to_arrow_table(),
    }


def measure(jobs: dict[str, Callable[[], Any]], runs: int) -> dict[str, float]:
    """Median seconds. The engines take turns, so that they share any drift in the machine's speed."""
    answers = {engine: sum(polars.Series(job()["key"]).to_numpy().tolist()) for engine, job in jobs.items()}
    if len(set(answers.values())) > 1:
        raise SystemExit(f"the engines disagree: {answers}")
    times: dict[str, list[float]] = {engine: [] for engine in jobs}
    for _ in range(runs):
        for engine, job in jobs.items():
            start = time.perf_counter()
            rows = job()
            times[engine].append(time.perf_counter() - start)
            del rows
    return {engine: statistics.median(seconds) for engine, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are written, and kept for the next run")
    parser.add_argument("--cases", default="*", help="a glob over the cases' names")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    print("| case | icesift | Polars | DuckDB | faster peer / icesift |\n|---|--:|--:|--:|--:|")
    for name in fnmatch.filter(CASES, arguments.cases):
        files = str(prepare(arguments.folder, CASES[name].shape) / "*.parquet")
        seconds = measure(engines(CASES[name], files), arguments.runs)
        ratio = min(seconds["Polars"], seconds["DuckDB"]) / seconds["icesift"]
        print(f"| {name} | {' | '.join(f'{s * 1000:,.0f} ms' for s in seconds.values())} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
