"""Iceberg's types as JSON, as Arrow and as the bytes of a bound."""

import re
import struct

import pyarrow as pa

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz_ns": pa.timestamp("ns", "UTC"),
    "string": pa.string(),
    "binary": pa.binary(),
    "uuid": pa.binary(16),
    "geometry": pa.binary(),
    "geography": pa.binary(),
    "unknown": pa.null(),
    "variant": pa.struct([pa.field(name, pa.binary(), False) for name in ("metadata", "value")]),
}
PACKINGS = {"boolean": "?", "int": "<i", "date": "<i", "float": "<f", "double": "<d"}


def field(id, name, type, required=False, default=None):
    defaults = {} if default is None else {"initial-default": default}
    return {"id": id, "name": name, "type": type, "required": required, **defaults}


def columns(**types):
    """Optional fields, numbered from 1."""
    return [field(id, name, type) for id, (name, type) in enumerate(types.items(), 1)]


def struct_of(*fields):
    return {"type": "struct", "fields": list(fields)}


def list_of(id, type):
    return {"type": "list", "element-id": id, "element": type, "element-required": False}


def map_of(key_id, key, value_id, value):
    return {"type": "map", "key-id": key_id, "key": key, "value-id": value_id, "value": value, "value-required": False}


def arrow_field(source, with_ids=True):
    def child(id, name, type, required=False):
        return arrow_field(field(id, name, type, required), with_ids)

    match source["type"]:
        case {"type": "struct", "fields": fields}:
            type = pa.struct([arrow_field(member, with_ids) for member in fields])
        case {"type": "list", "element-id": id, "element": element}:
            type = pa.list_(child(id, "element", element))
        case {"type": "map", "key-id": key_id, "key": key, "value-id": value_id, "value": value}:
            type = pa.map_(child(key_id, "key", key, True), child(value_id, "value", value))
        case name if name.startswith("decimal"):
            type = pa.decimal128(*map(int, re.findall(r"\d+", name)))
        case name if name.startswith("fixed"):
            type = pa.binary(int(name[6:-1]))
        case name:
            type = ARROW_TYPES[name]
    metadata = {"PARQUET:field_id": str(source["id"])} if with_ids else None
    return pa.field(source["name"], type, not source["required"], metadata)


def bound(type, value):
    """`value` is as a manifest stores it: a date or a time is an integer."""
    if isinstance(value, str | bytes):
        return value.encode() if isinstance(value, str) else value
    if type.startswith("decimal"):
        return value.to_bytes(value.bit_length() // 8 + 1, "big", signed=True)
    return struct.pack(PACKINGS.get(type, "<q"), value)


def stored_values(array):
    if pa.types.is_decimal(array.type):
        return [None if value is None else int(value.scaleb(array.type.scale)) for value in array.to_pylist()]
    if pa.types.is_temporal(array.type):
        array = array.view(pa.int32() if array.type == pa.date32() else pa.int64())
    return array.to_pylist()


def bounds_of(type, values):
    ordered = [value for value in values if value is not None and value == value]
    return (bound(type, min(ordered)), bound(type, max(ordered))) if ordered else (None, None)
