"""How each reader runs a case. A job opens the table anew, with the reader's caches off.

Each reader is imported only when it is used, so that a process holds just the one that it times.
"""

import os
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from cases import Case

Job = Callable[[], Any]


def quoted(path: Path | str) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def sql(case: Case, source: str) -> str:
    what = "count(*)" if case.job == "count" else ", ".join(case.columns)
    return f"SELECT {what} FROM {source} WHERE {case.where}"


def scan_job(open_table: Callable[[], Any], case: Case) -> Job:
    def job() -> Any:
        scan = open_table().scan(row_filter=case.where, selected_fields=case.columns)
        if case.job == "plan":
            return len(scan.plan_files())
        return scan.count() if case.job == "count" else scan.to_arrow()

    return job


def with_icesift(case: Case, metadata: Path) -> Job:
    import icesift

    return scan_job(lambda: icesift.open(str(metadata)), case)


def with_pyiceberg(case: Case, metadata: Path) -> Job:
    from pyiceberg.table import StaticTable

    return scan_job(lambda: StaticTable.from_metadata(str(metadata)), case)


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
    query = sql(case, f"iceberg_scan({quoted(metadata)})")
    return lambda: db.sql(query).fetchone()[0] if case.job == "count" else db.sql(query).to_arrow_table()


def with_polars(case: Case, metadata: Path) -> Job:
    os.environ["POLARS_ICEBERG_METADATA_FILE_CACHE_MB"] = "0"
    import polars as pl

    # Polars pushes a temporal filter down only when its literal is typed.
    where = re.sub(r"'(\d{4}-\d\d-\d\d)'", r"DATE '\1'", case.where)
    predicate = pl.sql_expr(where)
    if case.job == "count":
        start, end = (datetime.fromisoformat(t) for t in re.findall(r"'(.*?)'", where))
        predicate = (pl.col("ts") >= start) & (pl.col("ts") < end)
    if "device.os" in where:
        predicate = (pl.col("device").struct.field("os") == "ios") & pl.sql_expr(where.split(" AND ", 1)[1])

    def job() -> Any:
        frame = pl.scan_iceberg(str(metadata)).filter(predicate)
        return frame.select(pl.len()).collect().item() if case.job == "count" else frame.select(case.columns).collect()

    return job


def with_chdb(case: Case, metadata: Path) -> Job:
    import chdb

    source = f"icebergLocal({quoted(f'{metadata.parent.parent}/')})"
    settings = " SETTINGS use_iceberg_metadata_files_cache = 0, use_query_condition_cache = 0"
    os.chdir(metadata.parents[2])

    def job() -> Any:
        table = chdb.query(sql(case, source) + settings, "ArrowTable")
        return table[0][0].as_py() if case.job == "count" else table

    return job


ENGINES = {
    "icesift": with_icesift,
    "pyiceberg": with_pyiceberg,
    "duckdb": with_duckdb,
    "polars": with_polars,
    "chdb": with_chdb,
}
PLANNERS = ("icesift", "pyiceberg")  # the others do not hand their file tasks out
