"""Files that are damaged, or hold what we don't know."""

import random
from pathlib import Path

import icesift
import pyarrow as pa
import pytest
import vortex
from reading.checks import fails, rows
from vortex_samples import write


@pytest.fixture
def path(tmp_path):
    data = pa.table({"n": [n * n % 1009 for n in range(3000)], "color": ["red", "green", None] * 1000})
    return Path(write(tmp_path / "file.vortex", data))


def replace(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_an_unknown_layout_is_refused_by_name_and_only_if_it_is_needed(tmp_path):
    data = pa.table({"n": range(3000), "color": ["red", "green"] * 1500})
    path = Path(write(tmp_path / "file.vortex", data))
    replace(path, b"vortex.dict", b"acme.tables")
    assert rows(icesift.open_files(path), "n = 7", "n") == [7]
    with fails("unsupported", "file.vortex", "column color", "layout `acme.tables`"):
        rows(icesift.open_files(path), "n = 7")


def test_an_unknown_encoding_is_refused_by_name(path):
    replace(path, b"fastlanes.bitpacked", b"slowlanes.bitpacked")
    with fails("corrupt", "file.vortex", "slowlanes.bitpacked"):
        rows(icesift.open_files(path))


def test_a_zone_map_with_an_unknown_aggregate_goes_unused(path):
    expected = rows(icesift.open_files(path), "n = 4")
    replace(path, b"vortex.max", b"acme.fancy")
    assert rows(icesift.open_files(path), "n = 4") == expected != []


def test_a_later_version_is_refused(path):
    content = path.read_bytes()
    path.write_bytes(content[:-8] + b"\x02" + content[-7:])
    with fails("unsupported", "version 2"):
        icesift.open_files(path)


def test_an_array_that_is_no_table_is_refused(tmp_path):
    path = write(tmp_path / "bare.vortex", vortex.array([1, 2]))
    with fails("unsupported", "not a table"):
        icesift.open_files(path)


@pytest.mark.parametrize("kept", [0, 11, 100, -1])
def test_a_file_that_is_cut_short_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with fails("corrupt", "file.vortex", "not a Vortex file"):
        icesift.open_files(path)


def test_damage_to_the_footer_is_an_error_or_leaves_the_count_right(path):
    content, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(400):
        damaged = bytearray(content)
        damaged[-rng.randrange(1, 3000)] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            assert icesift.open_files(path).scan().to_arrow().num_rows == 3000
        except icesift.Error:
            refused += 1
    assert refused > 20
