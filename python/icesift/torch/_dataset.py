"""The dataset, and how it keeps its place."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa
import torch
import torch.distributed as distributed
from torch.utils.data import IterableDataset, get_worker_info

from .._error import Error
from .._scan import Scan
from ._schedule import Schedule
from ._tensors import to_tensors

# The numbers that a dataset shares with its copies in a loader's workers, which may outlive an epoch.
_EPOCH, _FIRST_STEP, _SAVED_WORKERS, _WORKERS = range(4)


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
        self._is_rank_given = rank is not None or world_size is not None
        found_rank, found_size = _rank_and_world_size()
        rank = _number("rank", found_rank if rank is None else rank)
        world_size = _number("world_size", found_size if world_size is None else world_size, least=rank + 1)
        batch_size = _number("batch_size", batch_size, least=1)
        self._plan = (scan.shuffle(seed) if shuffle else scan._derive("rows", 0, 2**64 - 1)).plan()
        self._seed, self._transform = operator.index(seed) if shuffle else None, transform
        self._schedule = Schedule(self._plan.count(), batch_size, rank, world_size)
        self._schedule.check()
        self._shared = torch.zeros(4, dtype=torch.int64).share_memory_()
        # This process's own: the epoch and the worker that it is reading for, and how many batches it has given.
        self._place: dict[str, int] | None = None
        self._is_restored = False

    def __len__(self) -> int:
        """The steps of a whole epoch."""
        return self._schedule.steps

    def set_epoch(self, epoch: int) -> None:
        """Choose the order for the next pass. A loaded state holds until this names another epoch."""
        if _number("epoch", epoch) != self._shared[_EPOCH]:
            self._shared[:_WORKERS] = torch.tensor([epoch, 0, 0])
            self._place, self._is_restored = None, False

    def __iter__(self) -> Iterator[Any]:
        info, (epoch, first_step, saved_workers, _) = get_worker_info(), self._shared.tolist()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        if not self._is_rank_given and _rank_and_world_size()[1] > self._schedule.world_size:
            raise Error("the dataset was made before `init_process_group`, so make it again", "invalid_argument")
        if not (self._is_restored and self._place):
            # A new loader begins with its first worker, which takes over from the one whose turn it was.
            worker = (worker + first_step) % workers
            done = len(range(worker, first_step, workers))
            self._place = {"epoch": epoch, "worker": worker, "workers": saved_workers or workers, "step": done}
        if self._place["workers"] != workers:
            raise Error(f"the state is for {self._place['workers']} workers, not {workers}", "invalid_argument")
        self._is_restored, self._shared[_WORKERS] = False, info.num_workers if info else 0
        return self._batches(self._place)

    def _batches(self, place: dict[str, int]) -> Iterator[Any]:
        schedule, own = self._schedule, self._schedule.batches_of(place["worker"], place["workers"])
        left = own[place["step"] :]
        if not left:
            return
        start, whole = schedule.start_of(own.start), Scan(self._plan._request, self._plan._native)
        scan = whole if self._seed is None else whole.shuffle(place["epoch"])
        scan = scan._derive("rows", start, schedule.start_of(own.stop))
        # Every batch that is left is full, except at the very end, where one may have been split in two.
        batches, rest = scan._native.batches(schedule.batch_size, schedule.start_of(left.start) - start), None
        for batch in left:
            rows, size = rest or next(batches, None), schedule.start_of(batch + 1) - schedule.start_of(batch)
            if rows is None or rows.num_rows < size:
                raise Error("the scan has fewer rows than were counted when the dataset was made", "corrupt")
            rest = rows.slice(size)
            made = self._transform(rows.slice(0, size))
            place["step"] += 1
            yield made

    def state_dict(self, step: int | None = None) -> dict[str, Any]:
        """Where the epoch has got to. It is the same on every rank.

        Args:
            step: How many batches of this epoch the loop has taken, with those before it resumed. Workers read ahead,
                so a `DataLoader` that has any needs this. torchdata's `StatefulDataLoader` keeps count itself.
        """
        epoch, first_step, saved_workers, workers = self._shared.tolist()
        if get_worker_info() and self._place:
            return self._identity() | self._place
        if step is None and workers:
            raise Error("workers read ahead, so say how many batches were taken: state_dict(step)", "invalid_argument")
        if step is None:
            step = self._place["step"] if self._place else first_step
        if _number("step", step) > len(self):
            raise Error(f"step is {step}, but an epoch has only {len(self)}", "invalid_argument")
        known_workers = workers or (self._place["workers"] if self._place else saved_workers)
        return self._identity() | {"epoch": epoch, "workers": known_workers if step else 0, "step": step}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`, with the same rows, settings and number of workers."""
        for name, own in self._identity().items():
            if state.get(name) != own:
                raise Error(f"the state's {name} is {state.get(name)}, but the dataset's is {own}", "invalid_argument")
        if "worker" in state:
            self._place = {name: state[name] for name in ("epoch", "worker", "workers", "step")}
        else:
            self._shared[:] = torch.tensor([state["epoch"], state["step"], state["workers"], 0])
            self._place = None
        self._is_restored = self._place is not None

    def _identity(self) -> dict[str, Any]:
        rows, batch_size, _, world_size = self._schedule
        settings = {"batch_size": batch_size, "world_size": world_size, "seed": self._seed}
        return {"snapshot_id": self._plan.snapshot_id, "rows": rows, **settings}


def _rank_and_world_size() -> tuple[int, int]:
    is_distributed = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if is_distributed else (0, 1)


def _number(name: str, value: Any, least: int = 0) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise Error(f"{name} must be a whole number from {least} up, not {value!r}", "invalid_argument")
    return operator.index(value)
