"""`Table.to_duckdb` against a table of DuckDB's own with the same rows."""

import random
from datetime import date, datetime, time, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import icesift
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from icesift._duckdb import VERSION, _Dataset
from reading.builder import Table, columns, field, struct_of
from reading.builder.nested import nested_column

from .awkward import COLUMNS, FILES, combine

ONLY_1 = pytest.mark.skipif(VERSION >= (2,), reason="DuckDB 2 does not push this down")
ONLY_2 = pytest.mark.skipif(VERSION < (2,), reason="DuckDB 1.5 does not push this down")
ENDS_OF_TIME = ["'infinity'", "'-infinity'"]
# Constants of other types than the column's, or between its values.
STRANGERS = {
    "small": ["0.6", "7.0", "10000000000", "7::DOUBLE"],
    "big": ["9007199254740992::DOUBLE", "9223372036854775808"],
    "single": ["0.1", "0.1::DOUBLE", "2"],
    "ratio": ["0.1::FLOAT", "0.3", "0"],
    "price": ["1", "1.005", "1.01::DOUBLE"],
    "day": ["TIMESTAMP '1969-12-31 12:00'", "'20000-01-01'", *ENDS_OF_TIME],
    "naive": ["DATE '1970-01-01'", "TIMESTAMPTZ '1970-01-01 00:00:00+00'", *ENDS_OF_TIME],
    "zoned": ["DATE '1970-01-01'", "'1970-01-01 09:00'", *ENDS_OF_TIME],
    "zoned_ns": [*ENDS_OF_TIME],
}
# DuckDB 2 refuses a constant that its nanoseconds can't hold.
if VERSION < (2,):
    STRANGERS["zoned_ns"].append("'9999-01-01'")


def connect(table, **keywords):
    """`sifted` is the view, and `copied` is DuckDB's own table."""
    connection = table.to_duckdb("sifted", **keywords)
    connection.from_arrow(table.scan().to_arrow()).create("copied")
    connection.execute("SET TimeZone = 'Asia/Tokyo'")
    return connection


@pytest.fixture(scope="module")
def connection(awkward_table):
    return connect(awkward_table)


def check(connection, query):
    found, expected = (connection.sql(query.replace("@", name)).fetchall() for name in ("sifted", "copied"))
    assert sorted(found) == sorted(expected), query
    return found


def spell(name):
    return ".".join('"' + part.replace('"', '""') + '"' for part in name.split("."))


def constant(chance, name):
    kind, values = COLUMNS[name]
    if name in STRANGERS and chance.random() < 0.3:
        return chance.choice(STRANGERS[name])
    value = chance.choice(values)
    if kind.endswith("_ns"):
        value = pa.scalar(value, pa.timestamp("ns")).cast(pa.string()).as_py() + "+00" * (kind == "timestamptz_ns")
    elif isinstance(value, bytes):
        value = UUID(bytes=value) if kind == "uuid" else "".join(f"\\x{byte:02x}" for byte in value)
    return "'" + str(value).replace("'", "''") + "'"


def random_leaf(chance):
    name = chance.choice(list(COLUMNS))
    column, (first, second, third) = spell(name), (constant(chance, name) for _ in range(3))
    comparison = f"{column} {chance.choice(['=', '!=', '<', '<=', '>', '>='])} {first}"
    tests = [
        *[comparison] * 4,
        f"({comparison} OR {column} = {second})",
        f"{column} BETWEEN {first} AND {second}",
        f"{column} IN ({first}, {second}, {third})",
        f"{column} {chance.choice(['IN', 'NOT IN'])} ({first}, {chance.choice([second, 'NULL'])})",
        f"{column} IS {chance.choice(['NULL', 'NOT NULL', f'DISTINCT FROM {first}'])}",
    ]
    if COLUMNS[name][0] == "string":
        tests += [f"{column} LIKE {first[:-1]}%'"] * 2
    return chance.choice(tests)


@pytest.mark.parametrize("seed", range(2))
def test_random_filters_keep_duckdbs_own_rows(awkward_table, scans, seed):
    chance, connection, pruning = random.Random(seed), connect(awkward_table), 0
    for _ in range(100):
        where = combine(chance, random_leaf, "({} AND {})".format, "({} OR {})".format, "NOT ({})".format, 1)
        if VERSION < (2,) and "'nan'" in where:
            # DuckDB 1.5 drops a test for being at most NaN before it reaches a dataset, and so lets nulls through.
            where += " AND single IS NOT NULL AND ratio IS NOT NULL AND point.x IS NOT NULL"
        scans.clear()
        check(connection, f"SELECT id FROM @ WHERE {where}")
        pruning += any(len(scan.plan_files()) < FILES for scan in scans)
    assert pruning > 25


@pytest.mark.parametrize("name", COLUMNS)
def test_a_join_filters_the_other_side_and_loses_nothing(connection, name):
    key = spell(name)
    assert check(connection, f"SELECT a.id, b.id FROM @ a JOIN @ b ON a.{key} = b.{key} WHERE b.part = 2")
    check(connection, f"SELECT a.id, b.id FROM @ a JOIN copied b ON a.{key} > b.{key} WHERE b.id = 500")
    check(connection, f"SELECT a.id, b.id FROM @ a JOIN copied b ON a.{key} <= b.{key} WHERE b.id < 500")
    check(connection, f"SELECT id FROM @ ORDER BY {key} DESC NULLS FIRST, id LIMIT 40")


@pytest.mark.parametrize(
    "where",
    [
        "ratio > 0.1",
        "single = 0.1::FLOAT",
        "ratio != 0.1",
        "ratio IN (0, 2.5)",
        "small IN (-1, 7, 100)",
        "text IN ('a', 'é', 'it''s')",
        "zoned IN ('1970-01-01 00:00:00+00', '2000-01-01')",
        "day > '1970-01-01'",
        "zoned > '2000-01-01'",
        "point.label = 'a'",
        " OR ".join(f"id = {2 * id}" for id in range(300)),
        pytest.param("ratio = 'nan'", marks=ONLY_1),
        pytest.param("ratio IN (0, 'nan', 2.5)", marks=ONLY_1),
        pytest.param("zoned_ns = '1970-01-01 00:00:00+00'", marks=ONLY_1),
        pytest.param("text LIKE 'a%'", marks=ONLY_1),
        pytest.param("price = 1.01", marks=ONLY_2),
        pytest.param("small NOT IN (-1, 7, 100)", marks=ONLY_2),
        pytest.param("small = 7 OR point IS NULL", marks=ONLY_2),
    ],
    ids=lambda where: where[:40],
)
def test_the_scan_does_all_the_filtering(awkward_table, scans, where):
    found = check(connect(awkward_table), f"SELECT id FROM @ WHERE {where}")
    assert 0 < len(found) == scans[-1].count() < awkward_table.scan().count()


def test_filter_and_projection_show_in_the_counters(orders, scans):
    connection = icesift.open(orders.location()).to_duckdb("orders")
    assert connection.sql("SELECT sum(id) FROM orders WHERE day = '2024-01-03' AND id % 2 = 0").fetchall() == [(120,)]
    report = scans[-1].explain(analyze=True).to_dict()
    assert report["funnel"]["files"] == {"kept": 1, "total": 4}
    # DuckDB 1.5 also asks for the columns that only the filter needs.
    assert sorted(report["columns"]) == (["day", "id"] if VERSION < (2,) else ["id"])


@pytest.mark.parametrize("depth", [40, 150])
def test_a_filter_may_nest_deeper_than_a_scans(connection, depth):
    where = "id = 0"
    for level in range(depth):
        where = f"id = {100 + level} OR (id != {200 + level} AND ({where}))"
    assert (0,) in check(connection, f"SELECT id FROM @ WHERE {where}")


@ONLY_1
def test_a_join_prunes_files(orders, scans):
    connection = icesift.open(orders.location()).to_duckdb("orders")
    query = "SELECT count(*) FROM orders a JOIN orders b USING (day) WHERE b.id = 25"
    assert connection.sql(query).fetchall() == [(10,)]
    assert [len(scan.plan_files()) for scan in scans[-2:]] == [1, 1]


@ONLY_2
@pytest.mark.filterwarnings("ignore::icesift.TableWarning")
@pytest.mark.parametrize("total", [1, 777])
def test_duckdb_plans_with_the_number_of_rows_but_never_answers_with_it(tmp_path, total):
    built = Table(tmp_path, columns(id="long"))
    built.commit(built.data(id=[*range(30)]))
    built.metadata["snapshots"][-1]["summary"] = {"operation": "overwrite", "total-records": str(total)}
    connection = connect(built.open())
    assert f"~{total} row" in connection.sql("EXPLAIN FROM sifted").fetchall()[0][1]
    for rows in "@", "(FROM @ LIMIT 5)", "(FROM @ ORDER BY id LIMIT 5)", "(SELECT DISTINCT id FROM @)", "@ a, @ b":
        check(connection, f"SELECT count(*) FROM {rows}")


def test_a_view_serves_any_number_of_queries_on_the_callers_connection(orders):
    connection, table = duckdb.connect(), icesift.open(orders.location())
    assert table.to_duckdb('my "first"', connection, ref="first") is connection
    assert table.to_duckdb("latest", connection) is connection
    counts = connection.sql('SELECT count(*) FROM "my ""first""" UNION ALL SELECT count(*) FROM latest')
    assert sorted(counts.fetchall()) == sorted(counts.fetchall()) == [(20,), (40,)]
    assert len(connection.sql("FROM latest LIMIT 3").fetchall()) == 3


@pytest.mark.parametrize("views", [False, True])
def test_every_type_arrives(every_type, views):
    connection = connect(icesift.open(every_type), options={"string_views": views})
    assert len(check(connection, "SELECT COLUMNS(*)::VARCHAR FROM @")) == 3
    assert check(connection, "SELECT id FROM @ WHERE text > 'a' AND code < 'a'") == [(1,)]
    assert check(connection, "SELECT id FROM @ WHERE names IS NULL AND keys IS NULL AND key IS NULL") == [(3,)]


@ONLY_2
def test_string_views_do_not_stop_a_filter(every_type, scans):
    connection = connect(icesift.open(every_type), options={"string_views": True})
    assert check(connection, "SELECT id FROM @ WHERE text IN ('', 'x')") == [(2,)]
    assert scans[-1].count() == 1


def test_plain_files_have_other_types_and_names(tmp_path):
    values = {"*": pa.array([1, 2**64 - 1], pa.uint64()), "a.b": pa.array([0, 1], pa.timestamp("ms", "UTC"))}
    pq.write_table(pa.table(values | {"id": [1, 2], "clock": pa.array([1, 2], pa.time64("ns"))}), tmp_path / "a")
    connection = connect(icesift.open_files(tmp_path / "a"))
    for where in '"*" > 1', "\"a.b\" >= '1970-01-01 00:00:00.0005+00'":
        assert check(connection, f"SELECT id FROM @ WHERE {where}") == [(2,)]
    assert check(connection, "SELECT a.id FROM @ a JOIN @ b USING (clock) WHERE b.id = 2") == [(2,)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.int8(), [-128, 0, 127]),
        pytest.param(
            pa.uint64(),
            [0, 2**63, 2**64 - 1],
            marks=pytest.mark.skipif(VERSION < (2,), reason="DuckDB 1.5 fails on a list of such numbers"),
        ),
        (pa.decimal128(38, 20), [Decimal("-1e17"), Decimal("1e-20"), Decimal("1.5")]),
        (pa.date64(), [date(1969, 12, 31), date(1970, 1, 1), date(2024, 2, 29)]),
        (pa.time32("ms"), [time(), time(0, 0, 0, 1000), time(23, 59, 59)]),
        (pa.timestamp("ms"), [-1, 0, 1]),
        (pa.timestamp("ms", "Asia/Tokyo"), [-1, 0, 1]),
        (pa.timestamp("ns", "UTC"), [-1500, 1, 1500]),
        (pa.binary(2), [b"aa", b"ab", b"b "]),
        (pa.dictionary(pa.int32(), pa.string()), ["", "a", "é"]),
        (pa.list_(pa.int32()), [[], [1], [1, 2]]),
    ],
    ids=lambda value: str(value) if isinstance(value, pa.DataType) else "",
)
def test_each_test_of_a_plain_files_type(tmp_path, kind, values):
    pq.write_table(pa.table({"id": range(4), "x": pa.array([*values, None], kind)}), tmp_path / "a")
    connection = connect(icesift.open_files(tmp_path / "a"))
    low, middle, high = (f"'{text}'" for (text,) in connection.sql("SELECT x::TEXT FROM copied LIMIT 3").fetchall())
    comparisons = [f"{operator} {middle}" for operator in ("=", "!=", "<", "<=", ">", ">=")]
    for test in *comparisons, f"IN ({low}, {high})", f"NOT IN ({low}, {high})", "IS NULL", "IS NOT NULL":
        assert check(connection, f"SELECT id FROM @ WHERE x {test}")


def test_a_null_struct_may_have_required_fields(tmp_path):
    members = field(3, "size", "long", required=True), field(4, "made", "timestamptz_ns", required=True)
    built = Table(tmp_path, columns(id="long", box=struct_of(*members)), version=3)
    built.commit(built.data(id=[1, 2], box=[None, {"size": 5, "made": 1100}]))
    connection = connect(built.open())
    assert len(check(connection, "SELECT id, box::VARCHAR FROM @ WHERE box IS NULL OR box.size = 5")) == 2
    assert check(connection, "SELECT id FROM @ WHERE box.made = '1970-01-01 00:00:00.0000011+00'") == [(2,)]


def test_a_filter_that_duckdb_is_not_known_to_write_is_still_applied(orders):
    scanner = _Dataset(icesift.open(orders.location()).scan).scanner(["day"], pc.field("id") * 2 == 50)
    assert scanner.to_reader().read_all().shape == (1, 1)


def test_such_a_filter_meets_the_values_that_duckdb_sees(tmp_path):
    pq.write_table(pa.table({"at": pa.array([999, 1000, 1999, 2000], pa.timestamp("ns", "UTC"))}), tmp_path / "a")
    unusual = ~(pc.field("at") != datetime(1970, 1, 1, 0, 0, 0, 1, timezone.utc))
    assert (
        _Dataset(icesift.open_files(tmp_path / "a").scan).scanner(["at"], unusual).to_reader().read_all().num_rows == 2
    )


def test_a_duckdb_that_would_lose_rows_is_refused(awkward_table, monkeypatch):
    monkeypatch.setattr("icesift._duckdb.VERSION", (1, 5, 2))
    with pytest.raises(icesift.Error, match=r"DuckDB 1\.5\.3 or later"):
        awkward_table.to_duckdb("sifted")


def test_a_missing_file_fails_the_query(damaged):
    location, name = damaged
    with pytest.raises(duckdb.Error, match=name):
        icesift.open(location).to_duckdb("orders").sql("FROM orders").fetchall()


@pytest.mark.parametrize(("kind", "levels"), [("struct", 63), ("struct", 64), ("list", 100), ("map", 33)])
def test_a_schema_deeper_than_pyarrow_imports(tmp_path, kind, levels):
    type, values = nested_column([kind], levels)
    table = Table(tmp_path, [field(1, "c", type), field(2, "s", "string")])
    table.commit(table.data(c=values, s=["a"] * (len(values) - 1) + [None]))
    connection = table.open().to_duckdb("t")
    assert connection.sql("SELECT count(*), count(c) FROM t WHERE s = 'a'").fetchall() == [(len(values) - 1,) * 2]
    assert connection.sql("SELECT s FROM t WHERE c IS NULL").fetchall() == [(None,)]


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_strings_arrive_whether_or_not_their_file_has_a_dictionary(tmp_path, use_dictionary):
    chance = random.Random(0)
    cells = {
        "id": range(9000),
        "few": chance.choices([None, "", "a", "longer than twelve bytes"], k=9000),
        "many": [chance.choice([None, f"é{id}"]) for id in range(9000)],
        "none": pa.nulls(9000, pa.string()),
    }
    pq.write_table(pa.table(cells), tmp_path / "a", use_dictionary=use_dictionary, row_group_size=5000)
    connection = connect(icesift.open_files(tmp_path / "a"))
    for where in "true", "id IN (1, 4999, 8000)", "few = 'a'":
        assert check(connection, f"SELECT id, concat_ws('|', few, many, none) FROM @ WHERE {where}")
    assert len(check(connection, "SELECT count(*), count(many), count(none) FROM @ GROUP BY few")) == 4
