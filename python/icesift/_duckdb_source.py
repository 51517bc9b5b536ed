"""A table as a source for DuckDB 2, which offers each term of a filter and trusts the source with those it accepts.

DuckDB 2 also reads pyarrow datasets, but it keeps back from them whatever pyarrow would get wrong: `x > 1` on a float,
and every filter on a table with string views.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone

import pyarrow as pa
from duckdb._sources import ArrowScanSource
from duckdb._sources.nodes import Binary, Col, In, Lit, Node, Postfix, Unary, exact_value

from ._duckdb_rows import Rows
from ._error import Error
from ._native import Predicate
from ._predicate import MAX_DEPTH, Column, Untranslatable, all_of, any_of, exactly, negated
from ._scan import Scan

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Source(ArrowScanSource):  # type: ignore[misc]
    schema_is_stable = True

    def __init__(self, scan: Callable[..., Scan]) -> None:
        super().__init__(scan)
        self._scan = scan
        whole = scan()
        self._schema, self._totals = whole.schema, whole._native.totals()
        self._handed_over = Rows(whole).schema

    def rows(self) -> int | None:
        """DuckDB orders its joins by this, and never takes it for an answer."""
        return self._totals[0] if self._totals else None

    def __arrow_c_schema__(self) -> object:
        return self._handed_over.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """DuckDB registers only what looks like Arrow data."""
        return Rows(self._scan()).__arrow_c_stream__()

    def accepts(self, predicate: Node) -> bool:
        try:
            self._bind(self._schema.names, [predicate])
        except (Untranslatable, Error):
            return False
        return True

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Node]) -> tuple[object, bool]:
        """The rows, and that they have just these columns."""
        names = self._schema.names if columns is None else [self._schema.names[index] for index in columns]
        return Rows(self._bind(names, filters)).__arrow_c_stream__(), True

    def _bind(self, names: list[str], filters: Sequence[Node]) -> Scan:
        row_filter = all_of(_where(node, self._schema, 0) for node in filters)
        return self._scan(row_filter=row_filter, selected_fields=exactly(names))


def _where(node: Node, schema: pa.Schema, depth: int) -> Predicate:
    """A predicate that is true, false or unknown just where the node is."""
    match node:
        case _ if depth > MAX_DEPTH:
            pass
        case Binary("AND" | "OR" as operator):
            join = all_of if operator == "AND" else any_of
            return join([_where(term, schema, depth + 1) for term in _chain(node)])
        case Unary("NOT", operand):
            return negated(_where(operand, schema, depth + 1))
        case Binary("=" | "!=" | "<" | "<=" | ">" | ">=" as operator, Col(path), Lit() as constant):
            return Column.find(schema, path).compare_nan_last(operator, _value(constant))
        case In(Col(path), constants):
            return Column.find(schema, path).among([*map(_value, constants)])
        case Postfix("IS NULL" | "IS NOT NULL" as test, Col(path)):
            return negated(Column.find(schema, path).is_null(), test == "IS NULL")
    raise Untranslatable


def _chain(node: Binary) -> list[Node]:
    """The terms of `a OR b OR c`, which DuckDB nests to the left."""
    operator, terms = node.op, []
    while isinstance(node, Binary) and node.op == operator:
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]


def _value(constant: Lit) -> object:
    """It is never null or NaN."""
    if not exact_value(constant):
        raise Untranslatable
    if constant.type == "TIMESTAMP WITH TIME ZONE":
        return _EPOCH + timedelta(microseconds=constant.value)
    return constant.value
