"""Pruning never changes an answer, however little or however sloppily a writer recorded."""

from datetime import date, datetime

import pytest

from .builder import bound, columns, field, struct_of
from .checks import NAN, residuals, rows

NO_METRICS = dict.fromkeys(["value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("x < 5", [1]),
        ("NOT (x >= 5)", [1]),
        ("x != 1", []),
        ("x NOT IN (2)", [1]),
        ("x NOT IN (2, NULL)", []),
        ("x IS NULL", [None]),
        ("x < 1 OR x IS NULL", [None]),
        ("x IS DISTINCT FROM 1", [None]),
    ],
)
def test_a_comparison_is_unknown_in_a_null_partition(create, where, expected):
    table = create(columns(x="int"), "identity(x)")
    table.commit(table.data(None, x=[None]), table.data(1, x=[1]))
    assert rows(table, where) == expected
    assert residuals(table, where) == ["true"] * len(expected)


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_dictionary_holds_no_nulls(create, use_dictionary):
    table = create(columns(s="string"))
    table.commit(table.data(s=["ab", "ac", None], parquet={"use_dictionary": use_dictionary}))
    assert rows(table, "s NOT LIKE 'a%'") == []
    assert rows(table, "s NOT LIKE 'a%' OR s IS NULL") == [None]
    assert rows(table, "s NOT LIKE '%b' OR s IS NULL") == ["ac", None]


def test_absent_counts_are_unknown_rather_than_zero(create):
    table = create(columns(x="int"))
    table.commit(table.data(x=[1, None]) | {"value_counts": None, "null_value_counts": None})
    assert rows(table, "x IS NULL") == [None]
    assert rows(table, "x IS NOT NULL") == [1]
    assert rows(table, "x = 1") == [1]


@pytest.mark.parametrize("counts_nans", [True, False])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("x != 3", ["NaN"]),
        ("NOT (x < 10)", ["NaN"]),
        ("x >= 10", []),
        ("x = 3", [3, 3]),
        ("x IS NAN", ["NaN"]),
        ("x IS NOT NAN", [3, 3]),
    ],
)
def test_bounds_say_nothing_about_nan(create, counts_nans, where, expected):
    table = create(columns(x="double"))
    table.commit(table.data(x=[3.0, NAN, 3.0]) | ({} if counts_nans else {"nan_value_counts": None}))
    assert rows(table, where) == expected


def test_a_bound_may_end_inside_a_character(create):
    value = "A" * 15 + "éx"
    table = create(columns(s="string"))
    table.commit(table.data(s=[value, "z"]) | {"lower_bounds": {1: value.encode()[:16]}})
    assert rows(table, f"s = '{value}'") == [value]


def test_a_truncation_that_wrapped_holds_the_lowest_values(create):
    table = create(columns(x="int"), "truncate[10000](x)")
    table.commit(table.data(2147477296, x=[-(2**31)]) | NO_METRICS)
    assert rows(table, "x < 0") == [-(2**31)]
    assert rows(table, "x > 0") == []


@pytest.mark.parametrize(("transform", "value"), [("year", -1), ("month", -1), ("day", -7), ("hour", -156)])
def test_times_before_1970_round_down(create, transform, value):
    noon = datetime(1969, 12, 25, 12)
    table = create(columns(ts="timestamp"), f"{transform}(ts)")
    table.commit(table.data(value, ts=[noon]) | NO_METRICS)
    assert rows(table, "ts = '1969-12-25 12:00:00'") == [noon]
    assert rows(table, "ts < '1970-01-01 00:00:00'") == [noon]
    assert residuals(table, "ts >= '1970-01-01 00:00:00'") == []


@pytest.mark.parametrize("transform", ["year", "month", "day", "hour"])
def test_a_time_before_1970_may_be_filed_one_unit_too_high(create, transform):
    last_second = datetime(1969, 12, 31, 23, 59, 59)
    table = create(columns(ts="timestamp"), f"{transform}(ts)")
    table.commit(table.data(0, ts=[last_second]) | NO_METRICS)
    assert rows(table, "ts < '1970-01-01 00:00:00'") == [last_second]
    assert rows(table, "ts >= '1970-01-01 00:00:00'") == []


def test_a_prefix_longer_than_the_truncation_stays_in_the_residual(create):
    table = create(columns(s="string"), "truncate[2](s)")
    table.commit(table.data("ab", s=["ab", "abc", "abd"]) | NO_METRICS)
    assert rows(table, "s NOT LIKE 'abc%'") == ["ab", "abd"]
    assert rows(table, "s LIKE 'abc%'") == ["abc"]
    assert residuals(table, "s LIKE 'ab%'") == ["true"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [("x < 0.6", [0]), ("x > 0.6", [1]), ("x = 0.6", []), ("x != 0.6", [0, 1]), ("x < 4294967296", [0, 1])],
)
def test_a_literal_meets_a_column_by_value(create, where, expected):
    table = create(columns(x="int"))
    table.commit(*(table.data(x=[x]) for x in (0, 1, None)))
    assert rows(table, where) == expected


def test_a_summary_of_uuids_in_signed_order_does_not_prune(create):
    low, high = (1).to_bytes(16), (1 << 127).to_bytes(16)
    table = create(columns(u="uuid", name="string"), "identity(u)")
    files = table.data(low, u=[low], name=["low"]), table.data(high, u=[high], name=["high"])
    table.commit(*files, listed={"partitions": [{"contains_null": False, "lower_bound": high, "upper_bound": low}]})
    assert rows(table, "u = '00000000-0000-0000-0000-000000000001'", "name") == ["low"]
    assert rows(table, "u > '00000000-0000-0000-0000-000000000001'", "name") == ["high"]


def test_a_summary_without_bounds_or_nulls_does_not_prune(create):
    table = create(columns(d="date"), "day(d)")
    table.commit(table.data(19723, d=[date(2024, 1, 1)]), listed={"partitions": [{"contains_null": False}]})
    assert rows(table, "d = '2024-01-01'") == [date(2024, 1, 1)]


def test_counts_may_leave_out_the_rows_of_a_null_parent(create):
    table = create([field(1, "s", struct_of(field(2, "d", "double")))])
    table.commit(table.data(s=[{"d": 1.0}, None]) | {"value_counts": {2: 1}, "null_value_counts": {2: 0}})
    assert rows(table, "s.d > 0") == [{"d": 1.0}]
    assert rows(table, "s.d IS NULL") == [None]


def test_a_comparison_inside_a_function_keeps_its_three_values(create):
    table = create(columns(a="int", b="int"))
    table.commit(table.data(a=[None, 1], b=[9, 9]))
    assert rows(table, "coalesce(a > 5, b > 7)") == [(None, 9)]


def test_a_file_that_is_ruled_out_is_not_opened(create):
    table = create(columns(p="int", x="int"), "identity(p)")
    by_manifest, by_partition, by_metrics = table.data(9, x=[1]), table.data(2, x=[1]), table.data(1, x=[7])
    table.commit(by_manifest)
    table.commit(by_partition, by_metrics, table.data(1, x=[1, 7]))
    for path in [
        table.manifests[0]["manifest_path"],
        *(f["file_path"] for f in (by_manifest, by_partition, by_metrics)),
    ]:
        table.local(path).unlink()
    assert rows(table, "p = 1 AND x < 5") == [(1, 1)]


def test_count_opens_no_file_whose_rows_all_match(create):
    table = create(columns(x="int"))
    whole = table.data(x=[1, 2, 3])
    table.commit(whole, table.data(x=[4, 9]))
    table.local(whole["file_path"]).unlink()
    assert table.open().scan("x < 5").count() == 4


def test_an_unknown_transform_reads_without_pruning(create):
    table = create(columns(x="int", y="int"), "zorder(x)", "identity(y)")
    table.commit(table.data(7, 1, x=[1, 2]) | NO_METRICS, table.data(None, 2, x=[3]) | NO_METRICS)
    assert rows(table, "x >= 2") == [(2, 1), (3, 2)]
    assert rows(table, "x IS NULL") == []
    assert residuals(table, "x = 1 AND y = 1") == ["x = 1"]


def test_bounds_that_contradict_each_other_do_not_prune(create):
    table = create(columns(x="int"))
    table.commit(table.data(x=[1, 9]) | {"lower_bounds": {1: bound("int", 9)}, "upper_bounds": {1: bound("int", 1)}})
    assert rows(table, "x = 1") == [1]
    assert rows(table, "x > 5") == [9]


def test_a_term_that_fails_on_a_partition_stays_behind_its_guard(create):
    table = create(columns(p="int", x="int"), "identity(p)")
    table.commit(table.data(0, x=[0, 2]), table.data(2, x=[1, 2]))
    assert rows(table, "x = 1 AND 10 / p > 1") == [(2, 1)]
