"""Python values as filter parameters, without rounding or truncating any of them."""

from collections.abc import Iterable, Mapping, Sized
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from numbers import Rational, Real
from types import NoneType
from typing import Any
from uuid import UUID

import pyarrow as pa

from . import _native
from ._error import Error

# Any decimals with at most this many digits on each side of the point share one 128-bit type.
_DECIMAL_DIGITS = 19
# The filter's own limit. It is checked here too, before the values fill memory.
_MAX_VALUES = 2_000_000


class _TooManyValuesError(Exception):
    pass


def to_param(subject: str, value: object) -> tuple[pa.Table, bool]:
    """A table whose one column holds the value or values, and whether they are a list. Errors name `subject`."""
    is_list = not isinstance(value, str | bytes | bytearray | memoryview | Mapping) and (
        isinstance(value, Iterable) or _is_arrow(value)
    )
    try:
        return pa.table({"values": _to_array(value if is_list else [value])}), is_list
    except _TooManyValuesError:
        raise Error(f"{subject} has more than {_MAX_VALUES} values", "limit_exceeded") from None
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise Error(f"{subject}: {error}", "invalid_argument") from None


def _is_arrow(values: object) -> bool:
    return hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__")


def _to_array(values: Any) -> pa.Array | pa.ChunkedArray:
    _check_length(values)
    if isinstance(values, pa.RecordBatchReader):
        raise TypeError("a stream of record batches is not a list of values")
    if hasattr(values, "__arrow_c_stream__") and not isinstance(values, Sized):
        return _to_array(_native.read_values(values, _MAX_VALUES).column(0))
    if _is_arrow(values):
        return pa.chunked_array(values)
    if hasattr(values, "__array_interface__") and not values.dtype.hasobject:
        return pa.array(values)
    values = list(islice(values, _MAX_VALUES + 1))
    _check_length(values)
    if len(set(map(type, values)) - {NoneType}) <= 1 and all(map(_fits_arrow, values)):
        return pa.array(values, pa.duration("ns") if any(map(_has_nanoseconds, values)) else None)
    # One Arrow type would round some of these, but a string is read as the type of the column that it meets.
    return pa.array(map(_spell, values), pa.string())


def _check_length(values: object) -> None:
    try:
        if isinstance(values, Sized) and len(values) > _MAX_VALUES:
            raise _TooManyValuesError
    except OverflowError:  # a range can be too long for `len`
        raise _TooManyValuesError from None


def _fits_arrow(value: object) -> bool:
    match value:
        case int():
            return -(2**63) <= value < 2**63
        case Decimal():
            exponent = value.as_tuple().exponent
            return isinstance(exponent, int) and exponent >= -_DECIMAL_DIGITS and value.adjusted() < _DECIMAL_DIGITS
        case datetime():
            return type(value) is datetime  # pandas' subclass has nanoseconds
        case time():
            return value.tzinfo is None
        case _:
            return not isinstance(value, UUID) and not _is_numpy_time(value)


def _has_nanoseconds(value: object) -> bool:
    """pandas' Timedelta may have some, which pyarrow drops unless it is asked for them."""
    return bool(getattr(value, "nanoseconds", 0))


def _is_numpy_time(value: object) -> bool:
    return type(value).__name__ == "datetime64"


def _spell(value: object) -> str | None:
    if not isinstance(value, str | Real | Decimal | date | time | UUID | None) and not _is_numpy_time(value):
        raise TypeError(f"{type(value).__name__} can't be listed with values of other types")
    # A float32's own digits would be read as another double.
    if isinstance(value, Real) and not isinstance(value, Rational):
        return str(float(value))
    return None if value is None else str(value)
