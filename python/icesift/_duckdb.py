"""A table as a DuckDB view.

DuckDB 1.5 asks a pyarrow dataset for some columns under a filter, once for each mention in a query, and trusts the
answer. DuckDB 2 has an interface of its own, which `_duckdb_source` serves.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from ._duckdb_filter import to_predicate
from ._duckdb_rows import Rows
from ._error import Error
from ._predicate import Untranslatable, exactly
from ._scan import Scan
from ._stream import to_reader

VERSION = tuple(map(int, re.findall(r"\d+", duckdb.__version__)[:3]))


def register(
    scan: Callable[..., Scan], name: str, connection: duckdb.DuckDBPyConnection | None
) -> duckdb.DuckDBPyConnection:
    # For `ORDER BY x NULLS FIRST LIMIT 10`, these push down `x IS NULL`, which looks just like the user's own filter.
    if VERSION < (1, 5, 3):
        raise Error(f"this needs DuckDB 1.5.3 or later, since {duckdb.__version__} would lose rows", "unsupported")
    connection = duckdb.connect() if connection is None else connection
    if VERSION >= (2,):
        from ._duckdb_source import Source

        return connection.register(name, Source(scan))
    relation = connection.from_arrow(_Dataset(scan))
    return connection.register(name, relation.project(", ".join(map(_select, relation.columns, relation.types))))


def _select(name: str, kind: object) -> str:
    """A join would fail in pushing its keys down to a column of these types, so they go behind an expression."""
    column = '"' + name.replace('"', '""') + '"'
    return (
        f"CASE WHEN {column} IS NOT NULL THEN {column} END AS {column}" if str(kind) in ("UUID", "TIME_NS") else column
    )


class _Dataset(ds.Dataset):  # type: ignore[misc]
    """As much of a dataset as DuckDB uses."""

    def __init__(self, scan: Callable[..., Scan]) -> None:
        self._scan = scan
        whole = scan()
        self._stored = whole.schema
        self._schema = pa.schema(map(_as_duckdb_reads, Rows(whole).schema))

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: list[str] | None = None, filter: ds.Expression | None = None) -> "_Scanner | ds.Scanner":
        names = columns or self._schema.names
        try:
            row_filter = to_predicate(filter, self._stored)
        except Untranslatable:
            # pyarrow applies the filter, as it would to any dataset, to the values as DuckDB sees them.
            rows = _Scanner(self._scan(), self._schema).to_reader()
            return ds.Scanner.from_batches(rows, columns=names, filter=filter)
        scan = self._scan(row_filter=row_filter, selected_fields=exactly(names))
        return _Scanner(scan, pa.schema(map(self._schema.field, names)))


class _Scanner(NamedTuple):
    scan: Scan
    schema: pa.Schema

    def to_reader(self) -> pa.RecordBatchReader:
        rows = Rows(self.scan)
        if self.scan._native.is_importable() and rows.schema == self.schema:
            return pa.RecordBatchReader.from_stream(rows)
        return to_reader(self.schema, self._converted(), is_shared=True)

    def _converted(self) -> Iterator[pa.RecordBatch]:
        for batch in self.scan._native.batches():
            columns = [_convert(batch[field.name], field.type) for field in self.schema]
            yield pa.RecordBatch.from_arrays(columns, schema=self.schema)


def _as_duckdb_reads(field: pa.Field) -> pa.Field:
    """DuckDB 1.5's zoned timestamps are in microseconds. For another unit, it would round the constants of a filter."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_as_duckdb_reads, field.type)))
    if pa.types.is_timestamp(field.type) and field.type.tz:
        return field.with_type(pa.timestamp("us", field.type.tz))
    return field


def _convert(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if array.type == kind:
        return array
    if pa.types.is_dictionary(kind):
        return array.dictionary_encode().cast(kind)
    if not pa.types.is_struct(kind):
        return array.cast(kind, safe=False)
    # A cast would refuse the nulls that a required field has in a null struct.
    members = [_convert(array.field(index), field.type) for index, field in enumerate(kind)]
    return pa.StructArray.from_arrays(members, fields=list(kind), mask=array.is_null())
