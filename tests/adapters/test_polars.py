"""`Table.to_polars` against Polars on the same rows in memory."""

import operator
import random
from datetime import date, datetime, timezone
from decimal import Decimal
from functools import reduce

import icesift
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from .awkward import COLUMNS, FILES, combine

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
# Constants of other types than the column's, or between its values.
STRANGERS = {
    "small": [0.6, 7.0, 2**40, Decimal("7.5"), pl.lit(7, pl.Int64), pl.lit(7, pl.UInt8)],
    "big": [float(2**53), 2**63, pl.lit(2**53, pl.Float32), pl.lit(2**63, pl.UInt64)],
    "single": [2, pl.lit(0.1, pl.Float64), 1e300, 1e-300],
    "ratio": [0, pl.lit(0.1, pl.Float32), Decimal("0.1"), 0.3],
    "price": [1, 1.01, Decimal("1.005"), Decimal("1e20")],
    "day": [datetime(1970, 1, 1), datetime(1969, 12, 31, 12), pl.lit("1970-01-01").str.to_date()],
    "naive": [date(1970, 1, 1), pl.lit(0, pl.Datetime("ms")), pl.lit(-1, pl.Datetime("ns"))],
    "naive_ns": [datetime(1970, 1, 1), date(1970, 1, 1), datetime(9999, 1, 1), pl.lit(1, pl.Datetime("us"))],
    "zoned_ns": [datetime(1970, 1, 1, 0, 0, 0, 1, timezone.utc)],
}


def column(name):
    return reduce(lambda parent, child: parent.struct.field(child), name.split(".")[1:], pl.col(name.split(".")[0]))


def random_leaf(chance, types):
    name = chance.choice(list(COLUMNS))
    (kind, values), subject = COLUMNS[name], column(name)

    def constant():
        if name in STRANGERS and chance.random() < 0.3:
            return chance.choice(STRANGERS[name])
        return pl.lit(chance.choice(values), types[name]) if name.endswith("_ns") else pl.lit(chance.choice(values))

    listed = pl.Series(chance.choices([None, *values], k=chance.randrange(4)), dtype=types[name]).implode()
    tests = [
        *[chance.choice(COMPARISONS)(subject, constant()) for _ in range(3)],
        chance.choice(COMPARISONS)(pl.lit(chance.choice(values), types[name]), subject),
        subject.is_between(constant(), constant(), chance.choice(["both", "left", "right", "none"])),
        subject.is_in(listed, nulls_equal=chance.random() < 0.5),
        chance.choice([subject.is_null(), subject.is_not_null(), subject.ne_missing(constant())]),
    ]
    if kind in ("float", "double"):
        tests += subject.is_nan(), subject.is_not_nan(), subject.cast(pl.Int8, strict=False) > 0, subject * 2 > 1
    if kind in ("int", "long"):
        tests += subject + 1 > 1, subject.cast(pl.Int8, strict=False).is_null(), subject < pl.col("id")
    if kind == "string":
        text, words = chance.choice(values), subject.str
        tests += (
            words.starts_with(text),
            words.ends_with(text),
            words.contains(text, literal=True),
            words.contains("a."),
        )
    return subject if kind == "boolean" and chance.random() < 0.5 else chance.choice(tests)


@pytest.mark.parametrize("seed", range(2))
def test_random_filters_keep_polars_own_rows(awkward_table, scans, seed):
    chance, rows, lazy = random.Random(seed), pl.DataFrame(awkward_table.scan()), awkward_table.to_polars()
    types = {name: rows.select(column(name)).dtypes[0] for name in COLUMNS}
    pruning = 0
    for _ in range(80):
        predicate = combine(chance, lambda c: random_leaf(c, types), operator.and_, operator.or_, operator.inv, 2)
        found = lazy.filter(predicate).select("id").collect()
        assert found["id"].to_list() == rows.filter(predicate)["id"].to_list(), predicate
        pruning += len(scans[-1].plan_files()) < FILES
    assert pruning > 30


@pytest.mark.parametrize(
    "predicate",
    [
        pl.col("part") == 2,
        pl.col("flag"),
        pl.col("small") < pl.lit(7, pl.Int64),
        pl.col("single") == 0.1,
        pl.col("ratio") > 0.1,
        ~(pl.col("ratio") > 0.1),
        pl.col("ratio").is_in([0.0, float("nan")]),
        pl.col("price") >= Decimal("1.005"),
        pl.col("day").is_between(date(1970, 1, 1), date(2025, 1, 1)),
        pl.col("day") > datetime(1969, 12, 31, 12),
        pl.sql_expr("day > DATE '1970-01-01'"),
        pl.col("zoned") > datetime(2000, 1, 1, tzinfo=timezone.utc),
        pl.col("naive_ns") > datetime(1970, 1, 1),
        pl.col("text").str.starts_with("a_"),
        ~pl.col("text").is_in(["a", None], nulls_equal=True),
        pl.col("key") == COLUMNS["key"][1][0],
        pl.col("point").struct.field("label") == "a",
        reduce(operator.or_, [pl.col("id") == 2 * id for id in range(300)]),
    ],
    ids=lambda predicate: str(predicate)[-40:],
)
def test_the_scan_does_all_the_filtering(awkward_table, scans, predicate):
    found = awkward_table.to_polars().filter(predicate).collect()
    assert 0 < found.height == scans[-1].count() < awkward_table.scan().count()


def test_a_predicate_nested_past_a_filters_limit_is_still_applied(orders):
    predicate = reduce(
        lambda inner, id: (inner | (pl.col("id") == id)) & (pl.col("id") != id + 1),
        range(150, 20, -1),
        pl.col("id") < 3,
    )
    table = icesift.open(orders.location())
    assert_frame_equal(table.to_polars().filter(predicate).collect(), pl.DataFrame(table.scan()).filter(predicate))


def test_a_python_function_in_a_filter_is_left_to_polars(orders):
    is_even = pl.col("id").map_elements(lambda id: divmod(id, 2)[1] == 0, pl.Boolean)
    found = icesift.open(orders.location()).to_polars().filter(is_even & (pl.col("id") < 5)).collect()
    assert sorted(found["id"]) == [0, 2, 4]


def test_filter_and_projection_show_in_the_counters(orders, scans):
    frame = icesift.open(orders.location()).to_polars()
    wanted = (pl.col("day") == date(2024, 1, 3)) & (pl.col("id") % 2 == 0)
    assert frame.filter(wanted).select("id").collect()["id"].to_list() == [20, 22, 24, 26, 28]
    report = scans[-1].explain(analyze=True).to_dict()
    assert (report["columns"], report["funnel"]["files"]) == (["id", "day"], {"kept": 1, "total": 4})


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_limit_counts_where_it_is_written(awkward_table, scans, engine):
    rows, lazy, wanted = pl.DataFrame(awkward_table.scan()), awkward_table.to_polars(), pl.col("id") % 100 > 0
    assert_frame_equal(lazy.head(7).collect(engine=engine), rows.head(7))
    assert scans[-1].count() == 7
    for query in (
        lambda frame: frame.head(20).filter(pl.col("part") == 2),
        lambda frame: frame.filter(wanted & (pl.col("part") == 2)).head(5),
        lambda frame: frame.slice(3, 4),
        lambda frame: frame.with_row_index().filter(pl.col("part") == 2),
        lambda frame: frame.filter(pl.col("id") > pl.col("id").mean()),
        lambda frame: frame.filter(pl.col("part") == 2).sort("id", descending=True).head(3),
        lambda frame: frame.filter(pl.col("id") < 0).select("text", "id"),
        lambda frame: frame.select(pl.len()),
        lambda frame: frame.filter(wanted).join(frame.filter(pl.col("part") == 2), on="id").sort("id"),
    ):
        assert_frame_equal(query(lazy).collect(engine=engine), query(rows))


@pytest.mark.parametrize("views", [False, True])
def test_every_type_arrives(every_type, views):
    table = icesift.open(every_type)
    assert_frame_equal(table.to_polars(options={"string_views": views}).collect(), pl.DataFrame(table.scan()))


def test_a_version_is_chosen(orders):
    assert icesift.open(orders.location()).to_polars(ref="first").select(pl.len()).collect().item() == 20


def test_plain_files_have_other_types_and_names(tmp_path):
    columns = {"*": pa.array([1, 2**64 - 1], pa.uint64()), "a.b": pa.array([0, 1], pa.timestamp("ms", "UTC"))}
    pq.write_table(
        pa.table(columns | {"^a.*$": [3, 4], "": [5, 6], "clock": pa.array([0, 1], pa.time32("ms"))}), tmp_path / "a"
    )
    table = icesift.open_files(tmp_path / "a")
    rows = pl.DataFrame(table.scan())
    for predicate in (
        pl.nth(0) > 1,
        pl.col("a.b") > datetime(1970, 1, 1, 0, 0, 0, 500, timezone.utc),
        pl.col("clock").is_null(),
    ):
        assert table.to_polars().filter(predicate).collect().equals(rows.filter(predicate))


def test_a_missing_file_fails_the_query(damaged):
    location, name = damaged
    with pytest.raises((icesift.Error, pl.exceptions.ComputeError), match=name):
        icesift.open(location).to_polars().collect()
