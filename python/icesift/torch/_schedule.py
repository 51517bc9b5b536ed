"""Which rows each rank and each worker takes in an epoch. It is arithmetic alone, so every process agrees."""

from typing import NamedTuple

from .._error import Error


class Schedule(NamedTuple):
    """One rank's batches, counted in the order of their rows."""

    rows: int
    batch_size: int
    rank: int
    world_size: int

    @property
    def steps(self) -> int:
        """The number of batches, which is the same for every rank."""
        return -(-self.rows // (self.world_size * self.batch_size))

    def check(self) -> None:
        if self.rows // self.world_size < self.steps:
            batches = f"{self.rows} rows in batches of {self.batch_size}"
            raise Error(f"{batches} can't give each of {self.world_size} ranks as many steps", "invalid_argument")

    def batches_of(self, worker: int, workers: int) -> range:
        """A loader asks its workers in turn, so the first may have a batch more than the last."""
        return _part(self.steps, worker, workers)

    def start_of(self, batch: int) -> int:
        """The place of its first row in the scan. The batch after the last starts where the rank's rows end."""
        own = _part(self.rows, self.rank, self.world_size)
        # A rank with a row fewer than the others would run out a step early, so it splits its last batch.
        if batch == self.steps - 1 and len(own) == batch * self.batch_size:
            return own.stop - self.batch_size // 2
        return min(own.stop, own.start + batch * self.batch_size)


def _part(amount: int, index: int, parts: int) -> range:
    """The first parts are one larger than the last, if any are."""
    start, stop = (amount // parts * at + min(at, amount % parts) for at in (index, index + 1))
    return range(start, stop)
