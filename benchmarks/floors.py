"""Prints each cold case's floor: the time that the cores need just to read and decompress what icesift uses of it."""

import argparse
import fnmatch
import os
import statistics
from pathlib import Path

import icesift
from cases import CASES, Case, newest_metadata


def floor(case: Case, metadata: Path) -> float:
    table = icesift.open(metadata)
    if case.job == "aggregate":
        report = table.scan(case.where).explain(analyze=True, aggregates=case.columns, group_by=case.group_by)
    elif case.job == "count":
        report = table.scan(case.where).explain(analyze=True, aggregates=["count(*)"])
    else:
        # A plan ends with the manifests, so no file is to be left for reading.
        where = f"({case.where}) AND _file = ''" if case.job == "plan" else case.where
        report = table.scan(where, case.columns, order_by=case.order_by, limit=case.limit).explain(analyze=True)
    seconds = report.to_dict()["analysis"]["seconds"]
    return float(seconds["disk"] + seconds["decompression"]) / len(os.sched_getaffinity(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--cases", default="*", help="a glob of the cases' names")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    print("| case | floor |\n|---|--:|")
    for name in fnmatch.filter(CASES, arguments.cases):
        case, folder = CASES[name], arguments.dir / CASES[name].table
        if not case.is_warm and not case.index:
            seconds = statistics.median(floor(case, folder / newest_metadata(folder)) for _ in range(arguments.runs))
            print(f"| `{name}` | {seconds * 1000:.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
