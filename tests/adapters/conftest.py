from functools import partial

import duckdb
import icesift
import pytest

from . import awkward


@pytest.fixture(scope="package", autouse=True)
def _duckdb_downloads_nothing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duckdb, "connect", partial(duckdb.connect, config={"autoinstall_known_extensions": False}))
        yield


@pytest.fixture(scope="session")
def awkward_table(tmp_path_factory):
    return awkward.write(tmp_path_factory.mktemp("awkward")).open()


@pytest.fixture
def scans(monkeypatch):
    """Every scan that is built during the test, in order."""
    built, build = [], icesift.Table.scan

    def record(*arguments, **keywords):
        built.append(build(*arguments, **keywords))
        return built[-1]

    monkeypatch.setattr(icesift.Table, "scan", record)
    return built
