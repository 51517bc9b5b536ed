"""Ways to look at a scan."""

from contextlib import contextmanager

import icesift
import pytest

from .builder import Table

NAN = float("nan")


def scan(table, where="true", select="*", **options):
    table = table.open() if isinstance(table, Table) else table
    return table.scan(where, select.split(), **options)


def rows(table, where="true", select="*", **options):
    """The rows as tuples, or as bare values if there is one column, with "NaN" for NaN. Checks `count` too."""
    bound = scan(table, where, select, **options)
    result = bound.to_arrow()
    result.validate(full=True)
    assert result.schema == bound.schema
    assert bound.count() == result.num_rows
    columns = [[value if value == value else "NaN" for value in column.to_pylist()] for column in result.columns]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def residuals(table, where, **options):
    return [str(task.residual) for task in scan(table, where, **options).plan_files()]


def analysis(table, where="true", select="*", **options):
    return scan(table, where, select, **options).explain(analyze=True).to_dict()["analysis"]


@contextmanager
def fails(kind, *words):
    with pytest.raises(icesift.Error) as raised:
        yield
    assert raised.value.kind == kind, raised.value
    for word in words:
        assert word in str(raised.value)


@contextmanager
def warns(*words):
    """Some warning has all of the words."""
    with pytest.warns(icesift.TableWarning) as issued:
        yield
    messages = [str(warning.message) for warning in issued]
    assert any(all(word in message for word in words) for message in messages), messages
