"""A PyIceberg table in an object store, which icesift reaches with the table's own settings."""

import icesift
import pytest
import tables
from icesift.pyiceberg import accelerate, plan_files
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.table import StaticTable
from remote.conftest import isolate
from remote.servers import S3Server


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        with S3Server(tmp_path_factory.mktemp("s3")) as server:
            server.create_bucket("lake")
            yield server


@pytest.fixture(scope="module")
def table(s3):
    catalog = InMemoryCatalog("tests", "s3://lake/warehouse", **s3.options)
    catalog.create_namespace("tests")
    table = catalog.create_table("tests.orders", tables.order_rows([]).schema)
    for ids in range(5), range(5, 9):
        table.append(tables.order_rows(ids))
    return table


def test_a_table_is_read_and_planned_with_its_own_keys(table):
    assert icesift.open(table).scan("id > 6").to_arrow()["id"].to_pylist() == [7, 8]
    scan = table.scan("id > 6")
    assert [task.file for task in plan_files(scan)] == [task.file for task in scan.plan_files()] != []


def test_pyiceberg_plans_under_a_setting_that_icesift_refuses(s3, table):
    scan = StaticTable.from_metadata(table.metadata_location, s3.options | {"s3.retry.num-retries": "many"}).scan()
    with pytest.raises(icesift.Error, match="retries"):
        plan_files(scan)
    with accelerate():
        assert scan.count() == 9
