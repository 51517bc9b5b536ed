"""A bound scan, and the ways to run it."""

from collections.abc import Sequence
from typing import overload

import pyarrow as pa

from . import _native
from ._native import FileTask
from ._report import Report


class Scan:
    """A filter and a choice of columns, bound to one snapshot by `Table.scan`.

    Each method runs the scan anew, without the GIL, and may be called from any thread.
    """

    def __init__(self, native: _native.Scan) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        """The columns that the scan returns."""
        return self._native.schema()

    def to_arrow(self) -> pa.Table:
        """Read all the matching rows into memory."""
        return self._native.to_arrow()

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Stream the matching rows in bounded memory. Dropping the reader stops the work."""
        return pa.RecordBatchReader.from_batches(self.schema, self._native.batches())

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
