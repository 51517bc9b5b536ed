"""Measures what indexes cost, and the memory of a session whose cache is full. It prints two Markdown tables."""

import argparse
import io
import random
import statistics
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import icesift
from cases import METADATA
from processes import in_new_process, peak_bytes, seconds_of

BUDGET = 256 << 20
SMALL_FILES, ROWS_PER_FILE = 200_000, 100


def write_small_files(root: Path) -> None:
    """A table of random ids with no metrics. pyarrow writes one file, and the others are copies with other values."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from pyiceberg.typedef import Record
    from table_writer import commit_entries, create, data_file

    rng, template = random.Random(1), io.BytesIO()
    values = rng.randbytes(8 * ROWS_PER_FILE)
    schema = pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})])
    rows = pa.table([struct.unpack(f"<{ROWS_PER_FILE}q", values)], schema=schema)
    pq.write_table(rows, template, compression="none", use_dictionary=False, write_statistics=False, store_schema=False)
    table = create(root, "small_files", schema.remove_metadata())
    (root / "small_files/data").mkdir()

    def write(number: int) -> Any:
        path = root / f"small_files/data/{number}.parquet"
        size = path.write_bytes(template.getvalue().replace(values, rng.randbytes(len(values))))
        return data_file(str(path), Record(), size, record_count=ROWS_PER_FILE)

    commit_entries(table, (map(write, range(first, first + 1000)) for first in range(0, SMALL_FILES, 1000)))


def report_index(folder: Path, column: str) -> None:
    value = icesift.open(folder).scan(selected_fields=[column], limit=1).to_arrow()[0][0]

    def lookup(cache_dir: str | None) -> icesift.Scan:
        return icesift.Session(cache_dir=cache_dir).open(folder).scan(f"{column} = :value", params={"value": value})

    def milliseconds(cache_dir: str | None) -> float:
        return 1000 * statistics.median(seconds_of(lambda: lookup(cache_dir).to_arrow()) for _ in range(3))

    with tempfile.TemporaryDirectory() as cache_dir:
        table = icesift.Session(cache_dir=cache_dir).open(folder)
        building = seconds_of(lambda: table.build_index(column))
        index = table.build_index(column)
        if lookup(cache_dir).to_arrow() != lookup(None).to_arrow():
            raise SystemExit(f"the index of {column} changes the answer")
        opened = lookup(cache_dir).explain(analyze=True).to_dict()["analysis"]["files_opened"]
        print(
            f"| `{column}` | {index['rows']:,} in {index['files']:,} files | {building:.1f} s "
            f"| {index['bytes'] / index['rows']:.2f} | {opened} "
            f"| {milliseconds(cache_dir):,.0f} ms | {milliseconds(None):,.0f} ms |",
            flush=True,
        )


def fill_cache(root: Path, cache_size: int) -> tuple[int, int]:
    """Streams several tables, two at a time. Gives the bytes in the cache, and the peak of the whole process."""
    session = icesift.Session(memory_budget=BUDGET, cache_size=cache_size)
    scans = [session.open(root / name).scan() for name in ("lineitem", "logs", "events", "position", "equality")]
    scans.append(session.open(root / "listed").scan("id = 7777742"))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda scan: sum(map(len, scan.to_arrow_batch_reader())), scans * 3))
    return session.cache_stats()["bytes"], peak_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="where the tables are; one of 200,000 files is added on the first run")
    root = parser.parse_args().dir.resolve()

    print("| `cache_size` | In the cache | Peak |\n|--:|--:|--:|")
    for size in (0, 128 << 20, 1 << 30):
        sizes = (size, *in_new_process(fill_cache, root, size))
        print(f"| {' | '.join(f'{each / 1e6:,.0f} MB' for each in sizes)} |", flush=True)

    if not (root / "small_files" / METADATA).exists():
        write_small_files(root)
    print("\n| Column | Rows | Building | Bytes a row | Files opened | A lookup | Without the index |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for table, column in [("logs", "trace_id"), ("logs", "user_id"), ("small_files", "id")]:
        report_index(root / table, column)


if __name__ == "__main__":
    main()
