"""What Java says of a table in one state."""

import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pyarrow as pa
from generators import arrays
from generators.filters import for_spark
from generators.values import from_text

METADATA = {"_file": "string", "_pos": "long"}
LINEAGE = {"_row_id": "long", "_last_updated_sequence_number": "long"}


class File(NamedTuple):
    # By field id, the bytes of the lower and the upper bound.
    bounds: dict
    # For each field, its source id, its transform and its value.
    partition: list


class Oracle:
    def __init__(self, writer, state):
        self.writer, self.scan, self.clause = writer, writer.table.newScan(), ""
        match state:
            case {"snapshot_id": snapshot_id}:
                self.scan, self.clause = self.scan.useSnapshot(snapshot_id), f"VERSION AS OF {snapshot_id}"
            case {"ref": ref}:
                self.scan, self.clause = self.scan.useRef(ref), f"VERSION AS OF '{ref}'"
            case {"as_of": time}:
                millis = (time - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)
                self.scan, self.clause = self.scan.asOfTime(millis), f"TIMESTAMP AS OF '{time.isoformat()}'"
        self.schema = json.loads(writer.iceberg.SchemaParser.toJson(self.scan.schema()))
        metadata = METADATA | (LINEAGE if writer.version() >= 3 else {})
        self.selection = ["*", *metadata]
        extras = [{"name": name, "type": type_} for name, type_ in metadata.items()]
        self.row_type = {"type": "struct", "fields": self.schema["fields"] + extras}

    def read(self, filters):
        """All the rows, and for each filter whether it keeps each of them."""
        return self.read_with_spark(filters) if self.writer.uses_spark else self.read_with_library(filters)

    def read_with_spark(self, filters):
        # As columns, the filters cost one job in all, and no mistake in Java's own pruning can touch the answer.
        names = [f"kept{number}" for number in range(len(filters))]
        tests = [f"({for_spark(filter_)}) AS {name}" for filter_, name in zip(filters, names, strict=True)]
        query = f"SELECT {', '.join(self.selection + tests)} FROM {self.writer.name} {self.clause}"
        # toArrow() ends in a cast, which fails on a required field in a null struct.
        table = pa.Table.from_batches(self.writer.spark.sql(query)._collect_as_arrow())
        kept = [table[name].fill_null(False).to_pylist() for name in names]
        return arrays.to_rows(table.drop_columns(names), self.row_type), kept

    def read_with_library(self, filters):
        answers = json.loads(self.writer.java.Reads.rows(self.scan, json.dumps([each.java() for each in filters])))
        fields = self.row_type["fields"]
        rows = [
            {field["name"]: from_text(field["type"], text) for field, text in zip(fields, row["values"], strict=True)}
            for row in answers
        ]
        return rows, list(zip(*(row["kept"] for row in answers), strict=True))

    def plans(self, filters, ignore=None):
        """For each filter, the paths that `planFiles()` gives, taking as true the terms that `ignore` picks."""
        expressions = json.dumps([filter_.java(ignore=ignore) for filter_ in filters])
        return [set(paths) for paths in json.loads(self.writer.java.Reads.plans(self.scan, expressions))]

    def files(self):
        def parse(bounds, partition):
            pairs = {int(id): [bytes.fromhex(bound or "") for bound in pair] for id, pair in bounds.items()}
            return File(pairs, partition)

        return {
            path: parse(**file) for path, file in json.loads(self.writer.java.Reads.describeFiles(self.scan)).items()
        }
