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
    from typing_extensions import Self


@dataclass(frozen=True, repr=False)
class Request:
    """All that a scan is made from, and so what it pickles as. The table is one state of it, for good."""

    table: _native.Table
    arguments: dict[str, Any]
    params: list[tuple[str, pa.Table, bool]]
    options: dict[str, Any]
    # Pickles from before `derivations` have their shards here.
    shards: tuple[tuple[int, int], ...] = ()
    # The native methods that made this scan from the whole one, each with its arguments. So their names stay.
    derivations: tuple[tuple[Any, ...], ...] = ()

    def bind(self) -> _native.Scan:
        scan = self.table.scan(self.arguments, self.params, self.options)
        for method, *arguments in (*(("shard", *shard) for shard in self.shards), *self.derivations):
            scan = getattr(scan, method)(*arguments)
        return scan


class IndexSummary(TypedDict):
    files: int
    files_added: int
    rows: int
    bytes: int


class Scan:
    """A filter and a choice of columns, bound to one snapshot by `Table.scan` or to several by `Table.changes`.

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

    @property
    def snapshot_id(self) -> int | None:
        """The snapshot that it reads, or at which its changes end. It is `None` for an empty table or plain files."""
        return self._native.snapshot_id()

    def to_arrow(self) -> pa.Table:
        """Read all the matching rows into memory."""
        return self._native.to_arrow()

    def to_arrow_batch_reader(self, batch_size: int | None = None, offset: int = 0) -> pa.RecordBatchReader:
        """Stream the matching rows in bounded memory. Dropping the reader stops the work.

        Args:
            batch_size: The rows of every batch but the last. By default, batches have whatever size is fastest.
            offset: Leave out this many rows, to go on where an earlier stream stopped. They are counted, not decoded.
        """
        return to_reader(self.schema, self._native.batches(batch_size, offset))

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

    def shard(self, index: int, count: int, *, even: bool = False) -> Self:
        """One of `count` scans that together give each row exactly once, balanced by the bytes of the files.

        With `even`, their numbers of rows differ by at most one. Each then first counts the rows of the whole scan.
        """
        return self._derive("even_shard" if even else "shard", index, count)

    def shuffle(self, seed: int = 0, *, window: int | None = None) -> Self:
        """The same rows in a random order, which is the same for any number of threads and any memory budget.

        Row groups are permuted, and the rows of several are mixed within a `window` of so many rows. By default
        that is as many as 16 MiB of the files hold. Shard afterwards, so that each seed deals the row groups anew.
        """
        return self._derive("shuffle", seed, window)

    def sample(self, fraction: float, *, seed: int = 0) -> Self:
        """About this fraction of the rows, in their order.

        Every row has the same chance, but they are taken in whole runs of neighbours, and the pages between are
        skipped. So where neighbours are alike, the sample is worth fewer rows than it has.
        """
        return self._derive("sample", fraction, seed)

    def _derive(self, method: str, *arguments: object) -> Self:
        request = replace(self._request, derivations=(*self._request.derivations, (method, *arguments)))
        return self._of(request, getattr(self._native, method)(*arguments))

    @classmethod
    def _of(cls, request: Request, native: _native.Scan) -> Self:
        return cls(request, native)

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
    """A scan and its tasks, from `Scan.plan`. None of its methods reads a manifest, and it pickles with its tasks.

    Its shards, samples and shuffles are plans too.
    """

    def __init__(self, request: Request, plan: _native.ScanPlan) -> None:
        super().__init__(replace(request, shards=(), derivations=()), plan.scan())
        self._plan = plan

    def __reduce__(self) -> tuple[Callable[..., Scan], tuple[object, ...]]:
        return _restore, (self._request, self.to_bytes())

    @property
    def size_in_bytes(self) -> int:
        """About the most bytes of files that it reads."""
        return self._plan.size_in_bytes()

    @classmethod
    def _of(cls, request: Request, native: _native.Scan) -> Self:
        return cls(request, native.plan())

    def split(self, count: int) -> list[ScanPlan]:
        """At most `count` plans that together give this one's rows in its order. One with a limit stays whole.

        Each part of a shuffled plan mixes its own rows.
        """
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
