"""Times the changes of each later commit to the table `changed` of spark_tables.py, against a full scan of it."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import icesift
from processes import seconds_of


def median(job: Callable[[], object]) -> float:
    return statistics.median(seconds_of(job) for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    folder = parser.parse_args().dir.resolve() / "changed"

    def changes(since: int, until: int) -> int:
        return len(icesift.open(folder).changes(since, until).to_arrow())

    scanning = median(lambda: icesift.open(folder).scan().to_arrow())
    print(f"A full scan takes {scanning * 1000:,.0f} ms.\n")
    print("| Commit | Changes | Time | Of a full scan |\n|---|--:|--:|--:|")
    for commit in icesift.open(folder).inspect.snapshots().to_pylist()[1:]:
        job = partial(changes, commit["parent_id"], commit["snapshot_id"])
        seconds = median(job)
        print(f"| `{commit['operation']}` | {job():,} | {seconds * 1000:,.0f} ms | {seconds / scanning:.3f} |")


if __name__ == "__main__":
    main()
