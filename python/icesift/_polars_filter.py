"""From a Polars predicate to one of icesift's that keeps at least its rows. Polars then tests those rows itself."""

import io
import json
import re
from typing import Any

import polars as pl
import pyarrow as pa

from ._native import Predicate
from ._predicate import MAX_DEPTH, TRUE, Column, Untranslatable, all_of, any_of, negated

_OPERATORS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ENDS = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}
_IN_UTC = (None, "UTC", "+00:00")
# A regular expression that matches only itself.
_PLAIN_PATTERN = re.compile(r"[\w ]*")

# A part of a predicate, in the JSON that Polars writes of it.
Node = Any


def to_predicate(predicate: pl.Expr, schema: pa.Schema) -> tuple[Predicate, bool]:
    """The predicate, and whether it keeps no other rows. It may ignore a term that only spares Polars work."""
    translator = _Translator(schema)
    try:
        return translator.where(json.loads(predicate.meta.serialize(format="json")), True, 0), translator.is_exact
    except RecursionError:
        return TRUE, False


class _Translator:
    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema
        self.is_exact = True

    def where(self, node: Node, truth: bool, depth: int) -> Predicate:
        """A predicate that keeps every row for which the node is `truth`."""
        match node:
            case _ if depth > MAX_DEPTH:
                return self.every_row()
            # What a sort has learnt while the query runs. Polars shows no more of it than this name.
            case {"Display": {"fmt_str": str(name)}} if name.startswith("dynamic_pred"):
                return TRUE
            case {"BinaryExpr": {"op": "And" | "Or" | "LogicalAnd" | "LogicalOr" as op}}:
                join = all_of if op.endswith("And") == truth else any_of
                return join([self.where(term, truth, depth + 1) for term in _chain(node, op)])
            case {"Function": {"function": {"Boolean": "Not"}, "input": [inner]}}:
                return self.where(inner, not truth, depth + 1)
        try:
            return self.leaf(node, truth)
        except Untranslatable:
            return self.every_row()

    def every_row(self) -> Predicate:
        self.is_exact = False
        return TRUE

    def leaf(self, node: Node, truth: bool) -> Predicate:
        match node:
            case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op in _OPERATORS:
                if _is_constant(left):
                    return negated(self.compare(right, _MIRRORED[_OPERATORS[op]], left), truth)
                return negated(self.compare(left, _OPERATORS[op], right), truth)
            case {"Function": {"function": {"Boolean": function}, "input": inputs}}:
                return self.boolean(function, inputs, truth)
            case {"Function": {"function": {"StringExpr": function}, "input": [operand, text]}}:
                return negated(self.search(function, self.column(operand), _constant(text)), truth)
            case {"Function": {"function": {"ListExpr": {"Contains": _}}, "input": [operand, element]}}:
                return negated(self.has_element(self.column(operand), _constant(element)), truth)
        column = self.column(node)
        if column.type != pa.bool_():
            raise Untranslatable
        return negated(column.as_predicate(), truth)

    def boolean(self, function: Node, inputs: list[Node], truth: bool) -> Predicate:
        match function, inputs:
            case "IsNull" | "IsNotNull", [operand]:
                return negated(self.column(operand).is_null(), truth == (function == "IsNull"))
            case "IsNan" | "IsNotNan", [operand] if pa.types.is_floating((column := self.column(operand)).type):
                return negated(column.is_nan(), truth == (function == "IsNan"))
            case {"IsBetween": {"closed": closed}}, [operand, lower, upper] if closed in _ENDS:
                above, below = _ENDS[closed]
                return negated(
                    all_of([self.compare(operand, above, lower), self.compare(operand, below, upper)]), truth
                )
            case {"IsIn": {"nulls_equal": nulls_equal}}, [operand, listed]:
                column, lists = self.operand(operand), _constant(listed)
                if not pa.types.is_large_list(lists.type) or lists.null_count:
                    raise Untranslatable
                values = _alike(column, lists.flatten())
                null_passes = nulls_equal and truth == bool(values.null_count)
                test = negated(column.among_nan_last(values), truth)
                return any_of([test, column.is_null()]) if null_passes else test
        raise Untranslatable

    def search(self, function: Node, column: Column, text: pa.Array) -> Predicate:
        if not (_is_text(column.type) and _is_text(text.type)) or text.null_count:
            raise Untranslatable
        match function:
            case "StartsWith":
                return column.starts_with(text[0].as_py())
            case "EndsWith":
                return column.ends_with(text[0].as_py())
            case {"Contains": {"literal": is_literal}} if is_literal or _PLAIN_PATTERN.fullmatch(text[0].as_py()):
                return column.contains(text[0].as_py())
        raise Untranslatable

    def has_element(self, column: Column, element: pa.Array) -> Predicate:
        if not pa.types.is_list(column.type) or pa.types.is_floating(element.type) or element.null_count:
            raise Untranslatable
        value = _alike(column._replace(type=column.type.value_type), element)[0]
        return column.call("array_contains", pa.bool_(), value).as_predicate()

    def compare(self, left: Node, operator: str, right: Node) -> Predicate:
        column = self.operand(left)
        if _is_constant(right):
            return column.compare_nan_last(operator, _alike(column, _constant(right))[0])
        other = self.column(right)
        is_stored_alike = column == self.column(left) and column.type == other.type
        if pa.types.is_floating(other.type) or not is_stored_alike or not _are_alike(column.type, other.type):
            raise Untranslatable
        return column.compare(operator, other)

    def operand(self, node: Node) -> Column:
        """A column, in the type that Polars casts it to if that keeps its values, or its year or date."""
        match node:
            case {"Cast": {"expr": inner, "dtype": {"Literal": target}}}:
                column = self.column(inner)
                if target == "Int64" and pa.types.is_signed_integer(column.type):
                    return column._replace(type=pa.int64())
                if target == {"Datetime": ["Microseconds", None]} and column.type == pa.date32():
                    return column._replace(type=pa.timestamp("us"))
            case {"Function": {"function": {"TemporalExpr": "Year" | "Date" as part}, "input": [inner]}}:
                column = self.column(inner)
                if column.type == pa.date32() or (pa.types.is_timestamp(column.type) and column.type.tz in _IN_UTC):
                    return column.call(part.lower(), pa.int64() if part == "Year" else pa.date32())
        return self.column(node)

    def column(self, node: Node) -> Column:
        match node:
            case {"Column": name}:
                return Column.find(self.schema, [name])
            case {"Function": {"function": {"StructExpr": {"FieldByName": name}}, "input": [inner]}}:
                return self.column(inner).field(name)
            case {"Function": {"function": {"MapExpr": "Get"}, "input": [inner, key]}}:
                column, keys = self.column(inner), _constant(key)
                if pa.types.is_map(column.type) and not pa.types.is_floating(keys.type) and not keys.null_count:
                    key = _alike(column._replace(type=column.type.key_type), keys)[0]
                    return column.call("[]", column.type.item_type, key)
        raise Untranslatable


def _chain(node: Node, op: str) -> list[Node]:
    """The terms of `a op b op c`, however it is bracketed."""
    terms, pending = [], [node]
    while pending:
        match pending.pop():
            case {"BinaryExpr": {"left": left, "op": found, "right": right}} if found == op:
                pending += right, left
            case term:
                terms.append(term)
    return terms


def _is_constant(node: Node) -> bool:
    match node:
        case {"Function": {"function": {"StringExpr": {"Strptime": _}}, "input": inputs}}:
            return all(map(_is_constant, inputs))
        case {"Literal": {"Scalar": _} | {"Dyn": {"Int": _}}}:
            return True
    return False


def _constant(node: Node) -> pa.Array:
    """An array of the one value."""
    match node:
        # Polars writes a NaN or an infinity as null, and may read the last digit of another float back wrong.
        case {"Literal": {"Scalar": {"Float64": float(value)}}}:
            return pa.array([value])
        case {"Literal": {"Scalar": {"Float32": float(value)}}}:
            return pa.array([repr(value)]).cast(pa.float32())
        case _ if _is_constant(node):
            try:
                expression = pl.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")
                return pl.select(expression).to_series().to_arrow()
            except (pl.exceptions.PolarsError, pa.ArrowInvalid):
                pass
    raise Untranslatable


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary()) or kind == pa.uuid() or pa.types.is_fixed_size_binary(kind)


def _alike(column: Column, values: pa.Array) -> pa.Array:
    """The values, if Polars compares them with the column just as they are."""
    if not _are_alike(column.type, values.type):
        raise Untranslatable
    return values


def _are_alike(one: pa.DataType, other: pa.DataType) -> bool:
    families = (_is_text, _is_bytes, pa.types.is_integer, pa.types.is_decimal128, pa.types.is_time64)
    exact_types = (
        pa.types.is_boolean,
        pa.types.is_float32,
        pa.types.is_float64,
        pa.types.is_date32,
        pa.types.is_timestamp,
    )
    is_of_one_type = one == other and any(is_one(one) for is_one in exact_types)
    return is_of_one_type or any(is_in(one) and is_in(other) for is_in in families)
