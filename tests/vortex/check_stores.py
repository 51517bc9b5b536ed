"""Vortex files in an object store, and the requests that they cost."""

import icesift
import numpy as np
import pyarrow as pa
import pytest
from reading.checks import rows
from remote.lake import Lake
from remote.proxy import Proxy
from remote.servers import S3Server
from vortex_samples import write

ROWS = 2_000_000


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(0).integers(0, 2**62, ROWS)


@pytest.fixture(scope="module")
def lake(tmp_path_factory, noise):
    folder = tmp_path_factory.mktemp("files")
    write(folder / "a.vortex", pa.table({"id": np.arange(ROWS), "noise": noise}))
    with S3Server(tmp_path_factory.mktemp("s3")) as s3, Proxy(s3.endpoint) as proxy:
        lake = Lake(s3, proxy, folder)
        s3.upload(folder, f"{lake.bucket}/files")
        yield lake


@pytest.mark.parametrize("source", ["files", "files/*.vortex", "files/a.vortex"])
def test_a_lookup_fetches_one_array_of_each_column(lake, noise, source):
    table = icesift.open_files(f"{lake.url}/{source}", storage_options=lake.options)
    assert rows(table, "id = 1500000", "noise _pos") == [(noise[1_500_000], 1_500_000)]
    assert table.scan("id = 1500000").explain(analyze=True).to_dict()["analysis"]["bytes_read"] < noise.nbytes / 5


@pytest.mark.parametrize("budget", [1 << 20, 1 << 30])
def test_all_rows_arrive_whatever_the_memory_budget(lake, noise, budget):
    table = icesift.open_files(f"{lake.url}/files/a.vortex", storage_options=lake.options)
    found = table.scan(options={"memory_budget": budget}).to_arrow()
    assert np.array_equal(found["noise"].to_numpy(), noise)


def test_neighbouring_arrays_share_a_request(lake):
    table = icesift.open_files(f"{lake.url}/files/a.vortex", storage_options=lake.options)
    found = table.scan().explain(analyze=True).to_dict()["analysis"]
    assert found["requests"] < found["pages"]["kept"] / 2
