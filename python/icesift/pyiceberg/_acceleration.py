"""Puts icesift's steps in the place of PyIceberg's, and back."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any

from pyiceberg.expressions import BooleanExpression, parser
from pyiceberg.table import DataScan, FileScanTask

from . import _parser, _tasks

_log = logging.getLogger("icesift.pyiceberg")
_lock = threading.Lock()
_holders: set[object] = set()
_stock: dict[str, Callable[..., Any]] = {}


def _parse(expr: str) -> BooleanExpression:
    parsed = _parser.parse(expr)
    return _stock["parse"](expr) if parsed is None else parsed


def _plan_files_local(scan: DataScan) -> Iterable[FileScanTask]:
    try:
        return _tasks.plan(scan)
    except Exception as error:  # whatever the cause, the caller is owed PyIceberg's own answer or error
        _log.info("PyIceberg plans this scan itself: %s", error)
    tasks: Iterable[FileScanTask] = _stock["_plan_files_local"](scan)
    return tasks


# A scan that its catalog plans does not reach `_plan_files_local`.
_STEPS = [(parser, "parse", _parse), (DataScan, "_plan_files_local", _plan_files_local)]


def hold(holder: object) -> None:
    with _lock:
        if not _holders:
            for owner, name, step in _STEPS:
                _stock[name] = getattr(owner, name)
                setattr(owner, name, step)
        _holders.add(holder)


def release(holder: object) -> None:
    with _lock:
        if _holders == {holder}:
            for owner, name, _ in _STEPS:
                setattr(owner, name, _stock[name])
        _holders.discard(holder)
