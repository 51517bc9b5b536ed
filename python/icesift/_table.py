"""Opening tables, and starting scans of them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict

import pyarrow as pa

from . import _native
from ._error import Error
from ._params import to_param
from ._report import Report
from ._scan import Scan

StrPath = str | os.PathLike[str]


class ScanOptions(TypedDict, total=False):
    memory_budget: int
    residual_cache_size: int
    string_views: bool
    threads: int


class Table:
    """A table as it was when `open` or `open_files` returned it. Open it again to see later commits."""

    def __init__(self, native: _native.Table) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        """The table's current columns."""
        return self._native.schema()

    def describe(self) -> Report:
        """The table's schema, partitioning and snapshots."""
        return Report(*self._native.describe())

    def scan(
        self,
        row_filter: str = "true",
        selected_fields: Sequence[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | None = None,
        *,
        limit: int | None = None,
        ref: str | None = None,
        as_of: date | str | None = None,
        params: Mapping[str, object] | None = None,
        options: ScanOptions | None = None,
    ) -> Scan:
        """Bind a filter and a choice of columns to a snapshot. No rows are read yet.

        Args:
            row_filter: A SQL condition. The scan keeps the rows for which it is true.
            selected_fields: Column names, nested paths such as "a.b", "_file", "_pos", or "*" for every column.
            case_sensitive: Whether column names must match in case.
            snapshot_id: Read this snapshot instead of the current one.
            limit: Stop after this many rows.
            ref: Read this branch or tag.
            as_of: Read the table as it was at this datetime, date or ISO string; in UTC unless it has a zone.
            params: The value of each `:name` in the filter. A collection or an array serves `IN :name`.
            options: Tuning: "threads", "memory_budget" in bytes, "residual_cache_size" and "string_views".
        """
        arguments = {
            "row_filter": row_filter,
            "selected_fields": selected_fields,
            "case_sensitive": case_sensitive,
            "snapshot_id": snapshot_id,
            "limit": limit,
            "ref": ref,
            "as_of": as_of,
        }
        bound = [(name, *to_param(name, value)) for name, value in _mapping("params", params).items()]
        return Scan(self._native.scan(arguments, bound, _mapping("options", options)))


def open(source: StrPath, *, relocate: Mapping[str, StrPath] | None = None) -> Table:
    """Open an Iceberg table by its folder or by one of its metadata files.

    A folder that was copied from elsewhere opens as it is. For files outside it, `relocate` maps
    each path prefix that the table records to the place where those files now are.
    """
    moves = [(_path(old), _path(new)) for old, new in _mapping("relocate", relocate).items()]
    return Table(_native.Table.open(_path(source), moves))


def open_files(paths: StrPath | Iterable[StrPath]) -> Table:
    """Open Parquet files as one table. Each path is a file, a glob or a folder."""
    listed = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else paths
    return Table(_native.Table.open_files([_path(path) for path in listed]))


def _path(path: StrPath) -> str:
    try:
        return os.fsencode(path).decode()
    except (TypeError, UnicodeError) as error:
        raise Error(f"{path!r} is not a path in UTF-8: {error}", "invalid_argument") from None


def _mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise Error(f"{name} must be a mapping, not {type(value).__name__}", "invalid_argument")
    return dict(value or {})
