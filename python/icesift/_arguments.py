"""Checks of what callers pass, so that a wrong argument is an `Error` that names it."""

import importlib
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._error import Error

StrPath = str | os.PathLike[str]


def path(given: StrPath) -> str:
    try:
        return os.fsencode(given).decode()
    except (TypeError, UnicodeError) as error:
        raise Error(f"{given!r} is not a path in UTF-8: {error}", "invalid_argument") from None


def local_folder(given: StrPath) -> str:
    """Absolute, with `~` expanded. An empty path or a URL stays as it is, to be refused."""
    text = path(given)
    return os.path.abspath(os.path.expanduser(text)) if text and "://" not in text else text


def mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise Error(f"{name} must be a mapping, not {type(value).__name__}", "invalid_argument")
    return dict(value or {})


def texts(given: object) -> object:
    """One text or a list of them, as a tuple. The native module refuses anything else by its name."""
    if given is None or isinstance(given, str):
        return () if given is None else (given,)
    return tuple(given) if isinstance(given, list) else given


def properties(name: str, given: object) -> list[tuple[str, str]]:
    """Values as text, lists joined by spaces, and nested mappings under dotted names, as in a configuration file."""
    pairs = []
    for key, value in mapping(name, given).items():
        if isinstance(value, Mapping):
            pairs += [(f"{key}.{inner}", text) for inner, text in properties(name, value)]
        elif isinstance(value, list | tuple):
            pairs.append((str(key), " ".join(map(str, value))))
        elif value is not None:
            pairs.append((str(key), str(value).lower() if isinstance(value, bool) else str(value)))
    return pairs


def open_options(
    relocate: Mapping[str, StrPath] | None = None,
    storage_options: Mapping[str, object] | None = None,
    allow_local_files: bool = False,
    metadata_cache_size: int | None = None,
    session: _native.Session | None = None,
) -> _native.Options:
    moves = [(path(old), path(new)) for old, new in mapping("relocate", relocate).items()]
    return _native.Options(
        moves, properties("storage_options", storage_options), allow_local_files, metadata_cache_size, session
    )


def require(library: str) -> None:
    """Fails unless an optional library is installed. Each has an extra of its name."""
    try:
        importlib.import_module(library)
    except ImportError as error:
        raise Error(f"this needs {library}: install icesift with its `{library}` extra", "unsupported") from error
