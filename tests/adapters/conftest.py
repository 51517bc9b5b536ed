import icesift
import pytest

from . import awkward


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
