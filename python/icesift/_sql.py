"""Filter text for the adapters to build. Names are quoted, and values travel beside the text as parameters."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

TRUE, FALSE = "true", "false"
# How deep an adapter follows a predicate. This is well within a filter's limit on nesting.
MAX_DEPTH = 100


class _Either(str):
    """Text whose outermost operator is OR. Only that is put in brackets, so a long chain never nests."""


def all_of(terms: Iterable[str]) -> str:
    kept = [term for term in terms if term != TRUE]
    if len(kept) == 1:
        return kept[0]
    return " AND ".join(f"({term})" if isinstance(term, _Either) else term for term in kept) or TRUE


def any_of(terms: Iterable[str]) -> str:
    kept = [term for term in terms if term != FALSE]
    if len(kept) == 1:
        return kept[0]
    return _Either(" OR ".join(kept)) if kept else FALSE


def negated(test: str, truth: bool = False) -> str:
    """Where the test is false; or, given `truth`, where it is that."""
    return test if truth else f"NOT ({test})"


def quoted(path: Iterable[str]) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in path)


class Column(NamedTuple):
    """A column, or a field inside one."""

    path: tuple[str, ...]
    type: Any

    @classmethod
    def find(cls, schema: pa.Schema, path: Sequence[str]) -> "Column":
        kind = pa.struct(schema)
        for name in path:
            kind = kind.field(name).type
        return cls(tuple(path), kind)

    def __str__(self) -> str:
        return quoted(self.path)


class Params(dict[str, object]):
    """The parameters of one filter."""

    def add(self, value: object) -> str:
        """The text that stands for this value, or list of values."""
        name = f"p{len(self)}"
        self[name] = value
        return f":{name}"

    def like(self, column: object, before: str, text: str, after: str) -> str:
        """A test for `text` as it stands, with wildcards before and after it."""
        escaped = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        return f"{column} LIKE {self.add(before + escaped + after)} ESCAPE '!'"

    def compare_nan_last(self, column: Column, operator: str, value: object) -> str:
        """A comparison as Polars and DuckDB make it, with NaN above every number. The value is not NaN."""
        if pa.types.is_floating(column.type) and operator in (">", ">="):
            return negated(f"{column} {'<=' if operator == '>' else '<'} {self.add(value)}")
        return f"{column} {operator} {self.add(value)}"

    def among_nan_last(self, column: Column, values: pa.Array) -> str:
        """Membership as Polars and DuckDB test it, with NaN equal to itself. It is unknown for null."""
        values = values.drop_null()
        test = f"{column} IN {self.add(values)}"
        if pa.types.is_floating(column.type) and any(value != value for value in values.to_pylist()):
            test = any_of([test, f"{column} IS NAN"])
        return test
