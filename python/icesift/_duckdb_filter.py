"""From the pyarrow expression that DuckDB 1.5 pushes down to a filter, with the meaning that it had in DuckDB."""

from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from ._arrow_expression import Call, Field, Node, parse
from ._sql import FALSE, TRUE, Column, Params, all_of, any_of, negated

_OPERATORS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


class Untranslatable(Exception):
    """An expression that DuckDB is not known to write."""


def to_filter(expression: ds.Expression | None, schema: pa.Schema) -> tuple[str, Params]:
    translator = _Translator(schema)
    return TRUE if expression is None else translator.where(parse(expression)), translator.params


class _Translator:
    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema
        self.params = Params()

    def where(self, node: Node) -> str:
        match node:
            case Call("and_kleene", terms):
                return all_of(map(self.where, terms))
            case Call("or_kleene", terms):
                return any_of(map(self.where, terms))
            case Call(function, [Field(path), pa.Scalar() as value]) if function in _OPERATORS:
                return self.compare(Column.find(self.schema, path), _OPERATORS[function], value)
            case Call("is_in", [Field(path)], options):
                return self.among(Column.find(self.schema, path), options["value_set"].values)
            case Call("is_null" | "is_valid" | "is_nan" as function, [Field(path)]):
                test = {"is_null": "IS NULL", "is_valid": "IS NOT NULL", "is_nan": "IS NAN"}[function]
                return f"{Column.find(self.schema, path)} {test}"
            case Call("invert", [Call("is_nan", [Field(path)])]):
                column = Column.find(self.schema, path)
                return all_of([f"{column} IS NOT NAN", f"{column} IS NOT NULL"])
            case pa.BooleanScalar():
                return TRUE if node.as_py() else FALSE
        raise Untranslatable

    def compare(self, column: Column, operator: str, value: pa.Scalar) -> str:
        if not (_is_in_nanoseconds(column.type) and column.type.tz):
            return self.params.compare_nan_last(column, operator, value)
        # DuckDB sees such a column in microseconds, rounded towards 1970.
        at = value.value
        before, same, after = (self.params.add(pa.scalar(min(at + step, 2**63 - 1), value.type)) for step in (-1, 0, 1))
        at_least = f"{column} >= {same}" if at > 0 else f"{column} > {before}"
        at_most = f"{column} <= {same}" if at < 0 else f"{column} < {after}"
        tests = {">=": at_least, "<=": at_most, "=": all_of([at_least, at_most])}
        return tests.get(operator) or negated(tests[{"<": ">=", ">": "<=", "!=": "="}[operator]])

    def among(self, column: Column, values: pa.Array) -> str:
        """A list is only a hint, which DuckDB tests again. It comes through Python's dates, which lose some values."""
        if _is_in_nanoseconds(column.type) or _has_end_of_time(values) or pa.types.is_null(values.type):
            return TRUE
        return self.params.among_nan_last(column, values)


def _is_in_nanoseconds(kind: Any) -> bool:
    return pa.types.is_timestamp(kind) and bool(kind.unit == "ns")


def _has_end_of_time(values: pa.Array) -> bool:
    """DuckDB's infinite dates become the first and last that Python has."""
    is_dated = pa.types.is_date(values.type) or pa.types.is_timestamp(values.type)
    return is_dated and any(value.year in (1, 9999) for value in values.drop_null().to_pylist())
