"""Seeded rows that Vortex stores in many ways, and seeded filters on them."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import vortex

FLOATS = [float("nan"), -float("nan"), 0.0, -0.0, float("inf"), -float("inf"), 1.5, -2.25]
COLORS = ["red", "green", "", "blue", "grün", "z" * 100]
PATTERNS = ["'%e%'", "'ice%1'", "'gr_n'", "'%floe%77%'"]


def write(path, table, compact=False):
    options = vortex.io.VortexWriteOptions
    (options.compact() if compact else options.default()).write(table, str(path))
    return str(path)


def mixed(seed, rows):
    """Most columns change their character twice, so that their chunks get different encodings."""
    rng, third, row = np.random.default_rng(seed), rows // 3, np.arange(rows)

    def thirds(*parts):
        return np.select([row < third, row < 2 * third], parts[:2], parts[2])

    def holes(values, type=None):
        return pa.array(values, type, mask=thirds(rng.random(rows) < 0.2, row % third < 20_000, False).astype(bool))

    def pick(values):
        return np.array(values)[rng.integers(0, len(values), rows)]

    def text(count):
        return np.char.add(pick(["ice floe ", "sift ", "é" * 40]), rng.integers(0, count, rows).astype(str))

    def struct(mask=None, **fields):
        return pa.StructArray.from_arrays([*fields.values()], [*fields], mask=mask)

    small = rng.integers(-50, 50, rows)
    inner = struct(pa.array(rng.random(rows) < 0.3), c=holes(pick(COLORS)), sorted=pa.array(row))
    columns = {
        "sorted": row * 3,
        "long": holes(thirds(rng.integers(-(2**62), 2**62, rows), row // 1000, rng.integers(0, 10**6, rows))),
        "small": holes(small, pa.int32()),
        "sparse": np.where(rng.random(rows) < 0.01, rng.integers(-(10**6), 10**6, rows), 0),
        "unsigned": rng.integers(0, 2**64, rows, dtype=np.uint64) >> (row // third * 20).astype(np.uint64),
        "double": holes(
            thirds(np.where(row % 7, rng.random(rows), pick(FLOATS)), rng.integers(0, 10**5, rows) / 100, -0.0)
        ),
        "float": holes(thirds(pick(FLOATS), np.nan, 0.0), pa.float32()),
        "decimal": holes(rng.integers(-(10**5), 10**5, rows), pa.int32()).cast(pa.decimal128(12, 2)),
        "day": holes(19_000 + row // 500, pa.int32()).cast(pa.date32()),
        "moment": holes((rng.integers(-1000, 20_000, rows) * 86_400 + small) * 10**6, pa.timestamp("us", "UTC")),
        "flag": holes(thirds(small > 0, True, False)),
        "color": holes(pick(COLORS)),
        "text": holes(thirds(text(10**9), text(10**4), "same")),
        # Its dictionary fills up, and another starts.
        "overflowing": pa.array(np.char.add("x" * 200, (row // 16).astype(str))),
        "whole": struct(c=holes(pick(COLORS)), n=pa.array(small)),
        "s": struct(pa.array(row % 50_000 < 9000), n=pa.array(small), f=holes(pick(FLOATS)), inner=inner),
        "list": pa.ListArray.from_arrays(np.arange(rows + 1) // 2, holes(small), mask=pa.array(row % 10 == 0)),
    }
    return pa.table(columns).combine_chunks()


def literal(value):
    match value:
        case str():
            return f"'{value}'"
        case datetime():
            return f"'{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}'"
        case date():
            return f"'{value}'"
        case float() if value != value or abs(value) == float("inf"):
            return "0.0"
        case float() | Decimal():
            return f"{Decimal(str(value)):f}"
    return str(value)


class Filters:
    """Literals are taken from the rows, so that filters cut through the data."""

    def __init__(self, table, seed):
        self.random = random.Random(seed)
        flat = table.flatten().flatten().drop_columns("list").append_column("_pos", pa.array(range(len(table))))
        sample = flat.take(self.random.sample(range(len(table)), 300))
        self.values = {name: sample[name].drop_null().to_pylist() for name in sample.column_names}

    def next(self, depth=2):
        choose = self.random.choice
        if depth == 0 or self.random.random() < 0.3:
            return self.leaf()
        return f"{choose(['', '', 'NOT '])}({self.next(depth - 1)} {choose(['AND', 'OR'])} {self.next(depth - 1)})"

    def leaf(self):
        choose = self.random.choice
        name = choose(list(self.values))
        column, maybe_not = ".".join(f'"{step}"' for step in name.split(".")), choose(["", "NOT "])
        a, b, c = (literal(value) for value in sorted(self.random.choices(self.values[name], k=3)))
        forms = [
            *(f"{column} {operator} {b}" for operator in ("=", "!=", "<", "<=", ">", ">=")),
            f"{column} {maybe_not}BETWEEN {a} AND {c}",
            f"({column} > {a} AND {column} < {c})",
            f"{column} {maybe_not}IN ({a}, {b}, {c})",
            f"{column} IS {maybe_not}NULL",
            f"({column} = {a} OR {column} IS NULL)",
            f"coalesce({column} > {b}, small > 0)",
            choose(
                [
                    f"{choose(['s', 's.inner', 'whole', 'list'])} IS {maybe_not}NULL",
                    f"{choose(['double', 'float', 's.f'])} IS {maybe_not}NAN",
                    f"{choose(['text', 'color', 's.inner.c'])} {maybe_not}LIKE {choose(PATTERNS)}",
                    "small < sparse",
                    "length(color) > s.n",
                    "_pos % 7 = whole.n",
                ]
            ),
        ]
        return choose(forms)
