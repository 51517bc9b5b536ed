"""`Table.to_polars` against Polars on the same rows in memory."""

import operator
import pickle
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
from reading.builder import Table, columns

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
    if kind == "date" or kind.startswith("timestamp"):
        year, day = chance.choice([1969, 1970, 2024]), chance.choice(COLUMNS["day"][1])
        tests += chance.choice(COMPARISONS)(subject.dt.year(), year), chance.choice(COMPARISONS)(subject.dt.date(), day)
    alike = [other for other in COLUMNS if COLUMNS[other][0] == kind]
    tests.append(chance.choice(COMPARISONS)(subject, column(chance.choice(alike))))
    if kind == "string":
        text, words = chance.choice(values), subject.str
        tests += (
            words.starts_with(text),
            words.ends_with(text),
            words.contains(text, literal=True),
            words.contains(chance.choice(["a.", "a_c", "b", "é"])),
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
        pl.col("small") < pl.col("part"),
        pl.col("text").str.contains("bc"),
        pl.col("zoned").dt.year() == 1970,
        pl.col("naive").dt.date() < date(1970, 1, 1),
        reduce(operator.or_, [pl.col("id") == 2 * id for id in range(300)]),
    ],
    ids=lambda predicate: str(predicate)[-40:],
)
def test_the_scan_does_all_the_filtering(awkward_table, scans, predicate):
    found = awkward_table.to_polars().filter(predicate).collect()
    assert 0 < found.height == scans[-1].count() < awkward_table.scan().count()


def test_random_lookups_in_lists_and_maps_keep_polars_own_rows(tmp_path, scans):
    chance, texts, numbers = random.Random(0), ["", "a", "é"], [-1, 0, 7]

    def some(values):
        return chance.choices([None, *values], k=chance.randrange(4))

    def maps(keys, values):
        return [[(key, chance.choice([None, *values])) for key in keys if chance.random() < 0.6] for _ in range(59)]

    cells = {
        "id": range(60),
        "tags": [*(some(texts) for _ in range(59)), None],
        "sizes": pa.array([None, *(some(numbers) for _ in range(59))], pa.list_(pa.int32())),
        "labels": pa.array([None, *maps(texts, texts)], pa.map_(pa.string(), pa.string())),
        "counts": pa.array([*maps(numbers, numbers), None], pa.map_(pa.int64(), pa.int64())),
    }
    pq.write_table(pa.table(cells), tmp_path / "a", row_group_size=4)
    table = icesift.open_files(tmp_path / "a")
    rows, lazy = pl.DataFrame(table.scan()), table.to_polars()

    def leaf(chance):
        name, values = chance.choice([("tags", texts), ("sizes", numbers), ("labels", texts), ("counts", numbers)])
        if name in ("tags", "sizes"):
            return pl.col(name).list.contains(chance.choice(values), nulls_equal=chance.random() < 0.5)
        found = pl.col(name).map.get(chance.choice(values))
        return chance.choice([found.is_null(), chance.choice(COMPARISONS)(found, chance.choice(values))])

    for _ in range(60):
        predicate = combine(chance, leaf, operator.and_, operator.or_, operator.inv, 2)
        expected = rows.filter(predicate)["id"].to_list()
        assert lazy.filter(predicate).select("id").collect()["id"].to_list() == expected, predicate
        assert scans[-1].count() == len(expected), predicate


@pytest.mark.parametrize("seed", range(2))
def test_joins_under_random_filters_keep_polars_own_rows(awkward_table, seed):
    chance, rows, lazy = random.Random(seed), pl.DataFrame(awkward_table.scan()), awkward_table.to_polars()
    types = {name: rows.select(column(name)).dtypes[0] for name in COLUMNS}
    for _ in range(15):
        predicate, key = random_leaf(chance, types), chance.choice(["id", "part", "small", "big", "text"])

        def query(frame, predicate=predicate, key=key):
            pairs = frame.filter(predicate).join(frame.select(key, other="id"), on=key)
            return pairs.join(frame.select("part", third="id"), on="part").select("id", "other", "third").collect()

        assert_frame_equal(query(lazy), query(rows.lazy()), check_row_order=False)


def test_polars_plans_with_the_number_of_rows(orders):
    assert "ESTIMATED ROWS: 40" in icesift.open(orders.location()).to_polars().explain()


@pytest.mark.filterwarnings("ignore::icesift.TableWarning")
@pytest.mark.parametrize("total", [1, 10**6])
def test_a_total_that_has_drifted_changes_no_answer(tmp_path, total):
    built = Table(tmp_path, columns(id="long", key="long"))
    built.commit(built.data(id=[*range(30)], key=[id % 3 for id in range(30)]))
    totals = {"operation": "overwrite", "total-records": str(total), "total-delete-files": "0"}
    built.metadata["snapshots"][-1]["summary"] = totals
    rows, lazy = pl.DataFrame(built.open().scan()), built.open().to_polars()
    assert f"ESTIMATED ROWS: {total}" in lazy.explain()
    for query in (
        lambda frame: frame,
        lambda frame: frame.select(pl.len()),
        lambda frame: frame.select(pl.col("id").len()),
        lambda frame: frame.select(pl.len(), pl.col("id").sum()),
        lambda frame: frame.select(pl.col("id").len(), pl.col("key").count(), low=pl.col("id").min()),
        lambda frame: frame.with_columns(pl.len()),
        lambda frame: frame.count(),
        lambda frame: frame.filter(pl.lit(True)).select(pl.len()),
        lambda frame: frame.filter(pl.col("id").is_null() | pl.col("id").is_not_null()).select(pl.len()),
        lambda frame: frame.sort("id").select(pl.len()),
        lambda frame: frame.head(7).select(pl.len()),
        lambda frame: frame.head(7),
        lambda frame: frame.tail(3),
        lambda frame: frame.slice(20),
        lambda frame: frame.sort("id", descending=True).head(4),
        lambda frame: frame.unique("key", maintain_order=True),
        lambda frame: frame.join(frame, on="key").select(pl.len()),
        lambda frame: frame.join(frame, how="cross").select(pl.len()),
        lambda frame: pl.concat([frame, frame]).select(pl.len()),
        lambda frame: pl.concat([frame, frame]).slice(28, 4),
    ):
        assert_frame_equal(query(lazy).collect(), query(rows))


def test_the_length_is_a_count(orders, scans):
    assert icesift.open(orders.location()).to_polars().select(pl.len()).collect().item() == 40
    assert scans[-1].explain(analyze=True).to_dict()["analysis"]["files_opened"] == 0


def test_a_frame_pickles(orders):
    frame = icesift.open(orders.location()).to_polars().filter(pl.col("id") < 3)
    assert_frame_equal(pickle.loads(pickle.dumps(frame)).collect(), frame.collect())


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
    cells = {"*": pa.array([1, 2**64 - 1], pa.uint64()), "a.b": pa.array([0, 1], pa.timestamp("ms", "UTC"))}
    pq.write_table(
        pa.table(cells | {"^a.*$": [3, 4], "": [5, 6], "clock": pa.array([0, 1], pa.time32("ms"))}), tmp_path / "a"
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


@pytest.mark.parametrize("seed", range(2))
def test_random_sorts_keep_polars_own_first_rows(awkward_table, scans, seed):
    chance, rows, lazy = random.Random(seed), pl.DataFrame(awkward_table.scan()), awkward_table.to_polars()
    types, pushed = {name: rows.select(column(name)).dtypes[0] for name in COLUMNS}, 0
    for _ in range(60):
        predicate = combine(chance, lambda c: random_leaf(c, types), operator.and_, operator.or_, operator.inv, 1)
        keys, cut = chance.sample(rows.columns, chance.randint(1, 2)), (chance.randrange(3), chance.randint(1, 9))
        order = {name: [chance.random() < 0.5 for _ in keys] for name in ("descending", "nulls_last")}
        found, expected = (
            frame.filter(predicate).sort(keys, **order, maintain_order=True).slice(*cut).select("id").collect()
            for frame in (lazy, rows.lazy())
        )
        assert found.equals(expected), (predicate, keys, order, cut)
        pushed += bool(scans[-1].explain().to_dict()["order_by"])
    assert pushed > 20


@pytest.mark.parametrize(
    ("query", "is_pushed"),
    [
        (lambda frame: frame.sort("id", descending=True).head(3), True),
        (lambda frame: frame.select("id", "day").filter(pl.col("id") < 25).sort(pl.col("day"), "id").limit(3), True),
        (lambda frame: frame.filter(it for it in [pl.col("id") > 5]).top_k(3, by="id"), True),
        (lambda frame: frame.bottom_k(3, by=["day", "id"], reverse=[True, False]), True),
        (lambda frame: frame.filter(pl.col("id") % 7 == 3).sort("id").head(3), False),
        (lambda frame: frame.filter(pl.col("id") > pl.col("id").mean()).sort("id").head(3), False),
        (lambda frame: frame.select(id=-pl.col("id")).sort("id").head(3), False),
        (lambda frame: frame.select(day="id").sort("day", descending=True).head(3), False),
        (lambda frame: frame.sort(-pl.col("id")).head(3), False),
        (lambda frame: frame.sort("id").filter(pl.col("id") > 30).head(3), False),
        (lambda frame: frame.sort("id").sort("day", descending=True, maintain_order=True).head(3), False),
        (lambda frame: frame.sort("id").slice(-3, 2), False),
    ],
)
def test_sort_with_head_is_a_top_n_where_that_means_the_same(orders, scans, query, is_pushed):
    table = icesift.open(orders.location())
    expected = query(pl.DataFrame(table.scan()).lazy()).collect()
    assert_frame_equal(query(table.to_polars()).collect(), expected)
    assert bool(scans[-1].explain().to_dict()["order_by"]) == is_pushed


def test_a_frames_first_rows_leave_its_other_uses_whole(orders):
    table = icesift.open(orders.location())

    def query(frame):
        ordered = frame.filter(pl.col("id") > 3).sort("id")
        both = pl.concat([ordered.head(2), ordered.head(5).filter(pl.col("id") > 6), ordered, frame.head(1)])
        return pl.collect_all([both, ordered.head(4).select(pl.len()), ordered.head(4).join(ordered.head(9), on="id")])

    for found, expected in zip(query(table.to_polars()), query(pl.DataFrame(table.scan()).lazy()), strict=True):
        assert_frame_equal(found, expected, check_row_order=False)


def test_first_rows_that_outgrow_the_budget_are_left_to_polars(tmp_path):
    pq.write_table(pa.table({"id": range(300), "text": [str(id) * 5000 for id in range(300)]}), tmp_path / "a")
    frame = icesift.open_files(tmp_path / "a").to_polars(options={"memory_budget": 1 << 20})
    assert frame.sort("id", descending=True).head(200).collect()["id"].to_list() == [*range(299, 99, -1)]


@pytest.mark.parametrize("flag", ["predicate_pushdown", "projection_pushdown", "slice_pushdown", "simplify_expression"])
def test_a_top_n_is_right_whatever_the_optimizer_leaves_undone(orders, flag):
    frame = icesift.open(orders.location()).to_polars().filter(pl.col("id") > 20).filter(pl.col("id") != 22)
    for flags in pl.QueryOptFlags(**{flag: False}), pl.QueryOptFlags.none():
        assert frame.sort("id").head(3).collect(optimizations=flags)["id"].to_list() == [21, 23, 24]


def test_a_sort_keeps_the_arguments_that_it_was_given(orders):
    descending = [False]
    ordered = icesift.open(orders.location()).to_polars().sort(["id"], descending=descending)
    descending[0] = True
    assert ordered.head(2).collect()["id"].to_list() == [0, 1]
