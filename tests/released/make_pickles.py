"""Writes the folder `v0.1.0`: two small tables, and scans of them as that version pickles them.

Run it only with that release installed. A later release that pickles differently gets a folder of its own.
"""

import os
import pickle
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import GreaterThanOrEqual
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO

# A pickle holds absolute paths. They all start with this one, which the tests replace as they load it.
MADE_IN = Path("/tmp/icesift-pickles")
# Manifests hold paths too, but compressed. Theirs start with this one, and are relocated by icesift itself.
WAREHOUSE = "s3://example-bucket/warehouse"
CATALOG_URI = f"sqlite:///{MADE_IN}/catalog.db"


class WarehouseIO(PyArrowFileIO):
    """Keeps the warehouse's files in `MADE_IN`."""

    def new_input(self, location):
        path = MADE_IN / location.removeprefix(f"{WAREHOUSE}/")
        path.parent.mkdir(parents=True, exist_ok=True)
        return PyArrowFile(location, str(path), self.fs_by_scheme("file", None))

    new_output = new_input


def rows(ids):
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "day": [date(2024, 1, 1 + id // 10) for id in ids],
            "customer": [{"name": f"c{id % 3}", "age": 20 + id} for id in ids],
        }
    )


def write_orders():
    """Ids 0 to 39, ten a day in a partition for each. The first of two commits has 0 to 19 and is tagged `first`."""
    properties = {"uri": CATALOG_URI, "warehouse": WAREHOUSE, "py-io-impl": f"{__name__}.{WarehouseIO.__name__}"}
    catalog = SqlCatalog("prod", **properties)
    catalog.create_namespace("db")
    with catalog.create_table_transaction("db.orders", rows([0]).schema, f"{WAREHOUSE}/orders") as transaction:
        with transaction.update_spec() as spec:
            spec.add_identity("day")
        transaction.append(rows(range(20)))
    table = catalog.load_table("db.orders")
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "first").commit()
    table.append(rows(range(20, 40)))
    return table


def write_plain_files():
    """Ids 0 to 29, ten in each folder. The last file has a column that the first lacks."""
    for number, folder in enumerate(["year=2023/region=eu", "year=2024/region=eu", "year=2024/region=us"]):
        ids = range(10 * number, 10 * number + 10)
        (MADE_IN / "plain" / folder).mkdir(parents=True)
        columns = {"id": ids} | ({"late": ids} if number == 2 else {})
        pq.write_table(pa.table(columns), MADE_IN / "plain" / folder / "part.parquet")


def to_pickle(first_snapshot):
    orders, plain = icesift.open(MADE_IN / "orders"), icesift.open_files(MADE_IN / "plain")
    cataloged = icesift.load_catalog("prod", uri=CATALOG_URI).load_table(
        "db.orders", relocate={WAREHOUSE: MADE_IN}, storage_options={"s3.region": "eu-west-1"}, metadata_cache_size=0
    )
    filtered = orders.scan(
        "ID IN :ids AND day >= :since AND customer.age < :age",
        ("id", "customer.name"),
        case_sensitive=False,
        params={"ids": [3, 12, 25, 38], "since": date(2024, 1, 2), "age": Decimal("50.5")},
        options={"threads": 1, "memory_budget": 1 << 20, "residual_cache_size": 0, "string_views": True},
    )
    return {
        "whole": orders.scan(),
        "filtered": filtered,
        "expression": orders.scan(GreaterThanOrEqual("id", 35)),
        "limit": orders.scan("id < 10", limit=3),
        "snapshot_id": orders.scan(snapshot_id=first_snapshot.snapshot_id),
        "ref": orders.scan(ref="first"),
        "as_of": orders.scan(as_of=pa.scalar(first_snapshot.timestamp_ms, pa.timestamp("ms", "UTC")).as_py()),
        "appended_since": orders.scan(appended_since=first_snapshot.snapshot_id, skip_overwrites=True),
        "shards": [orders.scan().shard(0, 2), *(orders.scan().shard(1, 2).shard(index, 2) for index in range(2))],
        "plain": plain.scan("year = 2024 AND id % 10 < 2"),
        "plain_shards": [plain.scan().shard(index, 2) for index in range(2)],
        "catalog": cataloged.scan("day = '2024-01-03'"),
        "tables": [orders, cataloged, plain],
    }


def main():
    MADE_IN.mkdir()
    os.chdir(MADE_IN)  # a pickle also holds the current folder
    first_snapshot = write_orders().snapshots()[0]
    write_plain_files()
    for name, value in to_pickle(first_snapshot).items():
        (MADE_IN / f"{name}.pickle").write_bytes(pickle.dumps(value))
    shutil.move(MADE_IN, Path(__file__).with_name(f"v{icesift.__version__}"))


if __name__ == "__main__":
    main()
