"""A scan as a Ray Data source. The driver plans, and each worker gets only its own files."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.data import DataContext, Dataset, Datasource, ReadTask, read_datasource
from ray.data.block import BlockMetadata

from ._scan import Scan


def read(scan: Scan, **options: Any) -> Dataset:
    # Batches are cut by the number of threads, which must not change when a task is tried again on another machine.
    request, threads = scan._request, max(1, int(options.get("num_cpus") or 1))
    scan = Scan(replace(request, options={"threads": threads} | request.options))
    dataset: Dataset = read_datasource(Source(scan), **options)
    return dataset


class Source(Datasource):
    def __init__(self, scan: Scan) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._scan = scan
        # Ray asks for tasks more than once, and for different numbers of them.
        self._planned = scan._native.planned()
        self._shared: Any = None

    def get_name(self) -> str:
        return "Icesift"

    def estimate_inmemory_data_size(self) -> int:
        return sum(size for _, size in self._planned.plan_shares(1))

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: DataContext | None = None
    ) -> list[ReadTask]:
        # The table's metadata and the parameters may be large, so they go to each node once.
        self._shared = self._shared or ray.put(self._scan)
        return [
            ReadTask(
                partial(_read, self._shared, tasks),
                BlockMetadata(num_rows=None, size_bytes=size, input_files=None, exec_stats=None),
                self._scan.schema,
                per_task_row_limit,
            )
            for tasks, size in self._planned.plan_shares(parallelism)
        ]

    def __reduce__(self) -> tuple[type["Source"], tuple[Scan]]:
        return Source, (self._scan,)


def _read(shared: Any, tasks: str) -> Iterator[pa.Table]:
    """The same rows in the same order every time, which Ray needs to resume a task whose worker died."""
    scan: Scan = ray.get(shared)
    yield scan.schema.empty_table()
    for batch in scan._native.with_tasks(tasks).batches():
        yield pa.Table.from_batches([batch])
