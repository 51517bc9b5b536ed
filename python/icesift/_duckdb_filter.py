"""From the pyarrow expression that DuckDB 1.5 pushes down to a predicate, with the meaning that it had in DuckDB."""

from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from ._arrow_expression import Call, Field, Node, parse
from ._native import Predicate
from ._predicate import FALSE, TRUE, Column, Untranslatable, all_of, any_of, negated

_OPERATORS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


def to_predicate(expression: ds.Expression | None, schema: pa.Schema) -> Predicate:
    return TRUE if expression is None else _where(parse(expression), schema)


def _where(node: Node, schema: pa.Schema) -> Predicate:
    match node:
        case Call("and_kleene", terms):
            return all_of([_where(term, schema) for term in terms])
        case Call("or_kleene", terms):
            return any_of([_where(term, schema) for term in terms])
        case Call(function, [Field(path), pa.Scalar() as value]) if function in _OPERATORS:
            return _compare(Column.find(schema, path), _OPERATORS[function], value)
        case Call("is_in", [Field(path)], options):
            return _among(Column.find(schema, path), options["value_set"].values)
        case Call("is_null" | "is_valid" as function, [Field(path)]):
            return negated(Column.find(schema, path).is_null(), function == "is_null")
        case Call("is_nan", [Field(path)]):
            return Column.find(schema, path).is_nan()
        case Call("invert", [Call("is_nan", [Field(path)])]):
            column = Column.find(schema, path)
            return negated(any_of([column.is_nan(), column.is_null()]))
        case pa.BooleanScalar():
            return TRUE if node.as_py() else FALSE
    raise Untranslatable


def _compare(column: Column, operator: str, value: pa.Scalar) -> Predicate:
    if not (_is_in_nanoseconds(column.type) and column.type.tz):
        return column.compare_nan_last(operator, value)
    # DuckDB sees such a column in microseconds, rounded towards 1970.
    at = value.value
    before, same, after = (pa.scalar(min(at + step, 2**63 - 1), value.type) for step in (-1, 0, 1))
    at_least = column.compare(">=", same) if at > 0 else column.compare(">", before)
    at_most = column.compare("<=", same) if at < 0 else column.compare("<", after)
    tests = {">=": at_least, "<=": at_most, "=": all_of([at_least, at_most])}
    return tests.get(operator) or negated(tests[{"<": ">=", ">": "<=", "!=": "="}[operator]])


def _among(column: Column, values: pa.Array) -> Predicate:
    """A list is only a hint, which DuckDB tests again. It comes through Python's dates, which lose some values."""
    if _is_in_nanoseconds(column.type) or _has_end_of_time(values) or pa.types.is_null(values.type):
        return TRUE
    return column.among_nan_last(values)


def _is_in_nanoseconds(kind: Any) -> bool:
    return pa.types.is_timestamp(kind) and bool(kind.unit == "ns")


def _has_end_of_time(values: pa.Array) -> bool:
    """DuckDB's infinite dates become the first and last that Python has."""
    is_dated = pa.types.is_date(values.type) or pa.types.is_timestamp(values.type)
    return is_dated and any(value.year in (1, 9999) for value in values.drop_null().to_pylist())
