"""How far an epoch has got: for a whole rank, and for one of its workers."""

from dataclasses import dataclass
from typing import NamedTuple

import torch


@dataclass
class WorkerPlace:
    epoch: int
    # Whose rows it reads, of how many.
    worker: int
    workers: int
    # Those that it has given.
    batches: int


class Checkpoint(NamedTuple):
    epoch: int
    # The batches that the rank has taken from all its workers.
    step: int
    # How many workers gave those, or 0 if any number will do.
    workers: int

    def place_of(self, worker: int, workers: int) -> WorkerPlace:
        """A new loader begins with its first worker, which takes over from the one whose turn it was."""
        worker = (worker + self.step) % workers
        return WorkerPlace(self.epoch, worker, self.workers or workers, len(range(worker, self.step, workers)))


class Shared:
    """What a dataset shares with its copies in a loader's workers, which may outlive an epoch."""

    def __init__(self) -> None:
        self._numbers = torch.zeros(4, dtype=torch.int64).share_memory_()

    @property
    def start(self) -> Checkpoint:
        """Where the next pass begins."""
        return Checkpoint(*self._numbers[:3].tolist())

    @property
    def workers(self) -> int:
        """How many have read since then, or 0 if only the main process has."""
        return int(self._numbers[3])

    def begin(self, start: Checkpoint) -> None:
        self._numbers[:] = torch.tensor([*start, 0])

    def note_workers(self, workers: int) -> None:
        self._numbers[3] = workers
