"""Takes a pyarrow expression apart.

pyarrow shows an expression's parts only in its pickle, which is an Arrow file of one row. The columns are the
constants, and the schema's metadata lists the nodes in prefix order.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.dataset as ds

_CHAINS = ("and_kleene", "or_kleene")


@dataclass
class Field:
    path: list[str]


@dataclass
class Call:
    """A chain of ANDs or of ORs is one call."""

    function: str
    arguments: list["Node"] = field(default_factory=list)
    options: Any = None


Node: TypeAlias = Field | Call | pa.Scalar


def parse(expression: ds.Expression) -> Node:
    _, (file,) = expression.__reduce__()
    constants = pa.ipc.open_file(file).get_batch(0)
    tokens = _metadata(file.to_pybytes())
    open_calls = [Call("")]
    for kind, text in tokens:
        call = open_calls[-1]
        match kind:
            case "call":
                open_calls.append(call if text == call.function and text in _CHAINS else Call(text))
            case "end":
                if open_calls.pop() is not open_calls[-1]:
                    open_calls[-1].arguments.append(call)
            case "options":
                call.options = constants[int(text)][0]
            case "literal":
                call.arguments.append(constants[int(text)][0])
            case "field_ref":
                call.arguments.append(Field([text]))
            case "nested_field_ref":
                call.arguments.append(Field([next(tokens)[1] for _ in range(int(text))]))
            case _:
                call.arguments.append(Call(kind))
    return open_calls[0].arguments[0]


def _metadata(file: bytes) -> Iterator[tuple[str, str]]:
    """Reads the pairs from the schema's flatbuffer, since pyarrow would keep only one for each key."""

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from(form, file, at)[0])

    def follow(at: int) -> int:
        return at + number("<I", at)

    def member(table: int, index: int) -> int:
        return follow(table + number("<H", table - number("<i", table) + 4 + 2 * index))

    def text(at: int) -> str:
        return file[at + 4 : at + 4 + number("<I", at)].decode()

    # The message comes after the file's magic bytes, a marker and its length.
    message = follow(16)
    pairs = member(member(message, 2), 2)
    for index in range(number("<I", pairs)):
        pair = follow(pairs + 4 + 4 * index)
        yield text(member(pair, 0)), text(member(pair, 1))
