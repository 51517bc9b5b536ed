"""Measures a shuffled stream of `lineitem` against a plain one: its speed, its memory, its mixing, and resuming it."""

import argparse
from functools import partial
from pathlib import Path

import icesift
import numpy as np
from processes import in_new_process, peak_bytes, seconds_of

BATCH_SIZE, RUNS = 1024, 3
# A window of 0 stands for the plain stream.
WINDOWS = {"Plain": 0, "Shuffled": None, "Window of 4,194,304 rows": 1 << 22}


def stream(scan: icesift.Scan, window: int | None) -> icesift.Scan:
    return scan if window == 0 else scan.shuffle(7, window=window)


def epoch(scan: icesift.Scan) -> int:
    return sum(map(len, scan.to_arrow_batch_reader(BATCH_SIZE)))


def first_batch(scan: icesift.Scan, offset: int) -> object:
    return scan.to_arrow_batch_reader(BATCH_SIZE, offset).read_next_batch()


def growth(folder: Path, window: int | None) -> int:
    """How much an epoch adds to the peak of a process."""
    scan = stream(icesift.open(folder).scan(), window)
    before = peak_bytes()
    epoch(scan)
    return peak_bytes() - before


def mixing(folder: Path, window: int | None) -> tuple[float, float]:
    """The files in an average batch, and how far a batch's mean ship date strays, where a perfect shuffle has 1."""
    rows = stream(icesift.open(folder).scan(selected_fields=["_file", "l_shipdate"]), window).to_arrow()
    whole = len(rows) // BATCH_SIZE * BATCH_SIZE
    files = rows["_file"].combine_chunks().dictionary_encode().indices.to_numpy()[:whole].reshape(-1, BATCH_SIZE)
    days = rows["l_shipdate"].cast("int32").to_numpy()[:whole].reshape(-1, BATCH_SIZE)
    spread = days.mean(axis=1).std() / (days.std() / BATCH_SIZE**0.5)
    return float(np.mean([len(np.unique(batch)) for batch in files])), float(spread)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="where the tables of tables.py are")
    folder = parser.parse_args().dir.resolve() / "lineitem"
    whole = icesift.open(folder).scan()
    scans = {name: stream(whole, window) for name, window in WINDOWS.items()}
    turns = [{name: seconds_of(partial(epoch, scan)) for name, scan in scans.items()} for _ in range(RUNS)]
    seconds = {name: min(turn[name] for turn in turns) for name in scans}

    print("| Stream | An epoch | Speed | First batch at 90% | Memory | Files in a batch | Spread |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, window in WINDOWS.items():
        resuming = min(seconds_of(partial(first_batch, scans[name], whole.count() * 9 // 10)) for _ in range(RUNS))
        files, spread = mixing(folder, window)
        print(
            f"| {name} | {seconds[name]:.2f} s | {seconds['Plain'] / seconds[name]:.2f} "
            f"| {resuming / seconds[name]:.2f} of an epoch | {in_new_process(growth, folder, window) / 1e6:.0f} MB "
            f"| {files:.1f} | {spread:.1f} |",
            flush=True,
        )

    reading, sampling = (min(seconds_of(it.to_arrow) for _ in range(RUNS)) for it in (whole, whole.sample(0.01)))
    print(f"\nA sample of 1% takes {sampling / reading:.2f} of the time of reading all rows.")


if __name__ == "__main__":
    main()
