import random
import warnings
from itertools import count
from math import nan

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import Table, columns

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


@pytest.fixture
def uneven(create):
    """One file of 40 row groups and many small ones, under every kind of delete."""
    table = create(columns(id="long", p="double", s="string"), "identity(p)", version=3)
    generator = random.Random(0)

    def file(p, ids, **parquet):
        texts = [generator.randbytes(50).hex() for _ in ids]
        return table.data(p, id=[*ids], p=[p] * len(ids), s=texts, parquet=parquet)

    large = file(nan, range(4000), row_group_size=100)
    small = [file(float(n % 3), range(4000 + 50 * n, 4050 + 50 * n)) for n in range(12)]
    table.commit(*small[:6], large, *small[6:])
    positions = table.position_deletes((small[0], 1), (small[3], 2))
    table.commit(positions, table.equality_deletes(nan, id=[5, 3999]), *table.vectors((large, [0, 2000])))
    return table


@pytest.fixture(autouse=True)
def _no_panic_is_printed(capfd):
    yield
    assert "panicked" not in capfd.readouterr().err


@pytest.fixture(autouse=True)
def _no_warning_is_unexpected():
    with warnings.catch_warnings():
        warnings.simplefilter("error", icesift.TableWarning)
        yield
