"""The predicates that the adapters build. `Table.scan` takes one as its `row_filter`."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa

from ._native import Predicate
from ._params import to_param

TRUE, FALSE = Predicate("and"), Predicate("or")
# Only reading a row will tell. A plan keeps this in its residuals, for a library that reads the files itself.
UNDECIDED = Predicate("undecided")
# How deep an adapter follows another library's filter. This is well within a predicate's limit on nesting.
MAX_DEPTH = 100
_PLAIN_SCALARS = (pa.Int32Scalar, pa.Int64Scalar, pa.DoubleScalar, pa.StringScalar, pa.LargeStringScalar)


class Untranslatable(Exception):
    """A term of another library's whose meaning as a predicate might differ."""


def all_of(terms: Iterable[Predicate]) -> Predicate:
    return Predicate("and", *terms)


def any_of(terms: Iterable[Predicate]) -> Predicate:
    return Predicate("or", *terms)


def negated(test: Predicate, truth: bool = False) -> Predicate:
    """Where the test is false; or, given `truth`, where it is that."""
    return test if truth else Predicate("not", test)


def exactly(names: Iterable[str]) -> list[str]:
    """These columns as selected fields, among which a bare star would stand for all."""
    return ['"*"' if name == "*" else name for name in names]


class Column(NamedTuple):
    """A column, or a value that is found in one. Only the tests that put NaN last need its type."""

    # A name, and then the names of fields, or calls: "[]" or a function's name, with any further arguments.
    path: tuple[str | tuple[object, ...], ...]
    type: Any = None

    @classmethod
    def find(cls, schema: pa.Schema, path: Sequence[str]) -> "Column":
        return reduce(cls.field, path, cls((), pa.struct(schema)))

    def field(self, name: str) -> "Column":
        return Column((*self.path, name), self.type.field(name).type)

    def call(self, function: str, result: pa.DataType, *constants: object) -> "Column":
        """The function of this value and the constants. "[]" looks up a key."""
        return Column((*self.path, (function, *map(self._to_constant, constants))), result)

    def as_predicate(self) -> Predicate:
        """A boolean column by itself."""
        return Predicate("boolean", self.path)

    def is_null(self) -> Predicate:
        return Predicate("is_null", self.path)

    def is_nan(self) -> Predicate:
        return Predicate("is_nan", self.path)

    def compare(self, operator: str, value: object) -> Predicate:
        """The operator is one of =, !=, <, <=, > and >=. The value may be another column."""
        return Predicate(operator, self.path, value.path if isinstance(value, Column) else self._to_constant(value))

    def among(self, values: Iterable[object]) -> Predicate:
        return Predicate("in", self.path, self._to_table(values))

    def starts_with(self, text: str) -> Predicate:
        return Predicate("starts_with", self.path, text)

    def ends_with(self, text: str) -> Predicate:
        return Predicate("ends_with", self.path, text)

    def contains(self, text: str) -> Predicate:
        return Predicate("contains", self.path, text)

    def compare_nan_last(self, operator: str, value: object) -> Predicate:
        """A comparison as Polars and DuckDB make it, with NaN above every number. The value is not NaN."""
        if pa.types.is_floating(self.type) and operator in (">", ">="):
            return negated(self.compare("<=" if operator == ">" else "<", value))
        return self.compare(operator, value)

    def among_nan_last(self, values: pa.Array) -> Predicate:
        """Membership as Polars and DuckDB test it, with NaN equal to itself. It is unknown for null."""
        values = values.drop_null()
        if pa.types.is_floating(self.type) and any(value != value for value in values.to_pylist()):
            return any_of([self.among(values), self.is_nan()])
        return self.among(values)

    def _to_constant(self, value: object) -> object:
        plain = _as_plain(value)
        return self._to_table(value) if plain is None else plain

    def _to_table(self, value: object) -> pa.Table:
        table, _ = to_param(f"the constant for {'.'.join(map(str, self.path))}", value)
        return table


def _as_plain(value: Any) -> object:
    """The value as a bool, long, double or string, if it is one. These cross to Rust far faster than a table does."""
    if type(value) in _PLAIN_SCALARS:
        value = value.as_py()
    is_plain = -(2**63) <= value < 2**63 if type(value) is int else type(value) in (bool, float, str)
    return value if is_plain else None
