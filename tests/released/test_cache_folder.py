"""An index that was stored in the first format of the cache folder is still used, and still right.

Running this module writes the indexes in `cache-v1`. A release that stores them differently gets a folder of its own.
The remote bytes beside them are for a test of the storage crate.
"""

import shutil
import tempfile
from pathlib import Path

import icesift
import pytest

FOLDER = Path(__file__).resolve().with_name("cache-v1")
TABLE = FOLDER.with_name("v0.1.0") / "orders"
COLUMNS = ["id", "customer.name"]


@pytest.fixture
def table(tmp_path):
    session = icesift.Session(cache_dir=tmp_path)
    shutil.copytree(FOLDER / "indexes", next(tmp_path.iterdir()) / "indexes")
    return session.open(TABLE)


@pytest.mark.parametrize("column", COLUMNS)
def test_a_stored_index_covers_its_files_and_loses_no_row(table, column):
    assert table.build_index(column)["files_added"] == 0
    plain = icesift.open(TABLE)
    for value in set(plain.scan(selected_fields=[f"{column} AS it"]).to_arrow()[0].drop_null().to_pylist()):
        found, expected = (each.scan(f"{column} = :it", params={"it": value}).to_arrow() for each in (table, plain))
        assert found == expected


def test_a_stored_index_rules_files_out(table):
    def files_opened(table):
        return table.scan("customer.name = 'c11'").explain(analyze=True).to_dict()["analysis"]["files_opened"]

    assert files_opened(table) == 0 < files_opened(icesift.open(TABLE))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in COLUMNS:
            icesift.Session(cache_dir=scratch).open(TABLE).build_index(name)
        shutil.copytree(next(Path(scratch).iterdir()) / "indexes", FOLDER / "indexes")
