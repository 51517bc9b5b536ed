"""A bound scan, and the ways to run it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, overload

import pyarrow as pa

from . import _arguments, _native
from ._native import FileTask
from ._report import Report
from ._stream import to_reader

if TYPE_CHECKING:
    import pandas
    import ray.data


@dataclass(frozen=True, repr=False)
class Request:
    """All that a scan is made from, and so what it pickles as. The table is one state of it, for good."""

    table: _native.Table
    arguments: dict[str, Any]
    params: list[tuple[str, pa.Table, bool]]
    options: dict[str, Any]
    shards: tuple[tuple[int, int], ...] = ()


class Scan:
    """A filter and a choice of columns, bound to one snapshot by `Table.scan`.

    Each method runs the scan anew, without the GIL, and may be called from any thread.
    It pickles with its snapshot and with the credentials that it was given.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._native = request.table.scan(request.arguments, request.params, request.options)
        for index, count in request.shards:
            self._native = self._native.shard(index, count)

    def __reduce__(self) -> tuple[type[Scan], tuple[Request]]:
        return Scan, (self._request,)

    @property
    def schema(self) -> pa.Schema:
        """The columns that the scan returns."""
        return self._native.schema()

    def to_arrow(self) -> pa.Table:
        """Read all the matching rows into memory."""
        return self._native.to_arrow()

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Stream the matching rows in bounded memory. Dropping the reader stops the work."""
        return to_reader(self.schema, self._native.batches())

    def to_pandas(self, **options: Any) -> pandas.DataFrame:
        """Read all the matching rows into a data frame. The options are those of `pyarrow.Table.to_pandas`."""
        _arguments.require("pandas")
        return self.to_arrow().to_pandas(**options)

    def to_ray(self, **options: Any) -> ray.data.Dataset:
        """The matching rows as a Ray dataset. The options are those of `ray.data.read_datasource`."""
        _arguments.require("ray")
        from ._ray import read

        return read(self, **options)

    def shard(self, index: int, count: int) -> Scan:
        """One of `count` scans that together give each row exactly once, balanced by the bytes of the files."""
        return Scan(replace(self._request, shards=(*self._request.shards, (index, count))))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Stream the matching rows to a library that takes Arrow's PyCapsules, always in the scan's own schema."""
        return self._native.c_stream()

    def count(self) -> int:
        """Count the matching rows, from the table's metadata where that settles it."""
        return self._native.count()

    def plan_files(self) -> Sequence[FileTask]:
        """The data files that may hold matching rows, in the order in which the scan reads them."""
        return _FileTasks(self._native.plan_files())

    def explain(self, analyze: bool = False) -> Report:
        """Say what the scan skips, and why. With `analyze`, run it and report what it read as well."""
        return Report(*self._native.explain(bool(analyze)))


class _FileTasks(Sequence[FileTask]):
    def __init__(self, native: _native.FileTasks) -> None:
        self._native = native

    def __len__(self) -> int:
        return len(self._native)

    @overload
    def __getitem__(self, index: int) -> FileTask: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[FileTask]: ...
    def __getitem__(self, index: int | slice) -> FileTask | Sequence[FileTask]:
        chosen = range(len(self))[index]
        return list(map(self._native.get, chosen)) if isinstance(chosen, range) else self._native.get(chosen)

    def __repr__(self) -> str:
        return f"<{len(self)} icesift.FileTask objects>"
