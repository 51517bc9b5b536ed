"""A bound scan, and the ways to run it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict, overload

import pyarrow as pa

from . import _arguments, _native
from ._error import Error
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

    def bind(self) -> _native.Scan:
        scan = self.table.scan(self.arguments, self.params, self.options)
        for index, count in self.shards:
            scan = scan.shard(index, count)
        return scan


class IndexSummary(TypedDict):
    files: int
    files_added: int
    rows: int
    bytes: int


class Scan:
    """A filter and a choice of columns, bound to one snapshot by `Table.scan`.

    Each method runs the scan anew, without the GIL, and may be called from any thread.
    It pickles with its snapshot and with the credentials that it needs to run.
    """

    def __init__(self, request: Request, native: _native.Scan | None = None) -> None:
        self._request = request
        self._native = native or request.bind()

    def __reduce__(self) -> tuple[Callable[..., Scan], tuple[object, ...]]:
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

    def build_index(self, column: str, *, progress: Callable[[int, int], object] | None = None) -> IndexSummary:
        """`Table.build_index` for the files that this scan would read."""
        if progress is not None and not callable(progress):
            raise Error("progress must be a function of two numbers: the files done, and all", "invalid_argument")
        files, files_added, rows, size = self._native.build_index(column, progress)
        return {"files": files, "files_added": files_added, "rows": rows, "bytes": size}

    def shard(self, index: int, count: int) -> Scan:
        """One of `count` scans that together give each row exactly once, balanced by the bytes of the files."""
        request = replace(self._request, shards=(*self._request.shards, (index, count)))
        return Scan(request, self._native.shard(index, count))

    def plan(self) -> ScanPlan:
        """Read the manifests now, for a plan that can be run many times, split and stored."""
        return ScanPlan(self._request, self._native.plan())

    def restore_plan(self, stored: bytes) -> ScanPlan:
        """A plan from `ScanPlan.to_bytes`, which must be for this scan's snapshot, filter and parameters."""
        return ScanPlan(self._request, self._native.restore_plan(stored))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Stream the matching rows to a library that takes Arrow's PyCapsules, always in the scan's own schema."""
        return self._native.c_stream(dictionaries=False)

    def count(self) -> int:
        """Count the matching rows, from the table's metadata where that settles it."""
        return self._native.count()

    def aggregate(self, aggregates: str | Sequence[str], group_by: str | Sequence[str] = ()) -> pa.Table:
        """Aggregate the matching rows. As far as the table's metadata settles the result, no rows are read.

        Args:
            aggregates: "count(*)", or `count`, `min`, `max`, `sum` or `avg` of an expression, each perhaps with `AS`.
            group_by: Expressions, each perhaps with `AS`. They come first in the result, which is sorted by them.
                Without any, the result has exactly one row.
        """
        return self._native.aggregate(_arguments.texts(aggregates), _arguments.texts(group_by))

    def plan_files(self) -> Sequence[FileTask]:
        """The data files that may hold matching rows, in the order in which the scan reads them."""
        return _FileTasks(self._native.plan_files())

    def explain(
        self, analyze: bool = False, *, aggregates: str | Sequence[str] = (), group_by: str | Sequence[str] = ()
    ) -> Report:
        """Say what the scan skips, and why. With `analyze`, run it and report what it read as well.

        With `aggregates` or `group_by`, the report is about that call of `aggregate`.
        """
        return Report(*self._native.explain(bool(analyze), _arguments.texts(aggregates), _arguments.texts(group_by)))


class ScanPlan(Scan):
    """A scan and its tasks, from `Scan.plan`. None of its methods reads a manifest, and it pickles with its tasks."""

    def __init__(self, request: Request, plan: _native.ScanPlan) -> None:
        super().__init__(replace(request, shards=()), plan.scan())
        self._plan = plan

    def __reduce__(self) -> tuple[Callable[..., Scan], tuple[object, ...]]:
        return _restore, (self._request, self.to_bytes())

    @property
    def size_in_bytes(self) -> int:
        """About the most bytes of files that it reads."""
        return self._plan.size_in_bytes()

    def shard(self, index: int, count: int) -> ScanPlan:
        """One of `count` plans that together give each row exactly once, balanced by the bytes of the files."""
        return ScanPlan(self._request, self._native.shard(index, count).plan())

    def split(self, count: int) -> list[ScanPlan]:
        """At most `count` plans that together give this one's rows in its order. One with a limit stays whole."""
        return [ScanPlan(self._request, part) for part in self._plan.split(count)]

    def to_bytes(self) -> bytes:
        """The tasks alone, for `Scan.restore_plan`. Unlike a pickle, they hold no credentials."""
        return self._plan.to_bytes()


def _restore(request: Request, stored: bytes) -> ScanPlan:
    """Pickles name this function, and they outlive releases."""
    return Scan(request).restore_plan(stored)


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
