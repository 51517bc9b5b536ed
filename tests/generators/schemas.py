"""Iceberg schemas in their JSON form: those that the tables start with, and ways through them."""

from itertools import count
from typing import NamedTuple

SPARK_TYPES = [
    *("boolean", "int", "long", "float", "double", "decimal(9, 2)", "decimal(18, 6)", "decimal(38, 10)"),
    *("date", "timestamp", "timestamptz", "string", "uuid", "fixed[3]", "binary"),
]
# Spark can't load a table that has one of these.
LIBRARY_TYPES = ["time", "timestamp_ns", "timestamptz_ns"]


class Column(NamedTuple):
    """A primitive field that is in no list or map."""

    id: int
    name: str
    type: str


def kind(type_):
    """The type without its parameters or members."""
    return type_["type"] if isinstance(type_, dict) else type_.split("(")[0].split("[")[0]


def parameters(type_):
    return [int(number) for number in type_[len(kind(type_)) + 1 : -1].split(",")]


def columns(struct, prefix=""):
    found = []
    for field in struct["fields"]:
        if kind(field["type"]) == "struct":
            found += columns(field["type"], f"{prefix}{field['name']}.")
        elif kind(field["type"]) not in ("list", "map", "variant", "unknown"):
            found.append(Column(field["id"], prefix + field["name"], field["type"]))
    return found


def first_schema(types, nested):
    """Each type twice. A `key_` column has few values, so that any transform of it makes few partitions."""
    ids = count(1)

    def struct(**members):
        fields = [
            {"id": next(ids), "name": name, "type": type_, "required": name in ("id", "label")}
            for name, type_ in members.items()
        ]
        return {"type": "struct", "fields": fields}

    def list_of(element):
        return {"type": "list", "element-id": next(ids), "element": element, "element-required": False}

    def map_of(key, value):
        entry = {"key-id": next(ids), "key": key, "value-id": next(ids), "value": value}
        return {"type": "map", "value-required": False, **entry}

    members = {"id": "long"}
    for type_ in types:
        name = f"decimal{parameters(type_)[0]}" if kind(type_) == "decimal" else kind(type_)
        members |= {f"key_{name}": type_, f"any_{name}": type_}
    if nested:
        members |= {
            "route": struct(key_stop="int", label="string", place=struct(height="float", seen="timestamptz")),
            "counts": list_of("int"),
            "legs": list_of(struct(miles="int", toll="decimal(9, 2)", days=list_of("date"))),
            "prices": map_of("string", struct(low="float", code="binary")),
            "ranks": map_of("long", "int"),
        }
    return struct(**members)
