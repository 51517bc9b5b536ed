"""A store is asked only for the pages that rows are in, and the rows are those that a disk gives."""

import random
import struct

import icesift
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading.builder import columns
from reading.builder.files import varint
from reading.checks import analysis, fails, rows

ROWS = 200_000
INDEXED = {"write_page_index": True}


def upload(lake, table, **layout):
    """One row group, in pages of 2,000 rows."""
    path = lake.folder / "plain" / "f.parquet"
    path.parent.mkdir(exist_ok=True)
    pq.write_table(table, path, **{"row_group_size": len(table), "max_rows_per_page": 2000} | layout)
    return path


def open_both(lake, path):
    lake.s3.upload(path.parent, f"{lake.bucket}/plain")
    remote = icesift.open_files(f"{lake.url}/plain", storage_options=lake.options)
    lake.take_requests()
    return remote, icesift.open_files(path)


@pytest.fixture(scope="module")
def wide():
    """`id` counts up, `k` is in no order, and `a` and `b` take 8 MB each."""
    generator = np.random.default_rng(0)
    noise = {name: pa.array([generator.bytes(36) for _ in range(ROWS)]) for name in "ab"}
    return pa.table({"id": np.arange(ROWS, dtype="int32"), "k": np.arange(ROWS, dtype="int32") * 7919 % ROWS, **noise})


def k_at(*positions):
    return f"k IN ({', '.join(str(position * 7919 % ROWS) for position in positions)})"


@pytest.mark.parametrize(
    ("layout", "where", "limit", "ranges", "megabytes"),
    [
        # Without an index, each column is needed up to the last row.
        ({}, k_at(100), None, 3, 1),
        ({}, k_at(100, 100_000), None, 3, 9),
        ({}, "true", 10, 2, 0),
        ({}, "k % 2 = 0", 5000, 3, 2),
        # With one, just the rows' own pages are.
        (INDEXED, k_at(100, 100_000, 180_000), None, 7, 1),
        (INDEXED, "id = 100000", None, 3, 0),
        (INDEXED | {"write_page_checksum": True}, "true", 10, 2, 0),
        # Rows all over the place need every page.
        (INDEXED, "k < 1000", None, 2, 17),
        # Only all of the headers together show that none is damaged.
        ({"write_page_checksum": True}, k_at(100), None, 5, 17),
    ],
)
def test_the_other_columns_are_fetched_where_the_rows_are(lake, wide, layout, where, limit, ranges, megabytes):
    remote, local = open_both(lake, upload(lake, wide, use_dictionary=False, **layout))
    assert (
        remote.scan(where, ["a", "b"], limit=limit).to_arrow() == local.scan(where, ["a", "b"], limit=limit).to_arrow()
    )
    fetched = round(sum(request.bytes for request in lake.proxy.requests) / 1e6)
    assert (lake.take_requests(), fetched) == (["f.parquet range"] * ranges + ["f.parquet tail"], megabytes)


@pytest.mark.parametrize("layout", [{}, INDEXED])
def test_pages_that_were_not_fetched_are_counted(lake, wide, layout):
    remote, local = open_both(lake, upload(lake, wide, use_dictionary=False, **layout))
    assert analysis(remote, k_at(100), "a")["pages"] == analysis(local, k_at(100), "a")["pages"]


def test_a_column_whose_first_rows_are_its_widest_takes_few_requests(lake):
    generator = random.Random(0)
    values = [generator.randbytes(1000 if row < 8000 else 1) for row in range(ROWS)]
    remote, _ = open_both(lake, upload(lake, pa.table({"a": values}), use_dictionary=False, max_rows_per_page=100))
    assert remote.scan("_pos = 7000").to_arrow()["a"].to_pylist() == [values[7000]]
    assert 3 <= len(lake.take_requests()) <= 10


def test_an_offset_index_that_shifts_rows_is_refused(lake, wide):
    path = upload(lake, wide.select(["a"]), use_dictionary=False, compression="none", **INDEXED)
    stated, shifted = (b"\x16" + varint(row) + b"\x00" for row in (100_000, 100_001))
    body, indexes = path.read_bytes()[:-20_000], path.read_bytes()[-20_000:]
    assert indexes.count(stated) == 1
    path.write_bytes(body + indexes.replace(stated, shifted))
    remote, _ = open_both(lake, path)
    with fails("corrupt", "f.parquet", "column a", "offset index"):
        remote.scan("_pos = 100500").to_arrow()


def test_an_offset_index_that_misplaces_a_page_is_ignored(lake, wide):
    path = upload(lake, wide.select(["a"]), use_dictionary=False, compression="none", **INDEXED)
    data = path.read_bytes()
    (footer_len,) = struct.unpack("<I", data[-8:-4])
    # The list of 100 pages, the first of which is at byte 4.
    at = data.rindex(b"\x19\xfc\x64\x16\x08", 0, -footer_len) + 4
    path.write_bytes(data[:at] + b"\x0a" + data[at + 1 :])
    remote, _ = open_both(lake, path)
    assert remote.scan("_pos = 5").to_arrow()["a"][0] == wide["a"][5]


@pytest.fixture(scope="module")
def mixed():
    """Columns for each way of decoding: a dictionary that holds, one that overflows, nulls, a struct and a list."""
    generator = np.random.default_rng(1)
    numbers = lambda below: generator.integers(0, below, ROWS)  # noqa: E731
    sometimes = lambda: generator.random(ROWS) < 0.2  # noqa: E731
    members = [pa.array(numbers(2**50), mask=sometimes()), pa.array(numbers(5000).astype(str))]
    return pa.table(
        {
            "id": np.arange(ROWS),
            "k": generator.permutation(ROWS),
            "few": pa.array(numbers(3000), mask=sometimes()),
            "many": pa.array(numbers(2**60).astype(str), mask=sometimes()),
            "flag": pa.array(numbers(2) == 1, mask=sometimes()),
            "s": pa.StructArray.from_arrays(members, ["x", "y"], mask=pa.array(sometimes())),
            "list": pa.ListArray.from_arrays(np.arange(ROWS + 1), numbers(2**40)),
        }
    )


def random_filter(generator):
    row = generator.randrange(ROWS)
    terms = [
        f"k IN ({', '.join(str(generator.randrange(ROWS)) for _ in range(generator.choice([1, 4, 400])))})",
        f"id BETWEEN {row} AND {row + generator.choice([0, 3000, 90_000])}",
        f"few = {generator.randrange(3000)}",
        f"many LIKE '{generator.randrange(1000, 10_000)}%'",
        f"s.y = '{generator.randrange(5000)}'",
        f"_pos IN (0, {row}, {ROWS - 1})",
        "s IS NULL",
        f"100 / (k + 1) > {generator.choice([1, 20])}",
    ]
    return generator.choice([" AND ", " OR "]).join(generator.sample(terms, generator.choice([1, 1, 2])))


@pytest.mark.parametrize(
    "layout",
    [
        {},
        INDEXED,
        INDEXED | {"data_page_version": "2.0", "write_page_checksum": True, "max_rows_per_page": 777},
        {"max_rows_per_page": ROWS, "compression": "zstd"},
        INDEXED
        | {"use_dictionary": False, "column_encoding": {"k": "DELTA_BINARY_PACKED", "many": "DELTA_BYTE_ARRAY"}},
    ],
)
def test_the_rows_are_those_from_disk(lake, mixed, layout):
    remote, local = open_both(lake, upload(lake, mixed, dictionary_pagesize_limit=200_000, **layout))
    generator = random.Random(repr(layout))
    for _ in range(12):
        where, limit = random_filter(generator), generator.choice([None, None, 1, 300, 70_000])
        options = {"threads": generator.choice([1, 4]), "memory_budget": generator.choice([2 << 20, 128 << 20])}
        found = remote.scan(where, limit=limit, options=options).to_arrow()
        assert found == local.scan(where, limit=limit).to_arrow(), (where, limit, options)


@pytest.mark.parametrize("limit", [None, 2])
def test_deleted_rows_do_not_make_up_a_limit(lake, wide, limit):
    built = lake.create(columns(id="int", k="int", a="binary", b="binary"))
    file = built.data(**wide.to_pydict(), parquet=INDEXED | {"use_dictionary": False})
    built.commit(file)
    built.commit(built.position_deletes((file, 10)), built.equality_deletes(id=[20, 70_000]))
    table = lake.open(built)
    found = rows(table, k_at(10, 20, 70_000, 140_000, 150_000, 199_999), "id a", limit=limit)
    assert found == [(id, wide["a"][id].as_py()) for id in (140_000, 150_000, 199_999)][:limit]
    assert analysis(table, limit=20)["bytes_read"] < 4_000_000


def test_the_filter_stops_at_the_limit(lake):
    generator, ids = random.Random(0), range(60_000)
    values = {"s": [f"{id:0300}" for id in ids], "k": [int(id != 50_000) for id in ids]}
    table = pa.table(values | {"a": [generator.randbytes(100) for _ in ids]})
    remote, _ = open_both(lake, upload(lake, table, use_dictionary=False))
    assert rows(remote, "length(s) / k > 0", "a", limit=1) == [table["a"][0].as_py()]


def test_tiny_pages_take_no_more_requests_from_a_temporary_file(lake):
    generator, ids = random.Random(0), range(40_000)
    is_wanted = [id % 4000 == 0 for id in ids]
    blank = [None if id % 4000 < 2000 else generator.randbytes(300) for id in ids]
    table = pa.table({"wanted": is_wanted, "blank": blank, "a": [generator.randbytes(300) for _ in ids]})
    remote, local = open_both(lake, upload(lake, table, use_dictionary=False, **INDEXED))
    assert remote.scan("wanted", options={"memory_budget": 1}).to_arrow() == local.scan("wanted").to_arrow()
    assert [request.bytes for request in lake.proxy.requests].count(256) == 0
