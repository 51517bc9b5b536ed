"""PyIceberg's tables and expressions in icesift, and icesift's plans in PyIceberg."""

import pickle
import random
from datetime import date
from decimal import Decimal
from functools import reduce
from math import inf

import icesift
import pyarrow as pa
import pytest
import tables
from icesift.pyiceberg import accelerate, plan_files
from icesift.pyiceberg._parser import parse
from pyiceberg import expressions as ice
from pyiceberg.expressions import parser
from pyiceberg.expressions.visitors import bind
from pyiceberg.io.pyarrow import PyArrowFileIO, expression_to_pyarrow
from pyiceberg.table import DataScan, FileScanTask
from pyiceberg.transforms import BucketTransform, HourTransform, IdentityTransform, TruncateTransform
from pyiceberg.types import DoubleType
from reading.builder import Table, columns, field

from . import awkward
from .awkward import COLUMNS, combine, for_pyiceberg

# PyIceberg has no filters on nanoseconds, and Arrow none on UUIDs.
NAMES = [name for name in COLUMNS if not name.endswith("_ns") and name != "key"]
COMPARISONS = [ice.EqualTo, ice.NotEqualTo, ice.LessThan, ice.LessThanOrEqual, ice.GreaterThan, ice.GreaterThanOrEqual]
# PyIceberg rounds these, or takes them to match every row.
STRANGERS = {
    "small": [Decimal("0.6"), Decimal("7.5"), 2**40],
    "single": [inf, 2],
    "ratio": [-inf],
    "price": [1],
    "day": [0],
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return for_pyiceberg(awkward.write(tmp_path_factory.mktemp("awkward"), NAMES))


@pytest.fixture(scope="module")
def rows(table):
    return table.scan(selected_fields=("*",)).to_arrow().combine_chunks()


def random_filter(chance, strangers):
    def leaf(chance):
        name = chance.choice([*NAMES, "part", "ratio", "text"])
        kind, values = (
            COLUMNS[name][0],
            [value for value in COLUMNS[name][1] if str(value) not in ("nan", "inf", "-inf")],
        )
        tests = [
            *[chance.choice(COMPARISONS)(name, chance.choice(values + strangers.get(name, []))) for _ in range(3)],
            chance.choice([ice.IsNull, ice.NotNull])(name),
        ]
        # Arrow tells the zeros in a list apart, and icesift does not.
        listable = [value for value in values if strangers or value != 0 or kind not in ("float", "double")]
        tests += [test(name, chance.choices(listable, k=chance.randrange(1, 4))) for test in (ice.In, ice.NotIn)]
        if kind in ("float", "double"):
            tests += ice.IsNaN(name), ice.NotNaN(name)
        if kind == "string":
            tests += ice.StartsWith(name, chance.choice(values)), ice.NotStartsWith(name, chance.choice(values))
        return chance.choice(tests)

    return combine(chance, leaf, ice.And, ice.Or, ice.Not)


def matching(table, rows, expression):
    """The ids for which PyIceberg's reader finds the expression true."""
    test = expression_to_pyarrow(bind(table.schema(), expression, True), table.schema())
    return rows.filter(test)["id"].to_pylist()


def ids(scan):
    return scan.to_arrow()["id"].to_pylist()


def outline(file):
    partition = [repr(file.partition[place]) for place in range(len(file.partition))]
    return (
        file.content,
        file.file_path,
        file.file_format,
        file.spec_id,
        partition,
        file.record_count,
        file.file_size_in_bytes,
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_keep_the_rows_that_pyiceberg_would(table, rows, seed):
    chance, ours = random.Random(seed), icesift.open(table)
    for _ in range(100):
        expression = random_filter(chance, {})
        assert ids(ours.scan(expression, ["id"])) == matching(table, rows, expression), expression


@pytest.mark.parametrize("seed", range(2))
def test_random_plans_keep_every_match_and_their_residuals_pick_it(table, rows, seed):
    chance, pruned, settled, shortened = random.Random(seed), 0, 0, 0
    numbers = {task.file.file_path: number for number, task in enumerate(table.scan().plan_files())}
    for _ in range(100):
        expression = random_filter(chance, STRANGERS)
        tasks = plan_files(table.scan(expression))
        distinct = {id(task.residual): task.residual for task in tasks}
        picked = {key: matching(table, rows, residual) for key, residual in distinct.items()}
        found = [i for task in tasks for i in picked[id(task.residual)] if i // 100 == numbers[task.file.file_path]]
        assert found == matching(table, rows, expression), expression
        pruned += len(tasks) < len(numbers)
        settled += ice.AlwaysTrue() in distinct.values()
        shortened += any(residual not in (ice.AlwaysTrue(), expression) for residual in distinct.values())
    assert min(pruned, settled, shortened) > 40


def test_pyiceberg_reads_and_counts_the_planned_rows(table, scans, caplog):
    caplog.set_level("INFO", "icesift.pyiceberg")
    chance = random.Random(7)
    for _ in range(10):
        expression = ice.And(ice.EqualTo("part", 2), random_filter(chance, STRANGERS))
        scan = table.scan(expression, ("id",))
        expected = ids(scan)
        with accelerate():
            assert ids(scan) == scan.to_arrow_batch_reader().read_all()["id"].to_pylist() == expected, expression
            assert scan.count() == len(expected)
    assert (len(scans), caplog.text) == (30, "")


def test_a_residual_is_what_the_file_leaves_open(orders):
    tasks = plan_files(orders.scan("DAY = '2024-01-02' OR (day = '2024-01-03' AND id > 24)", case_sensitive=False))
    assert all(type(task) is FileScanTask for task in tasks)
    residuals = {task.file.partition[0] - 19722: task.residual for task in pickle.loads(pickle.dumps(tasks))}
    assert residuals == {2: ice.AlwaysTrue(), 3: ice.GreaterThan("id", 24)}


def test_files_are_described_as_pyiceberg_describes_them(tmp_path):
    rows = tables.EVERY_TYPE.drop_columns(["keys", "price", "local", "zoned"])
    rows = rows.append_column("price", pa.array([Decimal("-1.50"), Decimal(0), None], pa.decimal128(9, 2)))
    rows = rows.append_column("local", pa.array([tables.MOMENT] * 3))
    table = tables.write(tmp_path, rows)
    transforms = {"id": BucketTransform(4), "text": TruncateTransform(3), "local": HourTransform()}
    plain = ("flag", "big", "single", "day", "clock", "code", "blob", "price")
    with table.update_spec() as spec:
        for name, transform in (transforms | dict.fromkeys(plain, IdentityTransform())).items():
            spec.add_field(name, transform)
    table.append(rows)
    ours, stock = ([outline(task.file) for task in plan(table.scan())] for plan in (plan_files, DataScan.plan_files))
    assert ours == stock
    assert len(ours) == 4


@pytest.mark.parametrize("row_filter", ["x != 1", "NOT x < 2", "x NOT IN (1, 2)", "x = 2", "y != 1", "z = 5", "z != 5"])
def test_columns_that_a_file_lacks_are_tested_as_pyiceberg_tests_them(tmp_path, row_filter):
    built = Table(tmp_path, columns(id="long", x="int"), "identity(x)", version=3)
    built.commit(built.data(None, id=[1]), built.data(1, id=[2]), built.data(2, id=[3]))
    built.evolve([*built.fields, field(3, "y", "int"), field(4, "z", "int", default=5)])
    built.commit(built.data(None, id=[4], x=[None], y=[None], z=[None]), built.data(2, id=[5], x=[2], y=[2], z=[2]))
    scan = for_pyiceberg(built).scan(row_filter)
    assert plan_files(scan)
    with accelerate():
        found, count = ids(scan), scan.count()
    assert (found, count) == (ids(scan), len(found))
    assert found


def test_a_float_that_became_a_double_is_counted_as_it_is_read(tmp_path):
    table = tables.write(tmp_path, pa.table({"id": [1], "f": pa.array([0.1], pa.float32())}))
    table.update_schema().update_column("f", DoubleType()).commit()
    scan = table.scan("f != 0.1")
    assert [task.residual for task in plan_files(scan)] == [scan.row_filter]
    assert [task.residual for task in plan_files(table.scan("id = 1"))] == [ice.AlwaysTrue()]
    with accelerate():
        assert scan.count() == len(ids(scan))


def test_a_name_may_hold_a_dot(tmp_path):
    table = tables.write(tmp_path, pa.table({"id": [1, 2], "a.b": [1, 2], "s": [{"c.d": 1}, {"c.d": 2}]}))
    for name in "a.b", "s.c.d":
        assert ids(icesift.open(table).scan(ice.EqualTo(name, 2))) == [2]
        assert ids(icesift.open(table).scan(ice.EqualTo(name.upper(), 2), case_sensitive=False)) == [2]
        assert [task.residual for task in plan_files(table.scan(ice.EqualTo(name, 2)))] == [ice.EqualTo(name, 2)]


def test_an_older_snapshot_is_filtered_by_todays_names(tmp_path):
    table = tables.write(tmp_path, pa.table({"id": [1, 2], "a": [1, 1], "b": [2, 2]}))
    first = table.current_snapshot().snapshot_id
    for old, new in ("a", "c"), ("b", "a"):
        table.update_schema().rename_column(old, new).commit()
    table.append(pa.table({"id": [3], "c": [1], "a": [2]}))
    (task,) = plan_files(table.scan("a = 2", snapshot_id=first))
    assert (task.file.record_count, task.residual) == (2, ice.AlwaysTrue())


@pytest.fixture
def with_deletes(tmp_path):
    """Ids 0 to 11 in four files, less 1, 3 and 7."""
    built = Table(tmp_path, columns(id="long"), version=3)
    files = [built.data(id=list(range(first, first + 3))) for first in range(0, 12, 3)]
    built.commit(*files)
    built.commit(built.position_deletes((files[0], 1), (files[1], 0)), built.position_deletes((files[2], 1)))
    return built, files


def test_position_deletes_and_vectors_are_applied(with_deletes, scans):
    built, files = with_deletes
    built.commit(*built.vectors((files[1], [0, 2]), (files[3], [1])))
    table = for_pyiceberg(built)
    with accelerate():
        assert ids(table.scan()) == [0, 2, 4, 6, 8, 9, 11]
        assert table.scan("id > 2").count() == 5
    assert len(scans) == 2
    stock = {outline(file)[1]: outline(file) for task in table.scan().plan_files() for file in task.delete_files}
    deletes = [file for task in plan_files(table.scan("id < 3 OR id = 6")) for file in task.delete_files]
    assert [outline(file) for file in deletes] == [stock[file.file_path] for file in deletes] != []
    (vector,) = plan_files(table.scan("id = 9"))[0].delete_files
    assert vector.lower_bounds == vector.upper_bounds == {2147483546: files[3]["file_path"].encode()}


def test_equality_deletes_are_never_handed_over(with_deletes):
    built, _ = with_deletes
    built.commit(built.equality_deletes(id=[4]))
    scan = for_pyiceberg(built).scan()
    with pytest.raises(icesift.Error, match="equality deletes") as raised:
        plan_files(scan)
    assert raised.value.kind == "unsupported"
    with accelerate(), pytest.raises(ValueError, match="PyIceberg does not yet support equality deletes"):
        scan.to_arrow()


class OwnFileIO(PyArrowFileIO):
    pass


@pytest.mark.parametrize("change", [{"io": OwnFileIO()}, {"options": {"include_empty_files": "true"}}])
def test_pyiceberg_plans_what_icesift_cannot(orders, change, caplog):
    caplog.set_level("INFO", "icesift.pyiceberg")
    scan = orders.scan("id < 5").update(**change)
    with pytest.raises(icesift.Error, match=r"OwnFileIO|include_empty_files") as raised:
        plan_files(scan)
    with accelerate():
        assert ids(scan) == [0, 1, 2, 3, 4]
    assert str(raised.value) in caplog.text


def test_acceleration_lasts_until_the_last_is_undone(orders):
    def is_accelerated():
        return not next(iter(orders.scan().plan_files())).file.lower_bounds

    first = accelerate()
    try:
        with accelerate() as second:
            assert is_accelerated()
        second.undo()
        assert is_accelerated()
    finally:
        first.undo()
    assert not is_accelerated()


TESTS = [
    *["a = 1", "2.5<b.c", "a BETWEEN 1 AND 2", "a not in (1,2)", "a IS NOT NULL", "notes is nan", "order_id>=-3"],
    *["s = 'x) OR (\t''y'", "s NOT LIKE 'a%'", '"a or b" <> true'],
]


def outcome(text):
    try:
        return parser.parse(text)
    except Exception as error:
        return type(error), str(error)


def test_text_is_parsed_as_pyiceberg_parses_it():
    chance = random.Random(5)

    def joined(*forms):
        return lambda *parts: chance.choice(forms).format(*parts)

    forms = joined("{} AND {}", "({})and({})"), joined("{}\tor\n{}", " ( {} OR {} ) "), joined("not {}", "NOT({})")
    for _ in range(60):
        text = combine(chance, lambda chance: chance.choice(TESTS), *forms, depth=2)
        assert parse(text) == parser.parse(text), text
    odd = ["", "true", "a = 1 AND false", "(a = 1", "a = 1)", "a = 1and b = 2", "? a = 1", "not = 1", "s LIKE '%a'"]
    with accelerate():
        found = [outcome(text) for text in odd]
    assert found == [outcome(text) for text in odd]


def test_an_accelerated_process_still_writes(tmp_path):
    table = tables.write_orders(tmp_path)
    with accelerate(), table.transaction() as transaction:
        transaction.delete("id > 4 AND id < 25")
        transaction.delete("id = 26")
    assert sorted(ids(table.scan())) == [0, 1, 2, 3, 4, 25, *range(27, 40)]
    assert table.current_snapshot().summary["total-records"] == "19"


def test_a_table_opens_as_pyiceberg_holds_it(tmp_path):
    table = tables.create(tmp_path, tables.order_rows([]).schema)
    assert (icesift.open(table).scan().count(), plan_files(table.scan())) == (0, [])
    table.append(tables.order_rows(range(5)))
    table.catalog.load_table(table.name()).append(tables.order_rows(range(5, 9)))
    assert icesift.open(table).scan().count() == 5
    assert icesift.open(table.refresh()).scan(ice.EqualTo("day", date(2024, 1, 1))).count() == 9


def test_a_long_chain_is_no_nesting(orders):
    expression = reduce(ice.Or, [ice.EqualTo("id", 3 * id) for id in range(2_000)])
    assert icesift.open(orders).scan(expression).count() == 14


def test_a_scan_of_an_expression_pickles(table):
    chance, ours = random.Random(3), icesift.open(table)
    for _ in range(30):
        scan = ours.scan(random_filter(chance, {}), ["id"])
        assert ids(pickle.loads(pickle.dumps(scan))) == ids(scan)


def test_an_expression_nests_as_deeply_as_a_filter(orders):
    def nested(levels):
        expression = ice.EqualTo("id", 1)
        for level in range(levels):
            expression = (ice.And if level % 2 else ice.Or)(expression, ice.LessThan("id", 5))
        return expression

    table = icesift.open(orders)
    assert pickle.loads(pickle.dumps(table.scan(nested(256)))).count() == 5
    with pytest.raises(icesift.Error, match="nests more than 256 levels") as raised:
        table.scan(nested(257))
    assert raised.value.kind == "limit_exceeded"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (ice.EqualTo("idd", 1), "no column `idd`; did you mean `id`?"),
        (ice.EqualTo("id", "one"), "can't compare `id` (long) with 'one'"),
        (ice.StartsWith("id", 1), "the prefix of id must be a string"),
    ],
)
def test_a_wrong_expression_is_refused_in_its_own_terms(orders, expression, message):
    with pytest.raises(icesift.Error) as raised:
        icesift.open(orders).scan(expression)
    assert (raised.value.kind, str(raised.value).splitlines()[0]) == ("invalid_filter", message)


def test_a_column_may_be_named_like_a_metadata_column(tmp_path):
    table = tables.write(tmp_path, pa.table({"_pos": [5, 6], "x": [None, 2]}))
    scan = table.scan("x != 1")
    assert [task.residual for task in plan_files(scan)] == [scan.row_filter]


def test_other_objects_of_pyicebergs_are_refused(orders):
    for call in icesift.open, plan_files, icesift.open(orders).scan:
        with pytest.raises(icesift.Error, match=r"expected a PyIceberg \w+, not Schema") as raised:
            call(orders.schema())
        assert raised.value.kind == "invalid_argument"
