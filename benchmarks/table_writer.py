"""Writes Iceberg tables from PyIceberg's parts, also tables with deletes or with files that are only listed."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestWriterV2,
    write_manifest_list,
)
from pyiceberg.table import Table
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import SnapshotRef, SnapshotRefType
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.transforms import Transform
from pyiceberg.typedef import Record

ROWS_PER_FILE = 100


def create(root: Path, name: str, schema: pa.Schema, **partitions: Transform[Any, Any]) -> Table:
    shutil.rmtree(root / name, ignore_errors=True)
    catalog = SqlCatalog("benchmarks", uri=f"sqlite:///{tempfile.mkdtemp()}/catalog.db", warehouse=str(root))
    catalog.create_namespace("db")
    table = catalog.create_table(f"db.{name}", schema, location=str(root / name))
    with table.update_spec() as spec:
        for column, transform in partitions.items():
            spec.add_field(column, transform)
    return table


def publish(table: Table, metadata: TableMetadata | None = None) -> None:
    """Leave one metadata file and a version hint, which every reader can find without a catalog."""
    folder = Path(table.location()) / "metadata"
    for old in folder.glob("*.metadata.json"):
        old.unlink()
    current = (metadata or table.metadata).model_copy(update={"metadata_log": []})
    (folder / "v1.metadata.json").write_text(current.model_dump_json())
    (folder / "version-hint.text").write_text("1")


def regroup_blocks(path: Path) -> int:
    """Rewrite a manifest in Java's 64 kB Avro blocks (PyIceberg writes one per entry); return its size."""
    with path.open("rb") as source:
        reader = fastavro.reader(source)
        entries, header = list(reader), {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}
        schema = json.loads(reader.metadata["avro.schema"])
    with path.open("wb") as target:
        fastavro.writer(target, schema, entries, codec="deflate", sync_interval=64_000, metadata=header)
    return path.stat().st_size


class DeleteManifestWriter(ManifestWriterV2):
    def content(self) -> ManifestContent:
        return ManifestContent.DELETES

    @property
    def _meta(self) -> dict[str, str]:
        return {**super()._meta, "content": "deletes"}


def commit_entries(
    table: Table, manifests: Iterable[Iterable[DataFile]], deletes: Sequence[DataFile] = (), java_blocks: bool = True
) -> None:
    """Publish one snapshot that lists the given files, the deletes after the data, without reading them."""
    groups: Iterable[tuple[type[ManifestWriterV2], int, Iterable[DataFile]]] = chain(
        ((ManifestWriterV2, 1, files) for files in manifests), [(DeleteManifestWriter, 2, deletes)] if deletes else []
    )
    written = []
    for number, (kind, sequence, files) in enumerate(groups):
        output = table.io.new_output(f"{table.location()}/metadata/m{number}.avro")
        with kind(table.spec(), table.schema(), output, 1, "deflate") as writer:
            for file in files:
                writer.add(
                    ManifestEntry.from_args(
                        status=ManifestEntryStatus.ADDED, snapshot_id=1, sequence_number=sequence, data_file=file
                    )
                )
        written.append(writer.to_manifest_file())
        if java_blocks:
            written[-1][1] = regroup_blocks(Path(output.location))  # manifest_length
    listing = f"{table.location()}/metadata/snap-1.avro"
    with write_manifest_list(2, table.io.new_output(listing), 1, None, 2, "deflate") as list_writer:
        list_writer.add_manifests(written)
    snapshot = Snapshot.model_validate(
        {
            "snapshot-id": 1,
            "sequence-number": 2,
            "manifest-list": listing,
            "schema-id": 0,
            "summary": Summary(Operation.OVERWRITE),
        }
    )
    head = SnapshotRef.model_validate({"snapshot-id": 1, "type": SnapshotRefType.BRANCH})
    update = {"snapshots": [snapshot], "current_snapshot_id": 1, "last_sequence_number": 2, "refs": {"main": head}}
    publish(table, table.metadata.model_copy(update=update))


def data_file(path: str, partition: Record, size: int = 1 << 20, **fields: Any) -> DataFile:
    defaults: dict[str, Any] = {"content": DataFileContent.DATA, "record_count": ROWS_PER_FILE}
    return DataFile.from_args(
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=partition,
        file_size_in_bytes=size,
        **defaults | fields,
    )


def write_file(table: Table, name: str, columns: dict[int, tuple[str, pa.Array]], **fields: Any) -> DataFile:
    """Write one unpartitioned Parquet file whose columns are keyed by field id."""
    path = Path(table.location()) / "data" / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    schema = pa.schema(pa.field(n, a.type, metadata={"PARQUET:field_id": str(i)}) for i, (n, a) in columns.items())
    data = pa.table([a for _, a in columns.values()], schema=schema)
    pq.write_table(data, path, compression="zstd")
    return data_file(str(path), Record(), path.stat().st_size, record_count=data.num_rows, **fields)
