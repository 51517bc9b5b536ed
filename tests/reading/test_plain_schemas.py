"""The columns of a folder of plain files."""

import json
import pickle
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from itertools import permutations

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .checks import fails, rows

pytestmark = pytest.mark.filterwarnings("error::icesift.TableWarning")

NOON = datetime(2024, 1, 1, 12)


def one(value, data_type=None):
    return pa.array([value], data_type)


def test_columns_are_matched_by_name_and_come_in_the_order_first_seen(write, tmp_path):
    write("1.parquet", a=[1], s=[{"u": 1, "v": 2}])
    write("2.parquet", s=[{"w": "x", "v": 3}], extra=["x"], a=[2])
    write("3.parquet", A=[3])
    table = icesift.open_files(tmp_path)
    assert table.schema.names == ["a", "s", "extra", "A"]
    assert rows(table) == [
        (1, {"u": 1, "v": 2, "w": None}, None, None),
        (2, {"u": None, "v": 3, "w": "x"}, "x", None),
        (None, None, None, 3),
    ]
    assert rows(table, "extra IS NULL AND s.w IS NULL", "a") == [1, None]
    assert rows(table, "s.w = 'x'", "a") == [2]


@pytest.mark.parametrize(
    ("columns", "common"),
    [
        ([one(None), one("a")], pa.string()),
        ([one(-5, pa.int32()), one(2**40)], pa.int64()),
        ([one(-1, pa.int8()), one(255, pa.uint8())], pa.int16()),
        ([one(255, pa.uint8()), one(2**32 - 1, pa.uint32())], pa.uint32()),
        ([one(-1, pa.int16()), one(2**32 - 1, pa.uint32())], pa.int64()),
        ([one(-1), one(2**64 - 1, pa.uint64())], pa.decimal128(20, 0)),
        ([one(-3, pa.int16()), one(0.5, pa.float32())], pa.float32()),
        ([one(2**24 + 1, pa.int32()), one(0.5, pa.float32())], pa.float64()),
        ([one(1), one(1.5), one(2**60)], pa.float64()),
        ([one(-1), one(2**63, pa.uint64()), one(0.5)], pa.float64()),
        ([one(Decimal("0.25"), pa.decimal128(9, 2)), one(1), one(1.5)], pa.float64()),
        ([one(Decimal("123.4")), one(Decimal("0.005"))], pa.decimal128(6, 3)),
        ([one(2**31 - 1, pa.int32()), one(Decimal("0.25"))], pa.decimal128(12, 2)),
        ([one(Decimal(10**37)), one(Decimal("-0.25")), one(7)], pa.decimal256(40, 2)),
        ([one(Decimal(10**50)), one(Decimal("0.5"), pa.decimal256(40, 1))], pa.decimal256(52, 1)),
        ([one(Decimal(10**50)), one(Decimal(-4), pa.decimal256(40, 0)), one(Decimal(3))], pa.decimal256(51, 0)),
        ([one(NOON, pa.timestamp("ms")), one(NOON + timedelta(microseconds=1))], pa.timestamp("us")),
        ([one(time(1), pa.time32("ms")), one(time(1, 0, 0, 1))], pa.time64("us")),
        ([one(timedelta(seconds=2), pa.duration("s")), one(timedelta(microseconds=1))], pa.duration("us")),
        ([one(b"ab", pa.binary(2)), one(b"abc", pa.binary(3))], pa.binary()),
    ],
    ids=lambda value: "+".join(str(column.type) for column in value) if isinstance(value, list) else "",
)
def test_types_widen_in_any_order_and_filters_find_each_value(write, columns, common):
    files = [(write(f"{number}.parquet", x=column), column[0].as_py()) for number, column in enumerate(columns)]
    for order in permutations(files):
        paths, values = zip(*order, strict=True)
        table = icesift.open_files(paths)
        assert table.schema.types == [common]
        assert rows(table) == [*values]
        for value in filter(lambda value: not isinstance(value, timedelta | None), values):
            assert rows(table, "x = :x", params={"x": value if isinstance(value, bytes) else str(value)}) == [value]
        assert pickle.loads(pickle.dumps(table.scan())).to_arrow() == table.scan().to_arrow()


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        (one("é"), one(b"\xff"), ["é".encode(), b"\xff"]),
        (one(date(2024, 1, 1)), one(NOON), [datetime(2024, 1, 1), NOON]),
        (one(NOON.replace(tzinfo=timezone.utc)), one(NOON), [NOON.replace(tzinfo=timezone.utc)] * 2),
        (one(Decimal("0.10")), one(0.1), [0.1, 0.1]),
    ],
)
def test_some_values_take_another_form(write, first, later, expected):
    assert rows(icesift.open_files([write("a.parquet", x=first), write("b.parquet", x=later)])) == expected


def test_int96_widens_like_any_timestamp(write, tmp_path):
    pq.write_table(pa.table({"at": [NOON]}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    write("b.parquet", at=one(1, pa.timestamp("ns")))
    found = icesift.open_files(tmp_path).scan().to_arrow()["at"]
    assert found.combine_chunks() == pa.concat_arrays([one(NOON, pa.timestamp("ns")), one(1, pa.timestamp("ns"))])


def map_of(value, key_type=pa.int64()):  # noqa: B008
    return one([(1, value)], pa.map_(key_type, pa.scalar(value).type))


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        (one(None), one([1]), [None, [1]]),
        (one(None), map_of("a"), [None, [(1, "a")]]),
        (one([]), one([[1.5]]), [[], [[1.5]]]),
        (one([None]), one([{"a": 1}]), [[None], [{"a": 1}]]),
        (one({"a": None}), one({"a": {"b": [1]}}), [{"a": None}, {"a": {"b": [1]}}]),
        (one([{"a": 1, "b": 2}]), one([{"b": 2.5, "a": 3}]), [[{"a": 1, "b": 2}], [{"a": 3, "b": 2.5}]]),
        (one([[{"a": 1}]]), one([[{"b": 2}]]), [[[{"a": 1, "b": None}]], [[{"a": None, "b": 2}]]]),
        (map_of(None, pa.int8()), map_of([2]), [[(1, None)], [(1, [2])]]),
        (map_of({"a": 1}), map_of({"b": [2]}), [[(1, {"a": 1, "b": None})], [(1, {"a": None, "b": [2]})]]),
    ],
)
def test_nested_columns_widen_at_any_depth(write, first, later, expected):
    paths = [write("a.parquet", x=first), write("b.parquet", x=later)]
    assert rows(icesift.open_files(paths)) == rows(icesift.open_files(paths[::-1]))[::-1] == expected
    assert rows(icesift.open_files(paths), "x IS NOT NULL") == [value for value in expected if value is not None]


@pytest.mark.parametrize("seed", range(5))
def test_filters_on_widened_numbers_agree_with_the_rows_written(tmp_path, seed):
    generator = random.Random(seed)
    types = [pa.int8(), pa.uint16(), pa.int32(), pa.uint64(), pa.decimal128(9, 2), pa.float32(), pa.float64()]
    written = []
    for number, data_type in enumerate(generator.sample(types, 3)):
        values = [*sorted(generator.choices(range(100), k=30)), None]
        data = pa.table({"x": pa.array(values, data_type)})
        layout = {"use_dictionary": generator.random() < 0.5, "write_page_index": True, "max_rows_per_page": 4}
        pq.write_table(data, tmp_path / f"{number}.parquet", 12, bloom_filter_options={"x": {"ndv": 30}}, **layout)
        written += values
    table = icesift.open_files(tmp_path)
    for pivot in generator.sample(range(100), 10):
        assert rows(table, f"x = {pivot}") == [x for x in written if x == pivot]
        assert rows(table, f"x > {pivot}.5 OR x IS NULL") == [x for x in written if x is None or x > pivot]


@pytest.mark.parametrize(
    ("first", "later", "column"),
    [
        (one(1), one("a"), "x"),
        (one("a"), one(1.5), "x"),
        (one(True), one(1), "x"),
        (one(1), one(NOON), "x"),
        (one(time(1)), one(NOON), "x"),
        (one(Decimal(10**20)), one(1.5), "x"),
        (one(Decimal(10**75)), one(Decimal("0.5")), "x"),
        (one([1]), one({"element": 1}), "x"),
        (one([{"a": 1}]), one([{"a": "a"}]), "x.element.a"),
    ],
)
def test_a_file_that_does_not_fit_fails_the_scans_that_reach_its_folder(write, tmp_path, first, later, column):
    write("p=1/a.parquet", id=[1], x=first)
    write("p=2/b.parquet", id=[2], x=later, extra=[5])
    table = icesift.open_files(tmp_path)
    assert rows(table, "p = 1", "id extra") == [(1, None)]
    for scan in table.scan("p = 2"), table.scan(limit=1), pickle.loads(pickle.dumps(table.scan(limit=1))):
        with fails("unsupported", "p=1/a.parquet", "p=2/b.parquet", f"column {column} "):
            scan.to_arrow()


@pytest.mark.parametrize("schema", ["union", "first", pa.schema({"x": pa.int64()})])
def test_only_its_folder_rules_out_a_file_that_does_not_fit(write, tmp_path, schema):
    """No long equals 1.5, which says nothing of a file that holds no longs."""
    write("p=1/a.parquet", x=[1])
    write("p=2/b.parquet", x=["1.5"])
    table = icesift.open_files(tmp_path, schema=schema)
    for where in "x = 1.5", "p = 1 OR x = 1.5", "NOT (p = 2 AND x != 1.5)", "x = 1.5 AND p + 1 = 3":
        with fails("unsupported", "b.parquet"):
            rows(table, where)
    for where in "p = 1 AND x = 1.5", "NOT (p = 2 OR x != 1.5)", "false":
        assert rows(table, where) == []


@pytest.mark.parametrize(
    ("first", "later", "kind"),
    [(one(2**53 + 1), one(0.5), "unsupported"), (one(datetime(9999, 1, 1)), one(1, pa.timestamp("ns")), "corrupt")],
)
def test_a_value_that_the_wider_type_lacks_is_an_error(write, first, later, kind):
    table = icesift.open_files([write("a.parquet", x=first), write("b.parquet", x=later)])
    with fails(kind, "a.parquet", "b.parquet", "column x"):
        rows(table)


@pytest.mark.parametrize("schema", ["union", "first"])
def test_a_file_that_stores_its_key_and_does_not_fit_is_ruled_out_by_its_statistics(write, tmp_path, schema):
    write("day=1/p=1/a.parquet", day=[1], x=[1])
    write("day=2/p=1/b.parquet", day=[2], x=["1.5"])
    table = icesift.open_files(tmp_path, schema=schema)
    for where in "day = 1", "day < 2 AND x > 0", "day = 1 OR p = 2":
        assert rows(table, where) == [(1, 1, 1)]
    assert rows(table, "day = 1 AND x = 1.5") == []
    for where in "day = 2", "day = 1 OR x = 1.5", "day = 2 AND x = 1.5", "day = 1 OR p = 1":
        with fails("unsupported", "a.parquet", "b.parquet"):
            rows(table, where)


@pytest.mark.parametrize(("day", "where"), [([2, 1], "day = 1"), (["1.5"], "day = 1.5")])
def test_a_folder_does_not_speak_for_the_key_that_a_file_stores(write, tmp_path, day, where):
    write("day=1/a.parquet", day=[1], x=[1])
    write("day=2/b.parquet", day=day, x=["a"] * len(day))
    with fails("unsupported", "b.parquet"):
        rows(icesift.open_files(tmp_path), where)


def test_a_file_that_is_rewritten_after_opening_is_checked_again(write, tmp_path):
    write("p=1/a.parquet", x=[1])
    write("p=2/b.parquet", x=[2])
    table = icesift.open_files(tmp_path)
    write("p=2/b.parquet", x=[1.5])
    for where in "x = 1.5", "p = 1 OR x = 1.5":
        with fails("unsupported", "b.parquet"):
            rows(table, where)
    assert rows(table, "p = 1 AND x = 1.5") == []


def test_two_columns_of_one_name_are_refused_if_the_table_has_that_column(write, tmp_path):
    write("a.parquet", x=[1])
    pq.write_table(pa.table([[2], [3], [4]], names=["y", "x", "y"]), tmp_path / "b.parquet")
    with fails("unsupported", "b.parquet", "two columns named y"):
        rows(icesift.open_files(tmp_path), limit=1)
    assert rows(icesift.open_files(tmp_path, schema="first")) == [1, 3]
    assert rows(icesift.open_files(tmp_path / "b.parquet", schema=pa.schema({"x": pa.int64()}))) == [3]


def test_a_files_own_schema_may_count_in_seconds(write):
    columns = {"at": one(NOON, pa.timestamp("s", "Asia/Tokyo")), "clocks": one([time(1)], pa.list_(pa.time32("s")))}
    columns["wait"] = one(1, pa.duration("s"))
    path = write("a.parquet", **columns)
    given = icesift.open_files(path, schema=pa.table(columns).schema)
    assert given.scan().to_arrow() == icesift.open_files(path).scan().to_arrow()


def test_a_given_schema_needs_only_one_readable_file(write, tmp_path):
    write("p=1/a.parquet", x=[1]).write_bytes(b"")
    (tmp_path / "README").write_text("These files are exports.")
    schema = pa.schema({"x": pa.int64()})
    with fails("corrupt", "README"):
        icesift.open_files(tmp_path, schema=schema)
    write("p=2/b.parquet", x=[2])
    table = icesift.open_files(tmp_path, schema=schema)
    assert rows(table, "p = 2") == [(2, 2)]
    with fails("corrupt", "a.parquet"):
        rows(table, "p = 1")


def test_the_first_files_schema_reads_no_other_footer(write, tmp_path):
    write("p=1/a.parquet", x=[2**40])
    write("p=2/b.parquet", x=one(2, pa.int32()), extra=[1])
    write("p=3/c.parquet", x=[3]).write_bytes(b"")
    write("p=4/d.parquet", x=[4.5])
    table = icesift.open_files(tmp_path, schema="first")
    assert rows(table, "p < 3") == rows(table.refresh(), "p < 3") == [(2**40, 1), (2, 2)]
    with fails("unsupported", "a.parquet", "d.parquet"):
        rows(table, "p = 4")


def test_a_given_schema_picks_columns_and_types(write, tmp_path):
    write("code=007/day=1/a.parquet", x=one(1, pa.int32()), s=["a"], unwanted=[0], tags=[["t"]])
    given = {
        "code": pa.string(),
        "s": pa.dictionary(pa.int8(), pa.large_string()),
        "x": pa.float64(),
        "tags": pa.large_list(pa.string_view()),
        "new": pa.map_(pa.string(), pa.timestamp("us", "Asia/Tokyo")),
    }
    table = icesift.open_files(tmp_path, schema=pa.schema(given))
    assert table.schema.types[:3] == [pa.string(), pa.string(), pa.float64()]
    assert rows(table, "code = '007'") == [("007", "a", 1.0, ["t"], None, 1)]
    assert pickle.loads(pickle.dumps(table)).refresh().schema == table.schema
    assert icesift.open_files(tmp_path, schema=table.schema).schema == table.schema


@pytest.mark.parametrize(
    ("schema", "kind", "words"),
    [
        ("all", "invalid_argument", "schema must be"),
        ({"x": pa.int64()}, "invalid_argument", "schema must be"),
        (pa.schema([("x", pa.int64())] * 2), "unsupported", "two columns named x"),
        (pa.schema({"p": pa.date32()}), "unsupported", "p=1"),
        (pa.schema({"x": pa.int32()}), "unsupported", "the schema that was given"),
    ],
)
def test_a_wrong_schema_is_named(write, schema, kind, words):
    with fails(kind, words):
        rows(icesift.open_files(write("p=1/a.parquet", x=[1]), schema=schema))


def test_a_pickle_carries_the_schema_and_reads_no_footer(write, tmp_path):
    deep = 1
    for _ in range(50):
        deep = {'a "b".c': deep}
    first = write("p=1/a.parquet", x=one(1, pa.int32()), deep=[deep])
    write("p=2/b.parquet", x=[2**40], y=["y"])
    scan = icesift.open_files(tmp_path).scan("p = 2")
    packed = pickle.dumps(scan)
    first.unlink()
    assert pickle.loads(packed).to_arrow() == scan.to_arrow()


def pickled_by_version_0_1(folder):
    paths = [[str(path), None] for path in sorted(folder.rglob("*.parquet"))]
    reach = {"directory": "/", "relocations": [], "storage_options": {}, "allows_local_files": False}
    issued = {"properties": {}, "grants": [], "is_from_server": False}
    recipe = {"name": {"Files": [str(folder)]}, "reach": reach | {"metadata_cache_size": None}, "issued": issued}
    packed = json.dumps({"Files": {"recipe": recipe, "paths": paths}}).encode() + b"\n"
    return icesift.Table(icesift._native.Table(packed))


@pytest.mark.parametrize(
    ("files", "where", "expected"),
    [
        ({"k=02/a": {}, "k=1/a": {}, "k=2/a": {}}, "k = 2", [(0, 2), (2, 2)]),
        ({"k=1/a": {}, "z": {"k": [5]}}, "true", [(0, 1), (1, None)]),
        ({"k=1/a": {"k": [1]}, "k=many/a": {}}, "true", [(0, 1), (1, None)]),
    ],
)
def test_a_table_pickled_by_version_0_1_keeps_its_rules_for_folders(write, tmp_path, files, where, expected):
    for number, (name, columns) in enumerate(files.items()):
        write(f"{name}.parquet", x=[number], **columns)
    table = pickled_by_version_0_1(tmp_path)
    assert rows(table, where) == rows(pickle.loads(pickle.dumps(table)), where) == expected


def test_a_table_pickled_by_version_0_1_keeps_its_columns_until_it_is_refreshed(write, tmp_path):
    write("a.parquet", x=[1])
    write("b.parquet", x=[2], y=[3])
    table = pickled_by_version_0_1(tmp_path)
    assert rows(table) == [1, 2]
    assert rows(table.refresh()) == [(1, None), (2, 3)]


def test_the_command_takes_a_schema(write, tmp_path, command):
    write("a.parquet", x=[1])
    later = write("b.parquet", y=[2])
    for flags, header in [([], "x,y"), (["--schema", "first"], "x"), (["--schema", later], "y")]:
        assert command("scan", tmp_path, "--format", "csv", *flags).splitlines()[0] == header
