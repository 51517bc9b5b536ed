"""Small files whose rows share their bytes, and so decode to hundreds of megabytes."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import vortex

ROWS = 16_384
STREAM = """
import sys, icesift
peak = lambda: int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) >> 10
scan, idle = icesift.open_files(sys.argv[1]).scan(options={"threads": 1, "memory_budget": 16 << 20}), peak()
sizes = [(len(batch), batch.nbytes >> 20) for batch in scan.to_arrow_batch_reader()]
print(sum(rows for rows, _ in sizes), max(size for _, size in sizes), peak() - idle)
"""


def repeated(distinct):
    values = pa.array([f"{'ab' * 10_000}{n}" for n in range(distinct)])
    return pa.DictionaryArray.from_arrays(pa.array(np.arange(ROWS) % distinct, pa.int32()), values)


@pytest.mark.parametrize(
    "column",
    [repeated(1), repeated(64), pa.ListArray.from_arrays(np.arange(ROWS + 1), repeated(64))],
    ids=["a constant", "many dictionaries", "lists"],
)
def test_a_stream_stays_within_its_budget(tmp_path, column):
    vortex.io.write(pa.table({"x": column}), str(tmp_path / "file.vortex"))
    printed = subprocess.check_output([sys.executable, "-c", STREAM, tmp_path / "file.vortex"])
    rows, largest_batch, growth = map(int, printed.split())
    assert rows == ROWS
    assert largest_batch <= 4
    assert growth < 200
