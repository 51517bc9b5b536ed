"""From a PyIceberg expression to a filter that keeps the rows that PyIceberg's reader would."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyiceberg import expressions as ice
from pyiceberg.expressions.literals import DateLiteral, Literal, TimeLiteral, TimestampLiteral
from pyiceberg.schema import Schema

from .._error import Error
from .._sql import FALSE, TRUE, Params, all_of, any_of, negated, quoted

# No manifest settles this, so it stands for "only reading the row will tell".
_UNDECIDED = "_pos = 0"

_TESTS: dict[type, str] = {
    ice.EqualTo: "=",
    ice.LessThan: "<",
    ice.LessThanOrEqual: "<=",
    ice.GreaterThan: ">",
    ice.GreaterThanOrEqual: ">=",
    ice.StartsWith: "LIKE",
    ice.In: "IN",
    ice.IsNull: "NULL",
    ice.IsNaN: "NAN",
}
_NEGATIONS: dict[type, str] = {
    ice.NotEqualTo: "=",
    ice.NotStartsWith: "LIKE",
    ice.NotIn: "IN",
    ice.NotNull: "NULL",
    ice.NotNaN: "NAN",
}
_TEMPORAL_TYPES = {DateLiteral: pa.date32(), TimeLiteral: pa.time64("us"), TimestampLiteral: pa.timestamp("us")}


def to_filter(expression: ice.BooleanExpression, schema: pa.Schema, case_sensitive: bool) -> tuple[str, Params]:
    """For icesift to read the rows with."""
    translator = _Translator(lambda term: _named_path(term, schema, case_sensitive), is_planning=False)
    return translator.where(expression, True), translator.params


def to_planning_filter(bound: ice.BooleanExpression, schema: Schema) -> tuple[str, Params]:
    """For icesift to plan with, when PyIceberg will read the rows.

    PyIceberg tests a column with Arrow if the file has it, and with Python if not. Where those two differ, the filter
    neither drops the file nor calls all its rows a match.
    """
    if "_pos" in schema.column_names:
        raise Error("a column is named _pos, which Iceberg reserves", "unsupported")
    translator = _Translator(lambda term: _bound_path(term, schema), is_planning=True)
    return translator.where(bound, True), translator.params


def _named_path(term: Any, schema: pa.Schema, case_sensitive: bool) -> list[str]:
    """PyIceberg joins a path with dots, which a name may hold too."""
    if not isinstance(term, ice.Reference):
        raise Error(f"row_filter must name its columns, not hold a {type(term).__name__}", "invalid_argument")
    fold = str if case_sensitive else str.lower
    found = (path for path in _paths(schema) if fold(".".join(path)) == fold(term.name))
    return next(found, term.name.split(".")) if "." in term.name else [term.name]


def _paths(fields: Iterable[pa.Field]) -> Iterator[list[str]]:
    for field in fields:
        yield [field.name]
        if pa.types.is_struct(field.type):
            yield from ([field.name, *path] for path in _paths(field.type))


def _bound_path(term: Any, schema: Schema) -> list[str]:
    path, accessor = [], term.ref().accessor
    parent: Any = schema
    while accessor is not None:
        field = parent.fields[accessor.position]
        path.append(field.name)
        parent, accessor = field.field_type, accessor.inner
    return path


class _Translator:
    def __init__(self, path_of: Callable[[Any], list[str]], is_planning: bool) -> None:
        self.path_of = path_of
        self.is_planning = is_planning
        self.params = Params()

    def where(self, expression: ice.BooleanExpression, truth: bool) -> str:
        """The rows for which the expression is `truth`."""
        match expression:
            case ice.And() | ice.Or():
                join = all_of if isinstance(expression, ice.And) == truth else any_of
                return join([self.where(term, truth) for term in _chain(expression)])
            case ice.Not():
                return self.where(expression.child, not truth)
            case ice.AlwaysTrue() | ice.AlwaysFalse():
                return TRUE if isinstance(expression, ice.AlwaysTrue) == truth else FALSE
        kind = expression.as_unbound if isinstance(expression, ice.BoundPredicate) else type(expression)
        if kind in _TESTS:
            return self.predicate(expression, _TESTS[kind], truth)
        if kind in _NEGATIONS:
            return self.predicate(expression, _NEGATIONS[kind], not truth)
        raise Error(f"PyIceberg's {kind.__name__} has no meaning as a filter", "unsupported")

    def predicate(self, predicate: Any, test: str, truth: bool) -> str:
        column = quoted(self.path_of(predicate.term))
        is_null = f"{column} IS NULL"
        match test:
            case "NULL":
                return negated(is_null, truth)
            case "IN":
                return self.among(column, [_value(literal) for literal in predicate.literals], truth)
            case "NAN":
                text = f"{column} IS NAN"
            case "LIKE" if isinstance(predicate.literal.value, str):
                text = self.params.like(column, "", predicate.literal.value, "%")
            case "LIKE":
                raise Error(f"the prefix of {column} must be a string", "invalid_filter")
            case operator:
                text = f"{column} {operator} {self.params.add(_value(predicate.literal))}"
        if truth or test in ("<", "<=", ">", ">="):
            return negated(text, truth)
        # For null, this negation is unknown in Arrow and true in Python.
        return any_of([all_of([negated(text), negated(is_null)]), self.perhaps(is_null)])

    def among(self, column: str, values: list[object], truth: bool) -> str:
        """PyIceberg's lists give true or false, even for null."""
        listed = f"{column} IN {self.params.add(values)}"
        test = listed if truth else any_of([negated(listed), f"{column} IS NULL"])
        if self.is_planning and any(isinstance(value, float) and value == 0 for value in values):
            # In a list, Arrow tells 0.0 from -0.0 and Python does not.
            return any_of([all_of([test, f"{column} IS DISTINCT FROM 0"]), self.perhaps(f"{column} = 0")])
        return test

    def perhaps(self, test: str) -> str:
        return all_of([test, _UNDECIDED]) if self.is_planning else FALSE


def _chain(expression: ice.And | ice.Or) -> Iterator[ice.BooleanExpression]:
    """The terms of a chain of one operator, however long."""
    pending: list[Any] = [expression]
    while pending:
        term = pending.pop()
        if type(term) is type(expression):
            pending += term.right, term.left
        else:
            yield term


def _value(literal: Literal[Any]) -> object:
    kind = _TEMPORAL_TYPES.get(type(literal))
    return literal.value if kind is None else pa.scalar(literal.value, kind)
