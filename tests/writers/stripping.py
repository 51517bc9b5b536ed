"""Takes optional statistics out of a table, in place."""

import json
from pathlib import Path
from unittest.mock import patch

import fastavro
import pyarrow.parquet as pq

METRICS = ["column_sizes", "value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"]
COUNTS = [f"{status}_{unit}_count" for status in ("added", "existing", "deleted") for unit in ("files", "rows")]
# These bounds are not optional: after a change of spec, nothing else ties DuckDB's deletes to their data file.
DUCKDB_PATH_ID = 2147483646


class Stripper:
    """`chosen()` is asked about each statistic, and says whether it goes."""

    def __init__(self, folder, chosen):
        self.folder, self.chosen = Path(folder), chosen

    def strip(self):
        # Each file is rewritten before those that record its size.
        for path in self.files("*.parquet"):
            self.strip_parquet(path)
        lists = self.files("snap-*.avro")
        for path in self.files("*.avro"):
            if path not in lists:
                edit_avro(path, self.strip_entry)
        for path in lists:
            edit_avro(path, self.strip_manifest, nullable=COUNTS)
        for path in self.files("*.metadata.json"):
            self.strip_totals(path)

    def files(self, pattern):
        return sorted(self.folder.rglob(pattern))

    def size(self, recorded_path):
        return (self.folder / recorded_path.partition(f"{self.folder.name}/")[2]).stat().st_size

    def strip_parquet(self, path):
        with pq.ParquetFile(path) as file:
            rows, group_size = file.read(), file.metadata.row_group(0).num_rows
            kept = [column.path for column in file.schema if not self.chosen()]
        options = {"write_statistics": kept, "write_page_index": not self.chosen(), "use_dictionary": not self.chosen()}
        pq.write_table(rows, path, group_size, store_schema=False, store_decimal_as_integer=True, **options)

    def strip_entry(self, entry):
        file = entry["data_file"]
        if file["file_path"].endswith(".parquet"):
            file.update(file_size_in_bytes=self.size(file["file_path"]), split_offsets=None)
        for name in METRICS:
            metrics = file.get(name) or []
            file[name] = [metric for metric in metrics if metric["key"] == DUCKDB_PATH_ID or not self.chosen()] or None

    def strip_manifest(self, manifest):
        manifest["manifest_length"] = self.size(manifest["manifest_path"])
        for summary in manifest.get("partitions") or []:
            if self.chosen():
                summary["contains_nan"] = None
        manifest.update({name: None for name in ["partitions", *COUNTS] if self.chosen()})

    def strip_totals(self, path):
        metadata = json.loads(path.read_text())
        for snapshot in metadata.get("snapshots", []):
            summary = snapshot["summary"].items()
            snapshot["summary"] = {key: value for key, value in summary if key == "operation" or not self.chosen()}
        path.write_text(json.dumps(metadata))


def edit_avro(path, edit, nullable=()):
    # Without its logical types, fastavro leaves partition values as they are stored.
    with patch.dict(fastavro.read.LOGICAL_READERS, clear=True), path.open("rb") as source:
        reader = fastavro.reader(source)
        records = list(reader)
    schema = json.loads(reader.metadata["avro.schema"])
    for field in schema["fields"]:
        if field["name"] in nullable and not isinstance(field["type"], list):
            field["type"] = ["null", field["type"]]
    for record in records:
        edit(record)
    header = {key: value for key, value in reader.metadata.items() if not key.startswith("avro.")}
    with path.open("wb") as target:
        fastavro.writer(target, schema, records, metadata=header)
