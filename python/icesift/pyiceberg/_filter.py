"""From a PyIceberg expression to a predicate that keeps the rows that PyIceberg's reader would."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyiceberg import expressions as ice
from pyiceberg.expressions.literals import DateLiteral, Literal, TimeLiteral, TimestampLiteral
from pyiceberg.schema import Schema

from .._error import Error
from .._native import Predicate
from .._predicate import FALSE, TRUE, UNDECIDED, Column, all_of, any_of, negated

_TESTS: dict[type, str] = {
    ice.EqualTo: "=",
    ice.LessThan: "<",
    ice.LessThanOrEqual: "<=",
    ice.GreaterThan: ">",
    ice.GreaterThanOrEqual: ">=",
    ice.StartsWith: "starts_with",
    ice.In: "in",
    ice.IsNull: "is_null",
    ice.IsNaN: "is_nan",
}
_NEGATIONS: dict[type, str] = {
    ice.NotEqualTo: "=",
    ice.NotStartsWith: "starts_with",
    ice.NotIn: "in",
    ice.NotNull: "is_null",
    ice.NotNaN: "is_nan",
}
_TEMPORAL_TYPES = {DateLiteral: pa.date32(), TimeLiteral: pa.time64("us"), TimestampLiteral: pa.timestamp("us")}


def to_predicate(expression: ice.BooleanExpression, schema: pa.Schema, case_sensitive: bool) -> Predicate:
    """For icesift to read the rows with."""
    translator = _Translator(lambda term: _named_path(term, schema, case_sensitive), is_planning=False)
    return translator.where(expression, True)


def to_planning_predicate(bound: ice.BooleanExpression, schema: Schema) -> Predicate:
    """For icesift to plan with, when PyIceberg will read the rows.

    PyIceberg tests a column with Arrow if the file has it, and with Python if not. Where those two differ, the
    predicate neither drops the file nor calls all its rows a match.
    """
    return _Translator(lambda term: _bound_path(term, schema), is_planning=True).where(bound, True)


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

    def where(self, expression: ice.BooleanExpression, truth: bool) -> Predicate:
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
            return self.leaf(expression, _TESTS[kind], truth)
        if kind in _NEGATIONS:
            return self.leaf(expression, _NEGATIONS[kind], not truth)
        raise Error(f"PyIceberg's {kind.__name__} has no meaning as a filter", "unsupported")

    def leaf(self, expression: Any, test: str, truth: bool) -> Predicate:
        column = Column(tuple(self.path_of(expression.term)))
        match test:
            case "is_null":
                return negated(column.is_null(), truth)
            case "in":
                return self.among(column, [_value(literal) for literal in expression.literals], truth)
            case "is_nan":
                holds = column.is_nan()
            case "starts_with" if isinstance(expression.literal.value, str):
                holds = column.starts_with(expression.literal.value)
            case "starts_with":
                raise Error(f"the prefix of {'.'.join(map(str, column.path))} must be a string", "invalid_filter")
            case operator:
                holds = column.compare(operator, _value(expression.literal))
        if truth or test in ("<", "<=", ">", ">="):
            return negated(holds, truth)
        # For null, this negation is unknown in Arrow and true in Python.
        is_null = column.is_null()
        fails = all_of([negated(holds), negated(is_null)])
        return _or_perhaps(fails, is_null) if self.is_planning else fails

    def among(self, column: Column, values: list[object], truth: bool) -> Predicate:
        """PyIceberg's lists give true or false, even for null."""
        listed = column.among(values)
        test = listed if truth else any_of([negated(listed), column.is_null()])
        if self.is_planning and any(isinstance(value, float) and value == 0 for value in values):
            # In a list, Arrow tells 0.0 from -0.0 and Python does not.
            is_zero = column.compare("=", 0)
            return _or_perhaps(all_of([test, any_of([negated(is_zero), column.is_null()])]), is_zero)
        return test


def _or_perhaps(certain: Predicate, doubtful: Predicate) -> Predicate:
    """Keeps the `certain` rows, and leaves the `doubtful` ones for PyIceberg's reader to decide."""
    return any_of([certain, all_of([doubtful, UNDECIDED])])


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
