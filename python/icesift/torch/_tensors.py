"""From a batch of Arrow's to what a model takes."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import torch

from .._error import Error


def to_tensors(batch: pa.RecordBatch) -> dict[str, Any]:
    """Each column by its name: a tensor if it holds numbers, booleans or times, and otherwise a list.

    A decimal becomes a double, and a date or time the integer that stores it. A null float becomes NaN, and any other
    null in a tensor is an error. Lists of numbers become one tensor with a row for each if they are of one length, and
    otherwise a list of tensors.
    """
    return {name: _convert(name, column) for name, column in zip(batch.schema.names, batch.columns, strict=True)}


def _convert(name: str, column: pa.Array) -> Any:
    if _is_numeric(column.type):
        return _tensor(name, column)
    if not (pa.types.is_list(column.type) and _is_numeric(column.type.value_type)):
        return column.to_pylist()
    _check_has_no_nulls(name, column)
    values, lengths = _tensor(name, column.flatten()), pc.list_value_length(column).to_pylist()
    return values.reshape(len(column), lengths[0]) if len({*lengths}) == 1 else list(values.split(lengths))


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_primitive(kind) or pa.types.is_decimal(kind)) and not pa.types.is_null(kind)


def _tensor(name: str, column: pa.Array) -> torch.Tensor:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    elif pa.types.is_temporal(column.type):
        column = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    if not pa.types.is_floating(column.type):
        _check_has_no_nulls(name, column)
    # A copy, since a model may write to its input, and a batch shares its buffers with others.
    return torch.from_numpy(column.to_numpy(zero_copy_only=False, writable=True))


def _check_has_no_nulls(name: str, column: pa.Array) -> None:
    if column.null_count:
        remedy = "filter those rows out, select it through `coalesce`, or give the dataset a `transform`"
        raise Error(f"column {name} has a null, which a tensor can't hold; {remedy}", "invalid_argument")
