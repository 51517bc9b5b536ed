"""Filters on TPC-H's lineitem as one Vortex file, beside Vortex's own scan.

Usage: python benchmarks/vortex_files.py PARQUET_FOLDER VORTEX_FILE
The file is written from the folder if it is missing. Needs a release build with the `vortex` feature.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import icesift
import pyarrow as pa
import vortex
from vortex.expr import Expr, column, like, literal


def cents(amount: int) -> Expr:
    return literal(vortex.decimal(precision=15, scale=2), amount)


def during(year: int) -> Expr:
    return (column("l_shipdate") >= date(year, 1, 1)) & (column("l_shipdate") < date(year + 1, 1, 1))


def cases(schema: pa.Schema) -> dict[str, tuple[str, Expr, list[str]]]:
    """Each has its filter for icesift and for Vortex, and its columns."""
    discount, mode = column("l_discount"), column("l_shipmode")
    return {
        "q6": (
            "l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'"
            " AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24",
            during(1994) & (discount >= cents(5)) & (discount <= cents(7)) & (column("l_quantity") < cents(2400)),
            ["l_orderkey", "l_extendedprice", "l_discount"],
        ),
        "dict": (
            "l_shipmode IN ('AIR', 'RAIL') AND l_shipinstruct = 'NONE' AND l_returnflag = 'R'",
            ((mode == "AIR") | (mode == "RAIL"))
            & (column("l_shipinstruct") == "NONE")
            & (column("l_returnflag") == "R"),
            ["l_orderkey", "l_shipmode", "l_extendedprice"],
        ),
        "point": ("l_partkey = 123456", column("l_partkey") == 123456, schema.names),
        "cross": (
            "l_receiptdate < l_commitdate AND l_linenumber = 7",
            (column("l_receiptdate") < column("l_commitdate"))
            & (column("l_linenumber") == literal(vortex.int_(32), 7)),
            ["l_orderkey", "l_quantity"],
        ),
        "like": (
            "l_comment LIKE '%special%requests%'",
            like(column("l_comment"), "%special%requests%"),
            ["l_orderkey"],
        ),
        "year": ("l_shipdate >= '1995-01-01' AND l_shipdate < '1996-01-01'", during(1995), schema.names),
    }


def ours(path: str, where: str, columns: list[str]) -> pa.Table:
    return icesift.open_files(path).scan(where, columns).to_arrow()


def theirs(path: str, where: Expr, columns: list[str], mapped: bool) -> pa.Table:
    """Its quickest setting maps the file and keeps no cache."""
    return vortex.open(path, memory_map=mapped, without_segment_cache=mapped).to_arrow(columns, expr=where).read_all()


def medians(jobs: list[Callable[[], pa.Table]], runs: int) -> list[float]:
    """The jobs take turns, so that a busy moment slows them alike."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, times in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parquet", type=Path)
    parser.add_argument("vortex")
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    if not Path(args.vortex).exists():
        rows = icesift.open_files(str(args.parquet / "**/*.parquet")).scan().to_arrow()
        vortex.io.write(rows, args.vortex)

    print("| Case | Rows | icesift, ms | Times as fast as Vortex | As Vortex on a mapped file |\n|---|--:|--:|--:|--:|")
    for name, (text, expr, columns) in cases(icesift.open_files(args.vortex).scan().schema).items():
        jobs: list[Callable[[], pa.Table]] = [
            partial(ours, args.vortex, text, columns),
            partial(theirs, args.vortex, expr, columns, mapped=False),
            partial(theirs, args.vortex, expr, columns, mapped=True),
        ]
        found, expected, _ = (job() for job in jobs)
        if not found.equals(expected.cast(found.schema)):
            raise SystemExit(f"{name}: the rows differ")
        own, *peers = medians(jobs, args.runs)
        ratios = " | ".join(f"{peer / own:.2f}" for peer in peers)
        print(f"| {name} | {len(found):,} | {own * 1000:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
