"""The tables, each written once. SEEDS lists the histories to write."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import pytest
from remote.servers import RestCatalog

from . import history
from .by_clickhouse import ClickHouse
from .by_duckdb import DuckDB
from .by_pyiceberg import PyIceberg

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0").split()]
TABLES = {
    f"{writer.__name__}-{variant}-seed{seed}": (writer, seed, variant)
    for seed in SEEDS
    for writer in (ClickHouse, DuckDB, PyIceberg)
    for variant in writer.variants
}


@pytest.fixture(scope="package")
def place(tmp_path_factory):
    """A folder for the tables, and a REST catalog that keeps its own there."""
    with RestCatalog(tmp_path_factory.mktemp("writers")) as catalog:
        yield SimpleNamespace(folder=catalog.folder, endpoint=catalog.endpoint)


@pytest.fixture(scope="package")
def process(place):
    """The writers run apart from the tests, which their threads and signal handlers would disturb."""
    # ClickHouse writes only below its working folder.
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=os.chdir, initargs=[place.folder]) as executor:
        yield executor


@pytest.fixture(scope="package", params=TABLES)
def written(request, place, process):
    writer, seed, variant = TABLES[request.param]
    return process.submit(history.write, writer, place, seed, variant).result()
