"""Streams of batches that are safe to leave unfinished.

Only a Python iterator lets a reader raise `icesift.Error`. But Arrow, DuckDB and Polars read ahead on threads of
their own, and one that asks for the GIL while Python shuts down hangs or aborts the process. So we stop those first.
"""

import atexit
import os
import threading
import time
import weakref
from collections.abc import Iterator
from math import inf
from typing import Any, Generic, TypeVar

import pyarrow as pa

from . import _native
from ._error import Error

# No library says that it has stopped reading ahead. One that has not pulled for this long is taken to have.
_QUIET_SECONDS = 0.5
_POLL_SECONDS = 0.01

Batch = TypeVar("Batch")


def to_reader(schema: pa.Schema, batches: Iterator[pa.RecordBatch], is_shared: bool = False) -> pa.RecordBatchReader:
    """`is_shared` says at once what a first pull would show: that other threads than the main one read it."""
    return pa.RecordBatchReader.from_batches(schema, Stream(batches, is_shared))


class Stream(Generic[Batch]):
    def __init__(self, batches: Iterator[Batch], is_shared: bool) -> None:
        self._batches = batches
        self.is_cancelled = False
        self.process = os.getpid()
        self.is_shared = is_shared
        self.quiet_at = time.monotonic() + _QUIET_SECONDS
        # Unlike a WeakSet, this runs no Python code on the thread that drops the stream.
        _live.add(weakref.ref(self, _live.discard))

    def __iter__(self) -> "Stream[Batch]":
        return self

    def __next__(self) -> Batch:
        try:
            self.quiet_at = inf
            self.is_shared |= threading.get_ident() != threading.main_thread().ident
            if self.is_cancelled:
                raise Error("the scan was stopped, as Python is exiting", "cancelled")
            return next(self._batches)
        finally:
            self.quiet_at = time.monotonic() + _QUIET_SECONDS


_live: set[weakref.ref[Stream[Any]]] = set()


@atexit.register
def _stop_other_threads() -> None:
    streams = (reference() for reference in _live.copy())
    # A forked child has its parent's streams, but not the threads that read them.
    shared = [stream for stream in streams if stream and stream.is_shared and stream.process == os.getpid()]
    for stream in shared:
        stream.is_cancelled = True
    _native.cancel_waits(True)
    while any(time.monotonic() < stream.quiet_at for stream in shared):
        time.sleep(_POLL_SECONDS)
    # A later exit handler may still scan.
    _native.cancel_waits(False)
