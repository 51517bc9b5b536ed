"""A plan's constants, as the Python objects that PyIceberg would read from a manifest."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from pyiceberg.types import BooleanType, DecimalType, IcebergType, StringType, UUIDType

from .._error import Error


def to_value(constant: Any, kind: IcebergType) -> Any:
    """A float comes as text, bytes as a list, and any other value as an integer."""
    if isinstance(constant, int):
        if type(kind) is DecimalType:
            return Decimal(f"{constant}e-{kind.scale}")
        return bool(constant) if type(kind) is BooleanType else constant
    if isinstance(constant, list):
        if type(kind) is StringType:
            return _decode(bytes(constant))
        return UUID(bytes=bytes(constant)) if type(kind) is UUIDType else bytes(constant)
    return None if constant is None else float(constant)


def _decode(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        raise Error(f"{text!r} is not a string in UTF-8", "unsupported") from None
