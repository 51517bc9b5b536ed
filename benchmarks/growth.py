"""Measures time and memory on the tables of tables.py and on ten times as much, and prints a Markdown table."""

import argparse
import fnmatch
import json
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import fastavro
import icesift
from cases import CASES, METADATA, Case
from processes import peak_bytes

NAMES = ("plan-all", "plan-needle", "read-q6", "read-like", "read-year", "deletes-position", "deletes-equality")
TIMES = 10


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    rows: int


def list_again(metadata: Path, folder: Path) -> None:
    """Writes a table that lists each manifest of another ten times. It shares that table's manifests and data files."""
    table = json.loads(metadata.read_text())
    snapshot = next(each for each in table["snapshots"] if each["snapshot-id"] == table["current-snapshot-id"])
    listing = folder / "metadata/list.avro"
    listing.parent.mkdir(parents=True, exist_ok=True)
    with open(snapshot["manifest-list"], "rb") as source, listing.open("wb") as target:
        reader = fastavro.reader(source)
        schema: Any = reader.writer_schema
        fastavro.writer(target, schema, list(reader) * TIMES)
    # The summary's totals would contradict the longer list.
    snapshot |= {"manifest-list": str(listing), "summary": {"operation": "overwrite"}}
    (folder / METADATA).write_text(json.dumps(table | {"location": str(folder)}))


def larger_table(root: Path, name: str) -> Path:
    """The metadata of a table ten times the size, which is written once."""
    folder = root / "larger" / name
    if not (folder / METADATA).exists():
        if name in ("position", "equality"):
            # A delete that is listed again would delete nothing more, so these tables are written out in full.
            from tables import BUILDERS

            folder.parent.mkdir(exist_ok=True)
            BUILDERS[name](folder.parent, TIMES)
        else:
            list_again(root / name / METADATA, folder)
    return folder / METADATA


def run(case: Case, metadata: Path) -> Measured:
    idle, start = peak_bytes(), time.perf_counter()
    scan = icesift.open(metadata).scan(case.where, case.columns)
    rows = len(scan.plan_files()) if case.job == "plan" else sum(map(len, scan.to_arrow_batch_reader()))
    return Measured(time.perf_counter() - start, (peak_bytes() - idle) / 1e6, rows)


def measure(case: Case, metadata: Path) -> Measured:
    """The median time of three runs in a new process, and the first run's memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        runs = [process.submit(run, case, metadata).result() for _ in range(3)]
    return runs[0]._replace(seconds=statistics.median(each.seconds for each in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="where tables.py has built the tables; the larger ones are added")
    parser.add_argument("--cases", default="*", help="a glob of the cases' names")
    arguments = parser.parse_args()
    root = arguments.tables.resolve()
    print("| case | time | at ten times the size | memory | at ten times the size |\n|---|--:|--:|--:|--:|")
    for name in fnmatch.filter(NAMES, arguments.cases):
        case = CASES[name]
        small, large = measure(case, root / case.table / METADATA), measure(case, larger_table(root, case.table))
        if round(large.rows / small.rows) != TIMES:
            raise SystemExit(f"{name} gave {small.rows} rows, but {large.rows} at ten times the size")
        times = f"{small.seconds * 1000:,.0f} ms | {large.seconds * 1000:,.0f} ms"
        print(f"| `{name}` | {times} | {small.megabytes:,.0f} MB | {large.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
