"""Times icesift beside PyIceberg, DuckDB, Polars and ClickHouse, on tables that were built in a folder.

Each engine runs each case in a process of its own: one warm-up, then timed runs that each open the table anew, so the
page cache is warm and nothing else is. A warm case instead keeps the table open, and has three warm-ups. Answers are
compared before times are. The exit status is 1 when icesift fails or disagrees with most of its peers.
"""

import argparse
import fnmatch
import json
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from cases import CASES, Case, newest_metadata
from engines import ADAPTERS, ENGINES, can_run


def answer(result: Any, case: Case) -> list[int]:
    """The row count and, for a table, the sum of its first column that is not a key."""
    if isinstance(result, int):
        return [result]
    import pyarrow as pa
    import pyarrow.compute as pc

    first = len(case.group_by)
    column = result[:, first].to_arrow() if hasattr(result, "lazy") else pa.table(result)[first]
    return [len(column), pc.sum(column.cast(pa.int64())).as_py() or 0]


def measure(engine: str, name: str, root: Path, runs: int) -> dict[str, Any]:
    case = CASES[name]
    job = (ENGINES | ADAPTERS)[engine](case, root / case.table / newest_metadata(root / case.table))
    warm_ups, times, found = 3 if case.is_warm else 1, [], []
    for number in range(warm_ups + runs):
        start = time.perf_counter()
        result = job(number)
        times.append(time.perf_counter() - start)
        found += answer(result, case) if number < warm_ups else []
        del result
        # Next to such a time, warming up is noise, unless it fills a cache.
        if times[-1] > 5 and (number >= warm_ups or not case.is_warm):
            break
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return {"seconds": statistics.median(times[warm_ups:] or times), "mb": peak, "answer": found}


def run(engine: str, name: str, root: Path, runs: int, timeout: int) -> dict[str, Any]:
    command = [
        sys.executable,
        __file__,
        str(root),
        "--cases",
        name,
        "--engines",
        engine,
        "--runs",
        str(runs),
        "--child",
    ]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return {"error": f"over {timeout} s"}
    if done.returncode:
        return {"error": (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[-1][:70]}
    result: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return result


def report(name: str, results: dict[str, dict[str, Any]]) -> bool:
    """Print one case. Gives False if icesift failed, or if its answer is not that of most peers."""
    peers = {e: r for e, r in results.items() if e != "icesift" and e in ENGINES and "answer" in r}
    votes = Counter(tuple(r["answer"]) for r in peers.values())
    expected = list(votes.most_common(1)[0][0]) if votes else None
    print(f"{name}  answer {expected}")
    for engine, r in results.items():
        wrong = f"  WRONG {r['answer']}" if expected and r.get("answer", expected) != expected else ""
        print(f"  {engine:10}", r.get("error") or f"{r['seconds'] * 1000:10.1f} ms {r['mb']:6} MB{wrong}", flush=True)
    ours = results.get("icesift")
    if ours is None:
        return True
    if expected is None:
        return "answer" in ours
    if ours.get("answer") != expected:
        return False
    ratio = min(r["seconds"] for r in peers.values() if r["answer"] == expected) / ours["seconds"]
    print(f"  {ratio:.2f}x the fastest peer", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--cases", default="*", help="a glob of the cases' names")
    parser.add_argument("--engines", default=",".join(ENGINES), help=f"also {' and '.join(ADAPTERS)}, through icesift")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--timeout", type=int, default=120, help="seconds for one engine on one case")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    root, engines = args.dir.resolve(), args.engines.split(",")
    if args.child:
        print(json.dumps(measure(engines[0], args.cases, root, args.runs)))
        return 0
    names = fnmatch.filter(CASES, args.cases)
    if not names:
        parser.error(f"no case matches {args.cases}")
    failed = []
    for name in names:
        entrants = [e for e in engines if can_run(e, CASES[name])]
        if not report(name, {e: run(e, name, root, args.runs, args.timeout) for e in entrants}):
            failed.append(name)
    if failed:
        print(f"icesift failed or disagreed in: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
