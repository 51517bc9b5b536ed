"""PyIceberg, which deletes by rewriting files.

It copies all of a table's metadata hundreds of times for a commit, so the types are shared out over narrow tables.
"""

import math

import pyarrow as pa
from generators.schemas import first_schema, kind
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.expressions import In
from pyiceberg.schema import Schema
from pyiceberg.transforms import VoidTransform, parse_transform
from pyiceberg.types import IcebergType

from .writer import Writer

# Each table's format version, its types, and whether it has nested ones too.
TABLES = [
    (1, ["boolean", "int", "string"], True),
    (2, ["boolean", "int", "long", "float", "double", "decimal(9, 2)", "decimal(38, 10)", "string"], False),
    (2, ["date", "time", "timestamp", "timestamptz", "uuid", "fixed[3]", "binary"], False),
]


class PyIceberg(Writer):
    variants = range(len(TABLES))

    def __init__(self, place, name, variant):
        self.name, self.location = name, f"{place.folder}/{name}"
        self.version, self._types, self.is_nested = TABLES[variant]
        self.partition_fields = 0

    def types(self):
        return self._types

    def first_schema(self):
        schema = first_schema(self.types(), self.is_nested)
        for field in schema["fields"]:
            # It writes a null list or map of structs as an empty one.
            field["required"] |= field["name"] in ("legs", "prices")
        return schema

    def share_of(self, specs):
        specs = [spec for spec in specs if spec]
        # In version 1 a removed partition field stays, and PyIceberg then refuses another on the same column.
        return [[], specs[0], []] if self.version == 1 else [[], *specs]

    @property
    def alters_structs(self):
        return self.is_nested

    def can_partition(self, column, transform):
        return (column.type, kind(transform)) not in {("uuid", "identity"), ("time", "bucket"), ("binary", "truncate")}

    def storable(self, type_, value, is_key):
        # It finds a partition's rows by equality, which misses NaN and takes -0.0 for 0.0.
        return 0.0 if type_ in ("float", "double") and is_key and (value == 0 or math.isnan(value)) else value

    def create(self, schema, spec):
        catalog = InMemoryCatalog("tests", self.location)
        catalog.create_namespace("db")
        properties = {"format-version": self.version}
        self.table = catalog.create_table("db.t", Schema.model_validate(schema), self.location, properties=properties)

    def snapshot_id(self):
        return self.table.current_snapshot().snapshot_id

    def append(self, schema, rows, rng):
        properties = {
            "write.parquet.row-group-limit": rng.choice([10, 1000]),
            "write.parquet.page-row-limit": 4,
            "write.parquet.page-size-bytes": rng.choice([16, 1000]),
            "write.parquet.dict-size-bytes": rng.choice([16, 1000]),
            "write.parquet.compression-codec": rng.choice(["zstd", "snappy", "gzip", "lz4", "uncompressed"]),
            "write.metadata.metrics.default": rng.choice(["truncate(16)", "truncate(2)", "full", "counts"]),
            "commit.manifest-merge.enabled": rng.random() < 0.3,
            "commit.manifest.min-count-to-merge": 2,
        }
        with self.table.transaction() as transaction:
            transaction.set_properties({name: str(value) for name, value in properties.items()})
            transaction.append(self.to_arrow(schema, rows))

    def delete(self, ids):
        self.table.delete(In("id", ids))

    def update(self, schema, name, rows):
        self.table.overwrite(self.to_arrow(schema, rows), In("id", [row["id"] for row in rows]))

    def partition_by(self, spec):
        with self.table.update_spec() as update:
            for field in self.table.spec().fields:
                if field.transform != VoidTransform():
                    update.remove_field(field.name)
        with self.table.update_spec() as update:
            for column, transform in spec:
                self.partition_fields += 1
                update.add_field(column.name, parse_transform(transform), f"part{self.partition_fields}")

    def add_column(self, name, type_, default):
        self.table.update_schema().add_column(tuple(name.split(".")), IcebergType.model_validate(type_)).commit()

    def drop_column(self, name):
        self.table.update_schema().delete_column(name).commit()

    def rename_column(self, name, new_name):
        self.table.update_schema().rename_column(name, new_name).commit()

    def promote(self, types):
        with self.table.update_schema() as update:
            for name, type_ in types.items():
                update.update_column(name, IcebergType.model_validate(type_))

    def to_arrow(self, schema, rows):
        return pa.Table.from_pylist(rows, self.table.schema().as_arrow())
