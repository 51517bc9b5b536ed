"""Top N and aggregates, checked against a plain scan that is sorted or grouped afterwards."""

import math
from fractions import Fraction

import pyarrow as pa
import pytest

NULL, NAN = (2,), (1,)


def places(column):
    """Each value's place in the order of its type: numbers, then NaN, then null."""
    column = column.combine_chunks()
    column = column.storage if isinstance(column, pa.ExtensionArray) else column
    if pa.types.is_temporal(column.type):
        column = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return [NULL if value is None else NAN if value != value else (0, value) for value in column.to_pylist()]


def plain(table, where, values, **arguments):
    """A list of places for each of the values, and the rows' addresses."""
    selected = [f"{value} AS v{index}" for index, value in enumerate(values)]
    result = table.scan(where, [*selected, "_file", "_pos"], **arguments).to_arrow()
    return [*map(places, result.columns[:-2])], addresses(result)


def addresses(result):
    return [*zip(result["_file"].to_pylist(), result["_pos"].to_pylist(), strict=True)]


def check_top(table, where, keys, limit, **arguments):
    """Each key is a value, whether it descends, and whether its nulls come first."""
    columns, rows = plain(table, where, [value for value, *_ in keys], **arguments)
    order = list(range(len(rows)))
    for column, (_, descends, nulls_first) in reversed([*zip(columns, keys, strict=True)]):
        order.sort(key=column.__getitem__, reverse=descends)
        order.sort(key=lambda row, column=column, first=nulls_first: (column[row] == NULL) != first)
    order_by = [value + " DESC" * descends + " NULLS FIRST" * nulls_first for value, descends, nulls_first in keys]
    scan = table.scan(where, [f"{keys[0][0]} AS v", "_file", "_pos"], order_by=order_by, limit=limit, **arguments)
    found = scan.to_arrow()
    assert addresses(found) == [rows[row] for row in order[:limit]], (where, order_by, limit)
    assert places(found["v"]) == [columns[0][row] for row in order[:limit]]
    return scan


def computed(function, values):
    """The place of an aggregate's result, or for a sum or an average the number itself."""
    values = [value for value in values if value != NULL]
    if function == "count":
        return 0, len(values)
    if function in ("min", "max") or not values:
        return {"min": min, "max": max}.get(function, min)(values, default=NULL)
    numbers = [math.nan if value == NAN else value[1] for value in values]
    if not all(map(math.isfinite, numbers)):
        total = sum(number for number in numbers if not math.isfinite(number))
        return NAN if math.isnan(total) else (0, total)
    total = sum(map(Fraction, numbers))
    if function == "sum" and not isinstance(numbers[0], float):
        return 0, total
    return 0, pytest.approx(float(total / (len(numbers) if function == "avg" else 1)), rel=1e-12)


def check_aggregates(table, where, aggregates, keys, **arguments):
    """Each aggregate is a function and a value, which may be `*`."""
    inputs = ["_pos" if value == "*" else value for _, value in aggregates]
    columns, rows = plain(table, where, [*keys, *inputs], **arguments)
    groups = {} if keys else {(): []}
    for row in range(len(rows)):
        groups.setdefault(tuple(column[row] for column in columns[: len(keys)]), []).append(row)
    functions = [*zip([function for function, _ in aggregates], columns[len(keys) :], strict=True)]
    expected = [
        (*key, *(computed(function, [column[row] for row in groups[key]]) for function, column in functions))
        for key in sorted(groups)
    ]
    scan, texts = table.scan(where, **arguments), [f"{function}({value})" for function, value in aggregates]
    found = scan.aggregate(texts, group_by=keys)
    found.validate(full=True)
    assert [*zip(*map(places, found.columns), strict=True)] == expected, (where, texts, keys)
    return scan, texts


def check_column(table, name):
    """Asks all that a column's statistics could be used for."""
    table = table if hasattr(table, "scan") else table.open()
    for descends in (False, True):
        for nulls_first in (False, True):
            check_top(table, "true", [(name, descends, nulls_first)], 1)
        check_aggregates(table, "true", [("max" if descends else "min", name)], [])
    check_aggregates(table, "true", [("count", name), ("min", name), ("max", name)], [])
    check_aggregates(table, "true", [("count", "*")], [name])


def check_at_random(table, where, random, values, numbers):
    """One question of each kind. `values` can be sorted, and `numbers` can be added up."""
    options = {"threads": random.randint(1, 4), "memory_budget": random.choice([0, 1 << 27])}
    keys = [
        (value, random.random() < 0.5, random.random() < 0.3) for value in random.sample(values, random.randint(1, 2))
    ]
    ordered = check_top(table, where, keys, random.choice([1, 2, 5, 20, 1000]), options=options)

    functions = random.choice([["count"], ["min", "max"], ["count", "min", "max"], ["count", "max", "sum", "avg"]])
    inputs = {"count": ["*"] * len(values) + values, "min": values, "max": values, "sum": numbers, "avg": numbers}
    drawn = random.choices(functions, k=random.randint(1, 3))
    aggregates = [*dict.fromkeys((function, random.choice(inputs[function])) for function in drawn)]
    group_by = random.sample(values, random.choice([0, 0, 1, 1, 2]))
    return ordered, *check_aggregates(table, where, aggregates, group_by, options=options), group_by
