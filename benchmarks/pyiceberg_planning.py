"""Times PyIceberg's `plan_files` with and without `accelerate`, and prints a Markdown table."""

import argparse
import statistics
import time
from pathlib import Path

from cases import METADATA, branches
from icesift.pyiceberg import accelerate
from pyiceberg.expressions import BooleanExpression
from pyiceberg.expressions.parser import parse
from pyiceberg.table import StaticTable

WHERE = branches(22)
CASES = {
    "66 terms, 7 days": ("repeated", WHERE),
    "66 terms, 2,000 days": ("unique", WHERE),
    "no filter, 200,000 files": ("listed", "true"),
}


def plan(metadata: Path, row_filter: str | BooleanExpression) -> tuple[float, list[str]]:
    """Opens the table anew. Gives the seconds taken, and the files planned."""
    start = time.perf_counter()
    tasks = list(StaticTable.from_metadata(str(metadata)).scan(row_filter).plan_files())
    return time.perf_counter() - start, [task.file.file_path for task in tasks]


def measure(metadata: Path, row_filter: str | BooleanExpression, runs: int) -> tuple[float, float]:
    """Median seconds, stock and accelerated. They take turns, so that they share any drift in the machine's speed."""
    stock, accelerated = [], []
    with accelerate():
        plan(metadata, row_filter)
    for _ in range(runs):
        seconds, expected = plan(metadata, row_filter)
        stock.append(seconds)
        with accelerate():
            seconds, found = plan(metadata, row_filter)
        accelerated.append(seconds)
        if found != expected:
            raise SystemExit(f"the plans of {metadata} differ")
    return statistics.median(stock), statistics.median(accelerated)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where tables.py has built repeated, unique and listed")
    parser.add_argument("--cases", default="", help="a part of the cases' names")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| case | filter given as | PyIceberg | accelerated | times as fast |\n|---|---|--:|--:|--:|")
    for name, (table, where) in CASES.items():
        if arguments.cases not in name:
            continue
        forms: dict[str, str | BooleanExpression] = {"text": where, "expression": parse(where)}
        for form, row_filter in forms.items():
            metadata = arguments.folder.resolve() / table / METADATA
            stock, ours = measure(metadata, row_filter, arguments.runs)
            print(
                f"| {name} | {form} | {stock * 1000:,.0f} ms | {ours * 1000:,.0f} ms | {stock / ours:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
