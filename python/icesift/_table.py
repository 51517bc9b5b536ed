"""Opening tables, and starting scans of them."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, cast

import pyarrow as pa

from . import _arguments, _native
from ._arguments import StrPath
from ._error import Error
from ._inspect import Inspect
from ._params import to_param
from ._report import Report
from ._scan import IndexSummary, Request, Scan

if TYPE_CHECKING:
    import duckdb
    import polars
    import pyiceberg.table
    from pyiceberg.expressions import BooleanExpression

    FileSchema: TypeAlias = pa.Schema | Literal["union", "first"]


class ScanOptions(TypedDict, total=False):
    memory_budget: int
    residual_cache_size: int
    string_views: bool
    threads: int


class Table:
    """A table as it was when it was opened or last refreshed."""

    def __init__(self, native: _native.Table) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        """The table's current columns."""
        return self._native.schema()

    @property
    def snapshot_id(self) -> int | None:
        """The current snapshot, or `None` for an empty table or plain files."""
        return self._native.snapshot_id()

    @property
    def inspect(self) -> Inspect:
        """The table's snapshots, history, refs, manifests, files and partitions, as `pyarrow` tables."""
        # It follows this handle when that is refreshed, as PyIceberg's does.
        return Inspect(lambda name, snapshot_id: self._native.inspect(name, snapshot_id))

    def refresh(self) -> Table:
        """Move on to the table's latest commit, and return this handle. Its earlier scans stay as they are."""
        self._native = self._native.refresh()
        return self

    def describe(self) -> Report:
        """The table's schema, partitioning and snapshots."""
        return Report(*self._native.describe())

    def build_index(self, column: str, *, progress: Callable[[int, int], object] | None = None) -> IndexSummary:
        """Index a column, so that `=` and `IN` read only the runs of rows that may match.

        The index is kept in the session's `cache_dir`, and nothing is written to the table. A file without an index is
        just read, and building again reads only such files.

        Args:
            column: A column's name, or a path through structs such as "a.b".
            progress: Is called now and then with the number of files that are done, and the number to be read.

        Returns:
            The number of "files" and their "rows", the "files_added" by this call, and the index's "bytes".
        """
        return self.scan(selected_fields=()).build_index(column, progress=progress)

    def scan(
        self,
        row_filter: str | BooleanExpression = "true",
        selected_fields: Sequence[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | None = None,
        *,
        order_by: str | Sequence[str] = (),
        limit: int | None = None,
        ref: str | None = None,
        as_of: date | str | None = None,
        appended_since: int | None = None,
        skip_overwrites: bool = False,
        params: Mapping[str, object] | None = None,
        options: ScanOptions | None = None,
    ) -> Scan:
        """Bind a filter and a choice of columns to a snapshot. No rows are read yet.

        Args:
            row_filter: A SQL condition, or a PyIceberg expression. The scan keeps the rows for which it is true.
            selected_fields: Column names, nested paths such as "a.b", "_file", "_pos", or "*" for every column.
                Anything else is an expression, such as "fare + tip AS total".
            case_sensitive: Whether column names must match in case.
            snapshot_id: Read this snapshot instead of the current one.
            order_by: Return the first rows by these expressions, each perhaps with DESC and NULLS FIRST. Needs `limit`.
            limit: Stop after this many rows.
            ref: Read this branch or tag.
            as_of: Read the table as it was at this datetime, date or ISO string; in UTC unless it has a zone.
            appended_since: Read only the rows that were appended after this snapshot.
            skip_overwrites: With `appended_since`, pass over overwrites and deletes instead of refusing them.
            params: The value of each `:name` in the filter. A collection or an array serves `IN :name`.
            options: Tuning: "threads", "memory_budget" in bytes, "residual_cache_size" and "string_views".
        """
        arguments = {
            "snapshot_id": snapshot_id,
            "order_by": _arguments.texts(order_by),
            "limit": limit,
            "ref": ref,
            "as_of": as_of,
            "appended_since": appended_since,
            "skip_overwrites": skip_overwrites,
        }
        return self._bind(row_filter, selected_fields, case_sensitive, params, options, arguments)

    def changes(
        self,
        since: int | None = None,
        until: int | None = None,
        row_filter: str | BooleanExpression = "true",
        selected_fields: Sequence[str] = ("*",),
        *,
        case_sensitive: bool = True,
        limit: int | None = None,
        ref: str | None = None,
        params: Mapping[str, object] | None = None,
        options: ScanOptions | None = None,
    ) -> Scan:
        """The rows that each commit deleted and inserted: oldest commit first, and its deletes before its inserts.

        The columns `_change_type`, `_change_ordinal` and `_commit_snapshot_id` follow the selected ones. A compaction
        gives no rows, and neither does a row that a commit deleted and inserted unchanged. The result's `snapshot_id`
        is the `since` with which to go on.

        Args:
            since: Begin after this snapshot. By default, begin with the table's first commit.
            until: End with this snapshot, and use its schema. By default, end with the current one.
            ref: End with the head of this branch, or with this tag.

        The other arguments are as in `scan`.
        """
        arguments = {"changes_since": since, "until": until, "limit": limit, "ref": ref}
        return self._bind(row_filter, selected_fields, case_sensitive, params, options, arguments)

    def _bind(
        self,
        row_filter: Any,
        selected_fields: Sequence[str],
        case_sensitive: bool,
        params: Mapping[str, object] | None,
        options: ScanOptions | None,
        others: Mapping[str, object],
    ) -> Scan:
        params = _arguments.mapping("params", params)
        if _is_from_pyiceberg(row_filter):
            from .pyiceberg import _to_predicate

            row_filter, params = _to_predicate(row_filter, self.schema, case_sensitive), {}
        arguments = {
            "row_filter": row_filter,
            # The scan must not change with the caller's list.
            "selected_fields": tuple(selected_fields) if isinstance(selected_fields, list) else selected_fields,
            "case_sensitive": case_sensitive,
            "now": time.time_ns() // 1000,
            **others,
        }
        bound = [(name, *to_param(f"parameter :{name}", value)) for name, value in params.items()]
        return Scan(Request(self._native.for_scans(), arguments, bound, _arguments.mapping("options", options)))

    def to_polars(
        self,
        *,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: date | str | None = None,
        options: ScanOptions | None = None,
    ) -> polars.LazyFrame:
        """The table as a lazy frame, whose filter, columns and limit are pushed down. Arguments are as in `scan`."""
        _arguments.require("polars")
        from ._polars import lazy_frame

        # Polars holds strings as views, and would otherwise make them on one thread.
        options = cast("ScanOptions", {"string_views": True} | _arguments.mapping("options", options))
        return lazy_frame(self._pinned_scan(snapshot_id=snapshot_id, ref=ref, as_of=as_of, options=options))

    def to_duckdb(
        self,
        name: str,
        connection: duckdb.DuckDBPyConnection | None = None,
        *,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: date | str | None = None,
        options: ScanOptions | None = None,
    ) -> duckdb.DuckDBPyConnection:
        """Register the table under `name`, with filters and columns pushed down, and return the connection."""
        _arguments.require("duckdb")
        from ._duckdb import register

        scan = self._pinned_scan(snapshot_id=snapshot_id, ref=ref, as_of=as_of, options=options)
        return register(scan, name, connection)

    def _pinned_scan(self, **arguments: Any) -> partial[Scan]:
        """`scan` of another handle, which a later `refresh` of this one doesn't move."""
        return partial(Table(self._native).scan, **arguments)


def open(
    source: StrPath | pyiceberg.table.Table,
    *,
    relocate: Mapping[str, StrPath] | None = None,
    storage_options: Mapping[str, object] | None = None,
    allow_local_files: bool = False,
    metadata_cache_size: int | None = None,
) -> Table:
    """Open an Iceberg table.

    Args:
        source: The path or URL of its folder or of one of its metadata files, or a PyIceberg table.
            A folder that was copied from elsewhere opens as it is.
        relocate: For files outside that folder: each path prefix that the table records, and where those files now are.
        storage_options: Settings for object stores, by Iceberg's property names or those of `object_store`.
        allow_local_files: Let a table from a remote place name files on this machine.
        metadata_cache_size: How many bytes of remote manifests and footers to keep for later scans; 64 MiB by default.
    """
    return open_with(source, _arguments.open_options(relocate, storage_options, allow_local_files, metadata_cache_size))


def open_with(source: StrPath | pyiceberg.table.Table, options: _native.Options) -> Table:
    if isinstance(source, str | os.PathLike) or not _is_from_pyiceberg(source):
        return Table(options.open(_arguments.path(cast(StrPath, source))))
    from .pyiceberg import _describe

    described, catalog = _describe(source), cast(Any, source).catalog
    is_local = type(catalog).__name__ == "NoopCatalog" or catalog.properties.get("uri", "").startswith("sqlite:")
    return _open_metadata(*described, options, is_from_server=not is_local)


def open_files(
    paths: StrPath | Iterable[StrPath],
    *,
    schema: FileSchema = "union",
    variants: bool = False,
    storage_options: Mapping[str, object] | None = None,
) -> Table:
    """Open plain data files as one table.

    Args:
        paths: One or several paths or URLs, each of a file, a glob or a folder.
        schema: The table's columns. "union" takes those of all the files, and reads every footer to find them.
            "first" takes the first file's. With that or a schema, only the first footer is read.
        variants: Whether to read variants as variants, so that paths such as `v.a` work. By default each is read as
            the struct that stores it.
        storage_options: Settings for object stores, by Iceberg's property names or those of `object_store`.
    """
    return open_files_with(paths, schema, variants, _arguments.open_options(None, storage_options))


def open_files_with(
    paths: StrPath | Iterable[StrPath], schema: FileSchema, variants: bool, options: _native.Options
) -> Table:
    if not isinstance(schema, pa.Schema) and schema not in ("union", "first"):
        raise Error(f'schema must be "union", "first" or a pyarrow.Schema, not {schema!r}', "invalid_argument")
    columns = schema if isinstance(schema, str) else pa.RecordBatchReader.from_batches(schema, [])
    listed = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else paths
    return Table(options.open_files(list(map(_arguments.path, listed)), columns, variants))


def _open_metadata(
    location: str,
    metadata_json: str,
    properties: Mapping[str, object],
    options: _native.Options | None = None,
    is_from_server: bool = False,
) -> Table:
    options = options or _arguments.open_options()
    return Table(
        options.open_metadata(location, metadata_json, _arguments.properties("properties", properties), is_from_server)
    )


def _is_from_pyiceberg(value: object) -> bool:
    """Told without importing PyIceberg, which is slow to import and may not be installed."""
    return any(base.__module__.startswith("pyiceberg.") for base in type(value).__mro__)
