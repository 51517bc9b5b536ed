"""DuckDB, which writes through a REST catalog. A table's variant is its format version."""

import json
from importlib.resources import files
from pathlib import Path

import duckdb
from generators import arrays
from generators.literals import icesift_literal
from generators.schemas import kind, parameters
from generators.values import UNITS_PER_DAY

from .writer import COMMON_TYPES, Writer, id_in

TYPES = {"long": "bigint", "binary": "blob"}


def connect(endpoint):
    """The extensions come from their Python packages, and none is downloaded."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    for name in ("avro", "httpfs", "iceberg"):
        folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        db.load_extension(str(folder / f"{name}.duckdb_extension"))
    db.execute("SET TimeZone = 'UTC'; SET threads = 1")
    db.execute(f"ATTACH '' AS lake (TYPE iceberg, ENDPOINT '{endpoint}', AUTHORIZATION_TYPE 'none')")
    db.execute("CREATE SCHEMA IF NOT EXISTS lake.db")
    return db


class DuckDB(Writer):
    variants = (2, 3)

    def __init__(self, place, name, version):
        self.name, self.version, self.table = name, version, f"lake.db.{name}"
        self.location, self.db = f"{place.folder}/db/{name}", connect(place.endpoint)

    def types(self):
        return [*COMMON_TYPES, "time", "timestamptz", "binary"] + ["timestamp_ns"] * (self.version >= 3)

    def can_partition(self, column, transform):
        return "." not in column.name

    def takes_default(self, parent, type_):
        return self.version >= 3

    def storable(self, type_, value, is_key):
        if type_ == "timestamp_ns":
            # It refuses the first and the last day of the type's range.
            limit = 106_751 * UNITS_PER_DAY[type_]
            return min(max(value, -limit), limit)
        if type_ in ("float", "double") and value == 0:
            # Its dictionaries take 0.0 and -0.0 for one value.
            return 0.0
        # It takes a binary partition value for text.
        return bytes(byte & 0x7F for byte in value) if type_ == "binary" and is_key else value

    def create(self, schema, spec):
        # DuckDB expects an object store, where no folder has to be made.
        Path(self.location, "data").mkdir(parents=True)
        self.db.execute(f"CREATE TABLE {self.table} ({members(schema)}) WITH ('format-version' = {self.version})")

    def snapshot_id(self):
        newest = max(Path(self.location).glob("metadata/*.metadata.json"))
        return json.loads(newest.read_text())["current-snapshot-id"]

    def append(self, schema, rows, rng):
        self.db.register("given", arrays.from_rows(rows, schema))
        self.db.execute(f"INSERT INTO {self.table} FROM given")

    def delete(self, ids):
        self.db.execute(f"DELETE FROM {self.table} WHERE {id_in(ids)}")

    def update(self, schema, name, rows):
        self.db.register("given", arrays.from_rows(rows, schema))
        self.db.execute(f"UPDATE {self.table} AS t SET {name} = given.{name} FROM given WHERE t.id = given.id")

    def partition_by(self, spec):
        self.alter(f"SET PARTITIONED BY ({', '.join(term(column.name, transform) for column, transform in spec)})")

    def add_column(self, name, type_, default):
        clause = "" if default is None else f"DEFAULT {literal(type_, default)}"
        self.alter(f"ADD COLUMN {name} {sql_type(type_)} {clause}")

    def drop_column(self, name):
        self.alter(f"DROP COLUMN {name}")

    def rename_column(self, name, new_name):
        self.alter(f"RENAME COLUMN {name} TO {new_name}")

    def can_promote(self, column):
        return "." not in column.name

    def promote(self, types):
        for name, type_ in types.items():
            self.alter(f"ALTER COLUMN {name} TYPE {sql_type(type_)}")

    def alter(self, change):
        self.db.execute(f"ALTER TABLE {self.table} {change}")


def members(struct):
    return ", ".join(f"{field['name']} {sql_type(field['type'])}" for field in struct["fields"])


def sql_type(type_):
    match kind(type_):
        case "struct":
            return f"struct({members(type_)})"
        case "list":
            return f"{sql_type(type_['element'])}[]"
        case "map":
            return f"map({sql_type(type_['key'])}, {sql_type(type_['value'])})"
    return TYPES.get(type_, type_)


def term(name, transform):
    if kind(transform) in ("bucket", "truncate"):
        return f"{kind(transform)}({parameters(transform)[0]}, {name})"
    return name if transform == "identity" else f"{transform}({name})"


def literal(type_, value):
    """A string, which DuckDB casts to the column's type."""
    if type_ == "binary":
        return "'" + "".join(f"\\x{byte:02X}" for byte in value) + "'"
    text = icesift_literal(type_, value)
    return text[text.index("'") :] if "'" in text else f"'{text}'"
