"""How each reader runs a case. Unless the case is warm, a job opens the table anew with the reader's caches off.

Each reader is imported only when it is used, so that a process holds just the one that it times.
"""

import functools
import os
import re
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from cases import Case

# It takes the number of the run.
Job = Callable[[int], Any]
CACHE_BYTES = 2 << 30


def quoted(path: Path | str) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def sql(case: Case, source: str) -> str:
    what = "count(*)" if case.job == "count" else ", ".join(case.group_by + case.columns)
    clauses = {"GROUP BY": ", ".join(case.group_by), "ORDER BY": ", ".join(case.order_by), "LIMIT": case.limit}
    rest = "".join(f" {words} {clause}" for words, clause in clauses.items() if clause)
    return f"SELECT {what} FROM {source} WHERE {case.where}{rest}"


def opener(case: Case, open_table: Callable[[], Any]) -> Callable[[], Any]:
    return functools.cache(open_table) if case.is_warm else open_table


def ask(table: Any, case: Case) -> Any:
    """For icesift and PyIceberg, whose scans are built alike."""
    if case.job == "aggregate":
        return table.scan(case.where).aggregate(case.columns, case.group_by)
    first = {"order_by": case.order_by, "limit": case.limit} if case.order_by else {}
    scan = table.scan(row_filter=case.where, selected_fields=case.columns, **first)
    if case.job == "plan":
        return len(scan.plan_files())
    return scan.count() if case.job == "count" else scan.to_arrow()


def icesift_table(case: Case, metadata: Path) -> Callable[[], Any]:
    import icesift

    folder = tempfile.TemporaryDirectory()

    def open_table() -> icesift.Table:
        if case.index:
            return icesift.Session(cache_dir=folder.name).open(metadata)
        return icesift.Session(cache_size=CACHE_BYTES).open(metadata) if case.is_warm else icesift.open(metadata)

    if case.index:
        open_table().build_index(case.index)
    return opener(case, open_table)


def with_icesift(case: Case, metadata: Path) -> Job:
    table = icesift_table(case, metadata)
    return lambda run: ask(table(), case.at(run))


def with_pyiceberg(case: Case, metadata: Path) -> Job:
    from pyiceberg.table import StaticTable

    return lambda run: ask(StaticTable.from_metadata(str(metadata)), case.at(run))


def connect_duckdb(*extensions: str) -> Any:
    """A connection that reads Iceberg and caches no files. Its extensions come from pip, so nothing is downloaded."""
    import duckdb
    import duckdb_extensions

    db = duckdb.connect(config={"autoinstall_known_extensions": False, "enable_external_file_cache": False})
    for extension in ("avro", "iceberg", *extensions):
        duckdb_extensions.import_extension(extension, con=db)
        db.load_extension(extension)
    db.execute("SET preserve_insertion_order = false")
    return db


def with_duckdb(case: Case, metadata: Path) -> Job:
    db = connect_duckdb()
    db.execute(f"SET enable_external_file_cache = {case.is_warm}; SET parquet_metadata_cache = {case.is_warm}")
    return lambda run: in_duckdb(db, f"iceberg_scan({quoted(metadata)})", case.at(run))


def with_duckdb_through_icesift(case: Case, metadata: Path) -> Job:
    db, table = connect_duckdb(), icesift_table(case, metadata)
    return lambda run: in_duckdb(table().to_duckdb("t", db), "t", case.at(run))


def in_duckdb(db: Any, source: str, case: Case) -> Any:
    result = db.sql(sql(case, source))
    return result.fetchone()[0] if case.job == "count" else result.to_arrow_table()


def polars_filter(case: Case) -> list[Any]:
    """Its terms. Polars' SQL lacks some of them."""
    import polars as pl

    if case.job == "count":
        start, end = (datetime.fromisoformat(t) for t in re.findall(r"'(.*?)'", case.where))
        return [pl.col("ts") >= start, pl.col("ts") < end]
    nested = {
        "device.os = 'ios'": lambda: pl.col("device").struct.field("os") == "ios",
        "attributes['tenant'] = 'tenant-77'": lambda: pl.col("attributes").map.get("tenant") == "tenant-77",
        "array_contains(tags, 'flag-7')": lambda: pl.col("tags").list.contains("flag-7"),
    }
    # Polars pushes a temporal filter down only when its literal is typed.
    terms = re.sub(r"'(\d{4}-\d\d-\d\d)'", r"DATE '\1'", case.where).split(" AND ")
    return [nested[term]() if term in nested else pl.sql_expr(term) for term in terms if term != "true"]


def in_polars(frame: Any, case: Case) -> Any:
    import polars as pl

    terms = polars_filter(case)
    frame = frame.filter(*terms) if terms else frame
    if case.job == "count":
        return frame.select(pl.len()).collect().item()
    if case.job == "aggregate":
        wanted = [(pl.len() if text == "count(*)" else pl.sql_expr(text)).alias(text) for text in case.columns]
        keys = [pl.col("ts").dt.truncate("1d") if "date_trunc" in key else pl.col(key) for key in case.group_by]
        return (frame.group_by(keys).agg(wanted) if keys else frame.select(wanted)).collect()
    if case.order_by:
        descending = [key.endswith(" DESC") for key in case.order_by]
        names = [key.removesuffix(" DESC") for key in case.order_by]
        frame = frame.sort(names, descending=descending, nulls_last=True).head(case.limit)
    return frame.select(case.columns).collect()


def with_polars(case: Case, metadata: Path) -> Job:
    if not case.is_warm:
        os.environ["POLARS_ICEBERG_METADATA_FILE_CACHE_MB"] = "0"
    import polars as pl

    frame = opener(case, lambda: pl.scan_iceberg(str(metadata)))
    return lambda run: in_polars(frame(), case.at(run))


def with_polars_through_icesift(case: Case, metadata: Path) -> Job:
    table = icesift_table(case, metadata)
    return lambda run: in_polars(table().to_polars(), case.at(run))


def with_chdb(case: Case, metadata: Path) -> Job:
    from chdb.session import Session

    source = f"icebergLocal({quoted(f'{metadata.parent.parent}/')})"
    settings = "" if case.is_warm else " SETTINGS use_iceberg_metadata_files_cache = 0, use_query_condition_cache = 0"
    os.chdir(metadata.parents[2])
    session = Session()

    def job(run: int) -> Any:
        table = session.query(sql(case.at(run), source).replace("array_contains", "has") + settings, "ArrowTable")
        return table[0][0].as_py() if case.job == "count" else table

    return job


ENGINES = {
    "icesift": with_icesift,
    "pyiceberg": with_pyiceberg,
    "duckdb": with_duckdb,
    "polars": with_polars,
    "chdb": with_chdb,
}
# These run only when they are named.
ADAPTERS = {"duckdb+": with_duckdb_through_icesift, "polars+": with_polars_through_icesift}


def can_run(engine: str, case: Case) -> bool:
    """Only icesift and PyIceberg hand out file tasks. PyIceberg can't sort, aggregate, look in lists or cache rows."""
    if engine == "pyiceberg":
        return case.table != "logs" and not case.order_by and not case.is_warm
    return engine == "icesift" or case.job != "plan"
