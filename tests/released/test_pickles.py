"""Scans and tables that version 0.1.0 pickled still open, and give the same rows. `make_pickles.py` made them."""

import pickle
import pickletools
import struct
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

from .make_pickles import MADE_IN

FIXTURES = Path(__file__).resolve().with_name("v0.1.0")


def load(name):
    """Unpickles a fixture as if it had been made in this checkout. Nothing but the start of its paths is changed."""
    original = (FIXTURES / f"{name}.pickle").read_bytes()
    moved = bytearray()
    for (opcode, value, start), (_, _, end) in pairwise(pickletools.genops(original)):
        if isinstance(value, bytes):
            value = value.replace(bytes(MADE_IN), bytes(FIXTURES))
            moved += pickle.BINBYTES + struct.pack("<I", len(value)) + value
        elif opcode.name != "FRAME":  # a frame is optional, and its length would now be wrong
            moved += original[start:end]
    return pickle.loads(moved + pickle.STOP)


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("whole", range(40)),
        ("filtered", [12, 25]),
        ("expression", range(35, 40)),
        ("limit", range(3)),
        ("snapshot_id", range(20)),
        ("ref", range(20)),
        ("as_of", range(20)),
        ("appended_since", range(20, 40)),
        ("plain", [10, 11, 20, 21]),
        ("catalog", range(20, 30)),
    ],
)
def test_a_scan_gives_its_rows(name, expected):
    scan = load(name)
    assert ids(scan) == list(expected)
    assert scan.count() == len(expected)
    assert ids(pickle.loads(pickle.dumps(scan))) == list(expected)


def test_a_scan_keeps_its_columns_and_options():
    customer = load("filtered").to_arrow()["customer"]
    assert sorted(row["name"] for row in customer.to_pylist()) == ["c0", "c1"]
    assert customer.type.field("name").type == pa.string_view()


def test_plain_files_keep_the_columns_of_their_first_file_and_their_folders():
    assert load("plain").to_arrow().to_pylist()[-1] == {"id": 21, "year": 2024, "region": "us"}


@pytest.mark.parametrize(("name", "rows"), [("shards", 40), ("plain_shards", 30)])
def test_shards_give_each_row_once(name, rows):
    parts = [ids(shard) for shard in load(name)]
    assert sorted(id for part in parts for id in part) == list(range(rows))
    assert all(parts)


def test_tables_can_be_scanned_and_refreshed():
    tables = load("tables")
    assert [ids(table.scan("id >= 28")) for table in tables] == [[*range(28, 40)], [*range(28, 40)], [28, 29]]
    assert [table.refresh().scan().count() for table in tables] == [40, 40, 30]
