"""A few rows from pages and dictionaries of many zstd blocks, which are decompressed only as far as they are read."""

from decimal import Decimal
from random import Random

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .checks import fails, rows

ROWS = 150_000
ONE_PAGE = {"compression": "zstd", "data_page_size": 1 << 30, "max_rows_per_page": ROWS}


@pytest.fixture(scope="module")
def values():
    random = Random(0)

    def with_nulls(make):
        return [None if random.random() < 0.2 else make(row) for row in range(ROWS)]

    return pa.table(
        {
            "long": [random.getrandbits(40) for _ in range(ROWS)],
            "double": with_nulls(lambda _: random.random()),
            "decimal": pa.array(with_nulls(Decimal), pa.decimal128(30, 0)),
            "early": with_nulls(lambda row: f"é{row}" * (12 if row < ROWS // 8 else 1)),
            "late": [str(row) * (12 if row > ROWS * 7 // 8 else 1) for row in range(ROWS)],
            "list": with_nulls(lambda row: [row] * (row % 3)),
        }
    )


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("use_dictionary", [False, True])
def test_scattered_rows_are_those_that_were_written(tmp_path, values, version, use_dictionary):
    layout = {"data_page_version": version, "use_dictionary": use_dictionary, "dictionary_pagesize_limit": 1 << 30}
    pq.write_table(values, tmp_path / "a.parquet", **ONE_PAGE, **layout)
    table, random = icesift.open_files(tmp_path), Random(1)
    samples = [sorted(random.sample(range(ROWS), count)) for count in (1, 1, 2, 5, 40, 400)]
    for positions in [[0], [ROWS - 1], [3, *range(ROWS - 2000, ROWS)], *samples]:
        scan = table.scan("_pos IN :at", params={"at": positions})
        assert scan.to_arrow().to_pylist() == values.take(positions).to_pylist()
        # A later term meets only the rows that this one leaves.
        tested = table.scan("_pos IN :at AND double > 0.5 AND early LIKE '%7%'", params={"at": positions})
        expected = [row for row in values.take(positions).to_pylist() if (row["double"] or 0) > 0.5]
        assert tested.to_arrow().to_pylist() == [row for row in expected if "7" in (row["early"] or "")]


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_what_follows_the_last_row_is_not_decompressed(tmp_path, values, use_dictionary):
    path = tmp_path / "a.parquet"
    layout = {"use_dictionary": use_dictionary, "dictionary_pagesize_limit": 1 << 30}
    pq.write_table(values.select(["long"]), path, **ONE_PAGE, **layout)
    chunk, damaged = pq.read_metadata(path).row_group(0).column(0), bytearray(path.read_bytes())
    end = chunk.data_page_offset if use_dictionary else chunk.data_page_offset + chunk.total_compressed_size
    damaged[end - 200_000 : end] = b"\xff" * 200_000
    path.write_bytes(damaged)
    assert rows(icesift.open_files(path), "_pos = 20000") == [values["long"][20_000].as_py()]
    with fails("corrupt", "does not decompress"):
        rows(icesift.open_files(path), f"_pos IN (20000, {ROWS * 3 // 4 + 9000})")
