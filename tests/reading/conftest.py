import warnings
from itertools import count

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import Table

pytest.register_assert_rewrite("reading.checks")


@pytest.fixture
def create(tmp_path):
    """Makes a table, in a folder of its own."""
    numbers = count()
    return lambda *arguments, **options: Table(tmp_path / f"table-{next(numbers)}", *arguments, **options)


@pytest.fixture
def write(tmp_path):
    """Writes a plain Parquet file with these columns."""

    def write(name, **values):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(values), path)
        return path

    return write


@pytest.fixture(autouse=True)
def _no_panic_is_printed(capfd):
    yield
    assert "panicked" not in capfd.readouterr().err


@pytest.fixture(autouse=True)
def _no_warning_is_unexpected():
    with warnings.catch_warnings():
        warnings.simplefilter("error", icesift.TableWarning)
        yield
