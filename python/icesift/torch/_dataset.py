"""The dataset, and how it keeps its place."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import pyarrow as pa
import torch.distributed as distributed
from torch.utils.data import IterableDataset, get_worker_info

from .._error import Error
from .._scan import Scan
from ._progress import Checkpoint, Shared, WorkerPlace
from ._schedule import Schedule
from ._tensors import to_tensors


class Dataset(IterableDataset):  # type: ignore[misc]
    """A scan's rows in batches, for a `DataLoader` with `batch_size=None`.

    In an epoch, each row goes to exactly one rank and worker, and all ranks take `len(dataset)` steps. Making the
    dataset plans the scan and counts its rows, so make it after `init_process_group`.

    Args:
        scan: The rows of all ranks together.
        batch_size: The rows of a batch. A rank's last batch may have fewer, and so may the one before it.
        shuffle: Whether each epoch has a random order of its own. A scan that is shuffled already keeps its window.
        seed: It must be the same on every rank.
        transform: What becomes of each `pyarrow.RecordBatch`, in the worker. The default is `to_tensors`.
        rank: By default that in `torch.distributed`, or else 0.
        world_size: By default that of `torch.distributed`, or else 1.
    """

    def __init__(
        self,
        scan: Scan,
        batch_size: int,
        *,
        shuffle: bool = True,
        seed: int = 0,
        transform: Callable[[pa.RecordBatch], Any] = to_tensors,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if not isinstance(scan, Scan):
            raise Error(f"scan must be an icesift.Scan, not {type(scan).__name__}", "invalid_argument")
        if (rank is None) != (world_size is None):
            raise Error("give both rank and world_size, or neither", "invalid_argument")
        self._is_rank_given = rank is not None
        rank, world_size = (rank, world_size) if self._is_rank_given else _rank_and_world_size()
        rank, batch_size = _number("rank", rank), _number("batch_size", batch_size, least=1)
        world_size = _number("world_size", world_size, least=rank + 1)

        # Either step turns a limit into the rows within it, which can then be divided.
        scan = scan.shuffle(seed) if shuffle else scan._derive("rows", 0, 2**64 - 1)
        self._plan, self._is_shuffled, self._transform = scan.plan(), shuffle, transform
        self._schedule = Schedule(self._plan.count(), batch_size, rank, world_size)
        self._schedule.check()
        self._settings = {
            "snapshot_id": scan.snapshot_id,
            "rows": self._schedule.rows,
            "batch_size": batch_size,
            "world_size": world_size,
            "order": repr(scan._request.derivations) if shuffle else None,
        }
        self._shared = Shared()
        # Of this process's latest pass, and of its next one if it is a worker that was given its own state.
        self._place: WorkerPlace | None = None
        self._restored_place: WorkerPlace | None = None

    def __len__(self) -> int:
        """The steps of a whole epoch."""
        return self._schedule.steps

    def set_epoch(self, epoch: int) -> None:
        """Choose the order for the next pass. A loaded state holds until this names another epoch than the state's."""
        if _number("epoch", epoch) != self._shared.start.epoch:
            self._shared.begin(Checkpoint(operator.index(epoch), step=0, workers=0))
            self._place = None

    def __iter__(self) -> Iterator[Any]:
        if not self._is_rank_given and _rank_and_world_size()[1] > self._schedule.world_size:
            raise Error("the dataset was made before `init_process_group`, so make it again", "invalid_argument")
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        place = self._restored_place or self._shared.start.place_of(worker, workers)
        if place.workers != workers:
            raise Error(f"the state is for {place.workers} workers, not {workers}", "invalid_argument")
        if info:
            self._shared.note_workers(workers)
        self._place, self._restored_place = place, None
        return self._batches(place)

    def _batches(self, place: WorkerPlace) -> Iterator[Any]:
        schedule, own = self._schedule, self._schedule.batches_of(place.worker, place.workers)
        if not (left := own[place.batches :]):
            return
        # Unlike a plan's, a scan's shuffles and shards are not planned until they are read.
        start, scan = schedule.start_of(own.start), Scan(self._plan._request, self._plan._native)
        scan = (scan.shuffle(place.epoch) if self._is_shuffled else scan)._derive(
            "rows", start, schedule.start_of(own.stop)
        )
        batches, rest = scan._native.batches(schedule.batch_size, schedule.start_of(left.start) - start), None
        for batch in left:
            # There is a rest only where a batch is split in two.
            rows, size = rest or next(batches, None), schedule.start_of(batch + 1) - schedule.start_of(batch)
            if rows is None or rows.num_rows < size:
                raise Error("the scan has fewer rows than were counted when the dataset was made", "corrupt")
            made, rest = self._transform(rows.slice(0, size)), rows.slice(size)
            place.batches += 1
            yield made

    def state_dict(self, step: int | None = None) -> dict[str, Any]:
        """Where the epoch has got to. It is the same on every rank.

        Args:
            step: How many batches of this epoch the loop has taken, with those before it resumed. Workers read ahead,
                so a `DataLoader` that has any needs this. torchdata's `StatefulDataLoader` keeps count itself.
        """
        if get_worker_info() and self._place:
            return self._settings | {"worker_place": asdict(self._place)}
        start, workers = self._shared.start, self._shared.workers
        if step is None and workers:
            raise Error("workers read ahead, so say how many batches were taken: state_dict(step)", "invalid_argument")
        step = _number("step", (self._place.batches if self._place else start.step) if step is None else step)
        if step > len(self):
            raise Error(f"step is {step}, but an epoch has only {len(self)}", "invalid_argument")
        workers = workers or (self._place.workers if self._place else start.workers)
        return self._settings | Checkpoint(start.epoch, step, workers if step else 0)._asdict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`, with the same rows, settings and number of workers."""
        for name, own in self._settings.items():
            if state.get(name) != own:
                raise Error(f"the state's {name} is {state.get(name)}, but the dataset's is {own}", "invalid_argument")
        if "worker_place" in state:
            self._restored_place = WorkerPlace(**state["worker_place"])
            return
        saved = Checkpoint(*(state[name] for name in Checkpoint._fields))
        # A `StatefulDataLoader` hands the state over only when a pass begins, which may be that of the next epoch.
        if saved.step < len(self) or self._shared.start.epoch != saved.epoch + 1:
            self._shared.begin(saved)
            self._place = None


def _rank_and_world_size() -> tuple[int, int]:
    is_distributed = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if is_distributed else (0, 1)


def _number(name: str, value: Any, least: int = 0) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise Error(f"{name} must be a whole number from {least} up, not {value!r}", "invalid_argument")
    return operator.index(value)
