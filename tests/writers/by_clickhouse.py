"""ClickHouse, through chdb. It can't change a spec, so a table's variant says which of the dealt specs it has."""

import json
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
from generators import arrays
from generators.literals import icesift_literal
from generators.schemas import kind, parameters
from generators.values import UNITS_PER_DAY

from .history import SPECS
from .writer import Writer, id_in

TYPES = {
    "boolean": "Bool",
    "int": "Int32",
    "long": "Int64",
    "float": "Float32",
    "double": "Float64",
    "date": "Date32",
    "timestamp": "DateTime64(6, 'UTC')",
    "string": "String",
    "uuid": "UUID",
}
TERMS = {
    "identity": "{name}",
    "bucket": "icebergBucket({width}, {name})",
    "truncate": "icebergTruncate({width}, {name})",
    "year": "toYearNumSinceEpoch({name})",
    "month": "toMonthNumSinceEpoch({name})",
    "day": "toRelativeDayNum({name})",
    "hour": "toRelativeHourNum({name})",
}
# The years 1900 to 2299.
FIRST_DAY, LAST_DAY = -25_567, 120_529


@cache
def session():
    # Imported here, so that only the process that writes gets ClickHouse's threads and signal handlers.
    import chdb.session

    db = chdb.session.Session()
    db.query("SET allow_insert_into_iceberg = 1, session_timezone = 'UTC', max_threads = 1")
    return db


class ClickHouse(Writer):
    variants = range(SPECS)
    alters_structs = False

    def __init__(self, place, name, spec_number):
        self.name, self.spec_number, self.location = name, spec_number, f"{place.folder}/{name}"
        self.sql = session().query

    def first_schema(self):
        return as_clickhouse_has_it(super().first_schema())

    def share_of(self, specs):
        return [specs[self.spec_number]]

    def can_partition(self, column, transform):
        # It refuses the first two. For a float it writes a manifest that is not valid Avro.
        refused = {("uuid", "identity"), ("decimal(38, 10)", "truncate"), ("float", "identity")}
        return "." not in column.name and (column.type, kind(transform)) not in refused

    def can_alter(self, column):
        return super().can_alter(column) and column not in self.partition_sources

    def can_promote(self, column):
        return kind(column.type) != "decimal"

    def storable(self, type_, value, is_key):
        if day := UNITS_PER_DAY.get(type_):
            return min(max(value, FIRST_DAY * day), LAST_DAY * day)
        return value

    def create(self, schema, spec):
        self.partition_sources = [column for column, _ in spec]
        terms = ", ".join(term(column.name, transform) for column, transform in spec)
        engine = f"IcebergLocal('{self.location}/')"
        self.sql(
            f"CREATE TABLE {self.name} ({members(schema)}) ENGINE = {engine} {terms and f'PARTITION BY ({terms})'}"
        )

    def snapshot_id(self):
        versions = Path(self.location).glob("metadata/v*.metadata.json")
        newest = max(versions, key=lambda path: int(path.name[1:].partition(".")[0]))
        return json.loads(newest.read_text())["current-snapshot-id"]

    def append(self, schema, rows, rng):
        settings = {
            "output_format_parquet_row_group_size": rng.choice([10, 1000]),
            "output_format_parquet_batch_size": 4,
            "output_format_parquet_data_page_size": rng.choice([16, 1000]),
            "output_format_parquet_max_dictionary_size": rng.choice([0, 1000]),
            "output_format_parquet_compression_method": rng.choice(["zstd", "lz4", "snappy", "gzip", "none"]),
        }
        self.sql("SET " + ", ".join(f"{name} = {value!r}" for name, value in settings.items()))
        source = f"{self.location}-rows.parquet"
        pq.write_table(arrays.from_rows(rows, schema), source)
        self.sql(f"INSERT INTO {self.name} SELECT * FROM file('{source}', Parquet, $${members(schema, given=True)}$$)")

    def delete(self, ids):
        self.alter(f"DELETE WHERE {id_in(ids)}")

    def update(self, schema, name, rows):
        [type_] = [field["type"] for field in schema["fields"] if field["name"] == name]
        self.alter(f"UPDATE {name} = {literal(type_, rows[0][name])} WHERE {id_in(row['id'] for row in rows)}")

    def add_column(self, name, type_, default):
        self.alter(f"ADD COLUMN {name} {sql_type(type_)}")

    def drop_column(self, name):
        self.alter(f"DROP COLUMN {name}")

    def rename_column(self, name, new_name):
        self.alter(f"RENAME COLUMN {name} TO {new_name}")

    def promote(self, types):
        for name, type_ in types.items():
            self.alter(f"MODIFY COLUMN {name} {sql_type(type_)}")

    def alter(self, change):
        self.sql(f"ALTER TABLE {self.name} {change}")


def as_clickhouse_has_it(type_):
    """In ClickHouse a struct, list or map is never null. The two types that it lacks are replaced."""

    def member(holder, key, required_key):
        inner = holder[key]
        return {key: as_clickhouse_has_it(inner), required_key: holder[required_key] or isinstance(inner, dict)}

    match kind(type_):
        case "struct":
            return type_ | {"fields": [field | member(field, "type", "required") for field in type_["fields"]]}
        case "list":
            return type_ | member(type_, "element", "element-required")
        case "map":
            return type_ | member(type_, "value", "value-required")
    return {"timestamptz": "timestamp", "binary": "int"}.get(type_, type_)


def members(struct, given=False):
    def type_of(field):
        return "string" if given and field["type"] == "uuid" else field["type"]

    return ", ".join(f"{field['name']} {sql_type(type_of(field), field['required'])}" for field in struct["fields"])


def sql_type(type_, required=False):
    match kind(type_):
        case "struct":
            return f"Tuple({members(type_)})"
        case "list":
            return f"Array({sql_type(type_['element'])})"
        case "map":
            return f"Map({sql_type(type_['key'], required=True)}, {sql_type(type_['value'])})"
    name = TYPES.get(type_, type_.capitalize())
    return name if required else f"Nullable({name})"


def term(name, transform):
    width = parameters(transform)[0] if "[" in transform else None
    return TERMS[kind(transform)].format(name=name, width=width)


def literal(type_, value):
    text = icesift_literal(type_, value).replace("\\", "\\\\")
    text = text[text.index("'") :] if "'" in text else f"'{text}'"
    return f"CAST({text} AS {sql_type(type_)})"
