"""Seeded Parquet files in the shapes that slow readers down."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

Random = np.random.Generator
WORDS = [f"{stem}{suffix}" for stem in ("ice", "sift", "berg", "floe", "drift") for suffix in range(200)]


def words(random: Random, count: int) -> pa.Array:
    return pa.array(WORDS).take(random.integers(0, len(WORDS), count))


def sentences(random: Random, rows: int, length: int) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(np.arange(rows + 1) * length, words(random, rows * length)), " ")


def mixed(random: Random, rows: int) -> pa.Table:
    """`key` is uniform below a million, so `key < n` keeps n rows in a million, scattered."""
    return pa.table(
        {
            "key": random.integers(0, 1_000_000, rows),
            "amount": pa.array(random.random(rows), mask=random.random(rows) < 0.1),
            "tag": words(random, rows),
            "note": sentences(random, rows, 3),
        }
    )


def one_file(compression: str, row_group_size: int) -> Callable[[Random, Path], None]:
    def write(random: Random, folder: Path) -> None:
        data = mixed(random, 8_000_000)
        pq.write_table(data, folder / "0.parquet", compression=compression, row_group_size=row_group_size)

    return write


def wide(random: Random, folder: Path) -> None:
    for number in range(4):
        columns = {f"c{column}": random.integers(0, 1000, 20_000) for column in range(999)}
        data = pa.table({"key": random.integers(0, 1_000_000, 20_000), **columns})
        pq.write_table(data, folder / f"{number}.parquet", compression="zstd", row_group_size=10_000)


def tiny(random: Random, folder: Path) -> None:
    data = mixed(random, 1_000_000)
    for number in range(10_000):
        pq.write_table(data.slice(number * 100, 100), folder / f"{number:05}.parquet", compression="zstd")


def long_strings(random: Random, folder: Path) -> None:
    data = pa.table({"key": random.integers(0, 1_000_000, 50_000), "text": sentences(random, 50_000, 600)})
    pq.write_table(data, folder / "0.parquet", compression="zstd", row_group_size=12_500, write_batch_size=64)


def nested(random: Random, folder: Path) -> None:
    rows = 2_000_000
    offsets = np.concatenate([[0], np.cumsum(random.integers(0, 8, rows))])
    count = int(offsets[-1])
    # A map's keys are its positions, so that they differ.
    keys = pa.array(WORDS).take(np.arange(count) - np.repeat(offsets[:-1], np.diff(offsets)))
    data = pa.table(
        {
            "key": random.integers(0, 1_000_000, rows),
            "readings": pa.ListArray.from_arrays(offsets, random.integers(0, 10_000, count)),
            "labels": pa.MapArray.from_arrays(offsets, keys, words(random, count)),
        }
    )
    pq.write_table(data, folder / "0.parquet", compression="zstd", row_group_size=500_000)


SHAPES: dict[str, Callable[[Random, Path], None]] = {
    "zstd": one_file("zstd", 1 << 20),
    "snappy": one_file("snappy", 1 << 20),
    "one-row-group": one_file("zstd", 1 << 23),
    "wide": wide,
    "tiny": tiny,
    "long-strings": long_strings,
    "nested": nested,
}


def prepare(root: Path, shape: str) -> Path:
    """The shape's folder, written unless an earlier run finished it."""
    folder = root / shape
    if not (folder / "_done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        SHAPES[shape](np.random.default_rng(0), folder)
        (folder / "_done").touch()
    return folder
