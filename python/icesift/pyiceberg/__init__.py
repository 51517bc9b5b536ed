"""Plan PyIceberg's scans with icesift. PyIceberg still reads the files."""

from typing import Any

import pyarrow as pa
from pyiceberg.expressions import BooleanExpression
from pyiceberg.table import DataScan, FileScanTask, Table

from .._error import Error
from .._native import Predicate
from . import _acceleration, _filter, _metadata, _tasks

__all__ = ["Acceleration", "accelerate", "plan_files"]


def plan_files(scan: DataScan) -> list[FileScanTask]:
    """The tasks of a PyIceberg scan, each with its residual and its delete files, but without column statistics.

    Raises `icesift.Error` for a scan that icesift can't plan, or whose deletes PyIceberg can't apply.
    """
    _expect(scan, DataScan)
    return _tasks.plan(scan)


class Acceleration:
    """What `accelerate` returns. icesift plans PyIceberg's scans until every one of these is undone."""

    def undo(self) -> None:
        """Give planning back to PyIceberg. A second call does nothing."""
        _acceleration.release(self)

    def __enter__(self) -> "Acceleration":
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


def accelerate() -> Acceleration:
    """Have icesift plan every `DataScan` in this process. PyIceberg still plans those that icesift can't.

    To end that, call `undo()` on the result, or use it in a `with` statement.
    """
    acceleration = Acceleration()
    _acceleration.hold(acceleration)
    return acceleration


def _describe(table: object) -> tuple[str, str, dict[str, str]]:
    """The metadata's location, the metadata as it is in memory, and the properties of the table's FileIO."""
    held: Table = _expect(table, Table)
    return held.metadata_location, _metadata.to_json(held.metadata), _metadata.storage_properties(held.io)


def _to_predicate(expression: object, schema: pa.Schema, case_sensitive: bool) -> Predicate:
    return _filter.to_predicate(_expect(expression, BooleanExpression), schema, case_sensitive)


def _expect(value: object, kind: type) -> Any:
    if not isinstance(value, kind):
        raise Error(f"expected a PyIceberg {kind.__name__}, not {type(value).__name__}", "invalid_argument")
    return value
