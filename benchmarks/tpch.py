"""Times TPC-H's 22 queries in DuckDB and Polars, first on the library's own reader and then through icesift.

The folder holds the tables of spark_tables.py. The two readers take turns, and a time is the best of the runs. The exit
status is 1 when their answers differ. A query that a library can't run on its own reader is left out.

DuckDB 2 has no extensions on PyPI. So it is raced against its `read_parquet` on the same files, and needs the queries
that a run with DuckDB 1.5 has left in the folder.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import icesift
from cases import newest_metadata
from engines import connect_duckdb, quoted

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
Reader = Callable[[str], list[tuple[Any, ...]]]


def read_queries(root: Path) -> list[tuple[int, str]]:
    folder = root / "queries"
    if not folder.exists():
        queries = connect_duckdb("tpch").sql("FROM tpch_queries()").fetchall()
        folder.mkdir()
        for number, sql in queries:
            (folder / f"{number}.sql").write_text(sql)
    return [(number, (folder / f"{number}.sql").read_text()) for number in range(1, 23)]


def newest(table: Path) -> Path:
    return table / newest_metadata(table)


def in_duckdb(root: Path) -> tuple[Reader, Reader]:
    import duckdb

    has_iceberg = duckdb.__version__.startswith("1.")
    settings: Any = {"enable_external_file_cache": False, "preserve_insertion_order": False}
    own, through = (connect_duckdb() if has_iceberg else duckdb.connect(config=settings) for _ in range(2))
    for name in TABLES:
        table = icesift.open(root / name)
        files = ", ".join(quoted(task.path) for task in table.scan().plan_files())
        parquet = f"read_parquet([{files}], hive_partitioning = false)"
        own.execute(
            f"CREATE VIEW {name} AS FROM {f'iceberg_scan({quoted(newest(root / name))})' if has_iceberg else parquet}"
        )
        table.to_duckdb(name, through)
    return lambda sql: own.sql(sql).fetchall(), lambda sql: through.sql(sql).fetchall()


def in_polars(root: Path) -> tuple[Reader, Reader]:
    import polars as pl

    own = pl.SQLContext({name: pl.scan_iceberg(str(newest(root / name))) for name in TABLES})
    through = pl.SQLContext({name: icesift.open(root / name).to_polars() for name in TABLES})
    return lambda sql: own.execute(sql).collect().rows(), lambda sql: through.execute(sql).collect().rows()


def agree(ours: list[tuple[Any, ...]], theirs: list[tuple[Any, ...]]) -> bool:
    def same(a: Any, b: Any) -> bool:
        return math.isclose(a, b) if isinstance(a, float | Decimal) and b is not None else bool(a == b)

    return len(ours) == len(theirs) and all(all(map(same, a, b)) for a, b in zip(ours, theirs, strict=True))


def timed(reader: Reader, sql: str) -> tuple[float, list[tuple[Any, ...]]]:
    start = time.perf_counter()
    rows = reader(sql)
    return time.perf_counter() - start, rows


def race(library: str, own: Reader, through: Reader, queries: list[tuple[int, str]], runs: int) -> bool:
    ratios, right = [], True
    for number, sql in queries:
        try:
            expected = own(sql)
        except Exception as error:
            print(f"{library} q{number:<3} left out: {str(error).splitlines()[0][:70]}")
            continue
        turns = [(timed(own, sql)[0], *timed(through, sql)) for _ in range(runs)]
        before, after = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
        same = agree(turns[-1][2], expected)
        ratios.append(before / after)
        right &= same
        figures = f"{before * 1000:8.0f} ms{after * 1000:8.0f} ms{ratios[-1]:7.2f}x"
        print(f"{library} q{number:<3}{figures}{'' if same else '  WRONG'}", flush=True)
    print(f"{library}: geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--libraries", default="duckdb,polars")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    queries = read_queries(args.dir / "tpch")
    readers = {"duckdb": in_duckdb, "polars": in_polars}
    agreed = [
        race(name, *readers[name](args.dir.resolve() / "tpch"), queries, args.runs)
        for name in args.libraries.split(",")
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
