"""Builds the benchmarks' Iceberg tables in a folder. All of them take about five minutes and 700 MB.

The rows are seeded. No table is written by icesift: data files come from pyarrow, and manifests from PyIceberg.
"""

import argparse
import random
import struct
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
)
from pyiceberg.transforms import DayTransform, IdentityTransform, YearTransform
from pyiceberg.typedef import Record
from table_writer import ROWS_PER_FILE, commit_entries, create, data_file, publish, write_file

DAY_US = 86_400_000_000
FIRST_DAY = 19_723  # 2024-01-01
PATH_ID = 2147483546  # file_path in a position delete file; pos has the id below
NEEDLE_FILES = (1_234, 77_777, 150_001)


def residual_table(root: Path, name: str, distinct: int) -> None:
    """2,000 listed files: `distinct` values of the filtered partition field, and a unique hash each."""
    schema = pa.schema(
        [("event_day", pa.int64()), ("part_hash", pa.int64()), ("region", pa.int64()), ("score", pa.int64())]
    )
    table = create(root, name, schema, event_day=IdentityTransform(), part_hash=IdentityTransform())
    files = (data_file(f"{table.location()}/data/{n}.parquet", Record(n % distinct, n)) for n in range(2_000))
    commit_entries(table, [files])


def listed(root: Path, name: str, scale: int, java_blocks: bool) -> None:
    """200,000 listed files with metrics on 20 columns, 1,000 to a manifest. Only NEEDLE_FILES exist."""
    numbers = [f"n{i}" for i in range(12)]
    texts = [f"s{i}" for i in range(6)]
    fields = [("id", pa.int64()), ("ts", pa.timestamp("us"))]
    fields += [(c, pa.int64()) for c in numbers] + [(c, pa.string()) for c in texts]
    table = create(root, name, pa.schema(fields), ts=DayTransform())
    (root / name / "data").mkdir()
    rng = random.Random(1)
    long = struct.Struct("<q").pack
    ids = range(1, 21)

    def one(n: int) -> DataFile:
        day = FIRST_DAY + n // 500
        low = [n * ROWS_PER_FILE, day * DAY_US] + [rng.randrange(10**4) for _ in numbers]
        high = [low[0] + ROWS_PER_FILE - 1, low[1] + DAY_US - 1] + [10**6 + rng.randrange(10**6) for _ in numbers]
        low_text = [f"a{rng.randrange(10**6):06}" for _ in texts]
        high_text = [f"z{rng.randrange(10**6):06}" for _ in texts]
        path = f"{table.location()}/data/00000-{n}-{uuid.UUID(int=rng.getrandbits(128))}.parquet"
        size = 1 << 20
        if n in NEEDLE_FILES:
            columns: list[list[object]] = [list(range(low[0], high[0] + 1))]
            columns += [
                [a, b] * (ROWS_PER_FILE // 2)
                for a, b in zip([*low[1:], *low_text], [*high[1:], *high_text], strict=True)
            ]
            arrow = schema_to_pyarrow(table.schema())
            pq.write_table(
                pa.table([pa.array(c, f.type) for c, f in zip(columns, arrow, strict=True)], schema=arrow), path
            )
            size = Path(path).stat().st_size
        return data_file(
            path,
            Record(day),
            size,
            column_sizes={i: rng.randrange(10**4, 10**5) for i in ids},
            value_counts=dict.fromkeys(ids, ROWS_PER_FILE),
            null_value_counts=dict.fromkeys(ids, 0),
            lower_bounds=dict(zip(ids, [*map(long, low), *map(str.encode, low_text)], strict=True)),
            upper_bounds=dict(zip(ids, [*map(long, high), *map(str.encode, high_text)], strict=True)),
            split_offsets=[4],
        )

    def manifests() -> Iterator[Iterable[DataFile]]:
        for start in range(0, 200_000 * scale, 1_000):
            yield map(one, range(start, start + 1_000))

    commit_entries(table, manifests(), java_blocks=java_blocks)


def lineitem(root: Path, scale: int) -> None:
    """TPC-H lineitem at scale factor 2, by year of l_shipdate, with PyIceberg's defaults (zstd)."""
    with tempfile.TemporaryDirectory() as scratch:
        generator = str(Path(sys.executable).with_name("tpchgen-cli"))
        subprocess.run(
            [
                generator,
                "parquet",
                "-s",
                str(2 * scale),
                "--tables=lineitem",
                f"--parts={2 * scale}",
                f"--output-dir={scratch}",
            ],
            check=True,
        )
        parts = sorted(Path(scratch).rglob("*.parquet"))
        schema = pa.schema(
            (f.name, pa.string() if pa.types.is_string_view(f.type) else f.type) for f in pq.read_schema(parts[0])
        )
        table = create(root, "lineitem", schema, l_shipdate=YearTransform())
        for part in parts:
            table.append(pq.read_table(part).cast(schema))
    publish(table)


def events(root: Path, scale: int) -> None:
    """4 million click events in 200 small files, by day, with a struct column and nulls."""
    rng = np.random.default_rng(2)
    rows, days = 20_000, 200 * scale
    countries = pa.array([a + b for a in "ABCDEFGH" for b in "RSTUV"])
    urls = pa.array([f"https://shop.example/{w}/{i}" for w in ("cart", "item", "search", "help") for i in range(500)])

    def day(n: int) -> pa.Table:
        device = pa.StructArray.from_arrays(
            [
                pa.array(["ios", "android", "web"]).take(rng.integers(0, 3, rows)),
                pa.array(rng.integers(1, 20, rows), pa.int32()),
                pc.cast(pa.array(rng.integers(0, 2**60, rows)), pa.string()),
            ],
            ["os", "version", "token"],
        )
        start = (FIRST_DAY + n) * DAY_US
        return pa.table(
            {
                "ts": pa.array(np.sort(rng.integers(start, start + DAY_US, rows)), pa.timestamp("us")),
                "user_id": rng.integers(0, 10**7, rows),
                "country": countries.take(pa.array(rng.integers(0, 40, rows), mask=rng.random(rows) < 0.05)),
                "url": urls.take(rng.integers(0, len(urls), rows)),
                "device": device,
                "amount": pa.array(rng.random(rows) * 100, mask=rng.random(rows) < 0.5),
            }
        )

    data = pa.concat_tables(day(n) for n in range(days))
    table = create(root, "events", data.schema, ts=DayTransform())
    table.append(data)
    publish(table)


def upserts(root: Path, name: str, scale: int, equality: bool) -> None:
    """4 million rows in 40 files, 5% of them deleted: by 200 equality files, or by one position file each."""
    rng = np.random.default_rng(3)
    rows, count = 100_000, 40 * scale
    table = create(root, name, pa.schema([("id", pa.int64()), ("balance", pa.float64())]))
    files = [
        write_file(
            table,
            f"d{n}",
            {1: ("id", pa.array(np.arange(rows) + n * rows)), 2: ("balance", pa.array(rng.random(rows)))},
        )
        for n in range(count)
    ]
    gone = rng.choice(rows * count, rows * count // 20, replace=False)

    def by_key(n: int, ids: np.ndarray) -> DataFile:
        return write_file(
            table, f"e{n}", {1: ("id", pa.array(ids))}, content=DataFileContent.EQUALITY_DELETES, equality_ids=[1]
        )

    def by_position(n: int, target: str) -> DataFile:
        positions = pa.array(np.sort(gone[gone // rows == n] % rows))
        columns = {PATH_ID: ("file_path", pa.repeat(target, len(positions))), PATH_ID - 1: ("pos", positions)}
        bound = {PATH_ID: target.encode()}
        return write_file(
            table, f"p{n}", columns, content=DataFileContent.POSITION_DELETES, lower_bounds=bound, upper_bounds=bound
        )

    if equality:
        deletes = [by_key(n, ids) for n, ids in enumerate(np.array_split(gone, 5 * count))]
    else:
        deletes = [by_position(n, file.file_path) for n, file in enumerate(files)]
    commit_entries(table, [files], deletes)


BUILDERS: dict[str, Callable[[Path, int], None]] = {
    "repeated": lambda root, _: residual_table(root, "repeated", 7),
    "unique": lambda root, _: residual_table(root, "unique", 2_000),
    "listed": lambda root, scale: listed(root, "listed", scale, java_blocks=True),
    "listed_py": lambda root, scale: listed(root, "listed_py", scale, java_blocks=False),
    "lineitem": lineitem,
    "events": events,
    "equality": lambda root, scale: upserts(root, "equality", scale, equality=True),
    "position": lambda root, scale: upserts(root, "position", scale, equality=False),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("names", nargs="*", default=list(BUILDERS))
    parser.add_argument("--scale", type=int, default=1, help="how many times the usual size")
    arguments = parser.parse_args()
    arguments.dir.mkdir(parents=True, exist_ok=True)
    for table_name in arguments.names:
        BUILDERS[table_name](arguments.dir.resolve(), arguments.scale)
        print("built", table_name, flush=True)
