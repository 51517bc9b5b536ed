from itertools import count

import pytest

from .builder import Table

pytest.register_assert_rewrite("reading.checks")


@pytest.fixture
def create(tmp_path):
    """Makes a table, in a folder of its own."""
    numbers = count()
    return lambda *arguments, **options: Table(tmp_path / f"table-{next(numbers)}", *arguments, **options)


@pytest.fixture(autouse=True)
def _no_panic_is_printed(capfd):
    yield
    assert "panicked" not in capfd.readouterr().err
