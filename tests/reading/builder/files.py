"""Parquet and Puffin files, and what a manifest says of them."""

import json
import struct
import zlib
from itertools import groupby

import pyarrow as pa
import pyarrow.parquet as pq

from .types import arrow_field, bounds_of, stored_values

METRICS = ("value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds")
UNORDERED_TYPES = ("variant", "geometry", "geography", "unknown")


def write_parquet(path, fields, values, with_ids=True, **options):
    """`values` has a list for each of `fields`. Gives the file's counts and metrics."""
    schema = pa.schema([arrow_field(field, with_ids) for field in fields])
    arrays = [pa.array(values[column.name], column.type) for column in schema]
    options = {"store_schema": False, "write_page_checksum": True} | options
    pq.write_table(pa.table(arrays, schema=schema), path, **options)
    metrics = {name: {} for name in METRICS}
    for field, array in zip(fields, arrays, strict=True):
        measure(field, array, metrics)
    return {"record_count": len(arrays[0]), "file_size_in_bytes": path.stat().st_size, **metrics}


def measure(field, array, metrics):
    match field["type"]:
        case {"type": "struct", "fields": members}:
            for member, values in zip(members, array.flatten(), strict=True):
                measure(member, values, metrics)
        case str(type) if type not in UNORDERED_TYPES:
            values = stored_values(array)
            nans = sum(value != value for value in values) if type in ("float", "double") else None
            for name, value in zip(
                METRICS, (len(values), array.null_count, nans, *bounds_of(type, values)), strict=True
            ):
                if value is not None:
                    metrics[name][field["id"]] = value


def varint(number):
    """As Avro and Thrift write a number that is not negative."""
    number, encoded = number << 1, b""
    while number > 127:
        number, encoded = number >> 7, encoded + bytes([number & 127 | 128])
    return encoded + bytes([number])


def roaring_bitmap(positions):
    """The 64-bit format, with one 32-bit bitmap of array containers."""
    containers = [(high, [p & 0xFFFF for p in group]) for high, group in groupby(sorted(positions), lambda p: p >> 16)]
    assert all(len(lows) <= 4096 for _, lows in containers)
    keys, offsets, bodies = b"", b"", b""
    for high, lows in containers:
        keys += struct.pack("<HH", high, len(lows) - 1)
        offsets += struct.pack("<I", 8 + 8 * len(containers) + len(bodies))
        bodies += struct.pack(f"<{len(lows)}H", *lows)
    return struct.pack("<QIII", 1, 0, 12346, len(containers)) + keys + offsets + bodies


def write_puffin(path, vectors):
    """`vectors` pairs a data file's path with its deleted positions. Gives each blob's offset and length."""
    content, blobs = b"PFA1", []
    for data_file, positions in vectors:
        body = bytes.fromhex("d1d33964") + roaring_bitmap(positions)
        blob = struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
        properties = {"referenced-data-file": data_file, "cardinality": str(len(positions))}
        place = {"offset": len(content), "length": len(blob)}
        origin = {"fields": [], "snapshot-id": -1, "sequence-number": -1}
        blobs.append({"type": "deletion-vector-v1", "properties": properties, **place, **origin})
        content += blob
    footer = json.dumps({"blobs": blobs}).encode()
    path.write_bytes(content + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1")
    return [(blob["offset"], blob["length"]) for blob in blobs]
