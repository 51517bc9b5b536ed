"""A LazyFrame that notices `sort(...).head(n)`, of which Polars tells a source neither the order nor the number.

It remembers the calls that made it. At `head`, it makes them again on a source that need give only the first rows.
Polars still filters and sorts those.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import polars as pl

# Beyond this, Polars' own top N is as fast.
_MAX_ROWS = 10_000


class Top(NamedTuple):
    order_by: list[str]
    limit: int


class _Origin(NamedTuple):
    source: Callable[[Top | None], pl.LazyFrame]
    calls: tuple[Callable[[pl.LazyFrame], pl.LazyFrame], ...] = ()
    # If the last call was a sort by plain columns.
    order_by: list[str] | None = None

    def replay(self, top: Top | None, calls: slice = slice(None)) -> pl.LazyFrame:
        frame = self.source(top)
        for call in self.calls[calls]:
            frame = call(frame)
        return frame


class LazyFrame(pl.LazyFrame):
    # Any method but those below makes a frame without one.
    _origin: _Origin | None = None

    @classmethod
    def of(cls, source: Callable[[Top | None], pl.LazyFrame]) -> LazyFrame:
        return cls._with(source(None), _Origin(source))

    @classmethod
    def _with(cls, plain: pl.LazyFrame, origin: _Origin) -> LazyFrame:
        frame = cls.__new__(cls)
        frame._ldf, frame._origin = plain._ldf, origin
        return frame

    def _then(self, name: str, arguments: Sequence[Any], keywords: Any, order: list[str] | None = None) -> pl.LazyFrame:
        # An iterator would be empty when the call is made again.
        arguments = [list(it) if hasattr(it, "__next__") else it for it in arguments]
        call = methodcaller(name, *(it.copy() if isinstance(it, list) else it for it in arguments), **keywords)
        plain: pl.LazyFrame = call(pl.LazyFrame._from_pyldf(self._ldf))
        if self._origin is None or self._origin.order_by:
            return plain
        return self._with(plain, self._origin._replace(calls=(*self._origin.calls, call), order_by=order))

    def filter(self, *predicates: Any, **constraints: Any) -> pl.LazyFrame:
        return self._then("filter", predicates, constraints)

    def select(self, *expressions: Any, **named: Any) -> pl.LazyFrame:
        return self._then("select", expressions, named)

    def sort(self, by: Any, *more_by: Any, **options: Any) -> pl.LazyFrame:
        order_by = _order_by([*_listed(by), *more_by], options.get("descending"), options.get("nulls_last"))
        return self._then("sort", [by, *more_by], options, order_by)

    def slice(self, offset: int, length: int | None = None) -> pl.LazyFrame:
        origin, frame = self._origin, pl.LazyFrame._from_pyldf(self._ldf)
        is_few = length is not None and offset >= 0 and 0 < length <= _MAX_ROWS - offset
        if origin and origin.order_by and is_few and _is_only_a_scan(origin.replay(None, slice(-1))):
            frame = origin.replay(Top(origin.order_by, offset + (length or 0)))
        return frame.slice(offset, length)

    def top_k(self, k: int, *, by: Any, reverse: Any = False) -> pl.LazyFrame:
        descending = [not it for it in reverse] if isinstance(reverse, Sequence) else not reverse
        return self.sort(by, descending=descending, nulls_last=True).head(k)

    def bottom_k(self, k: int, *, by: Any, reverse: Any = False) -> pl.LazyFrame:
        return self.sort(by, descending=reverse, nulls_last=True).head(k)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _order_by(keys: list[Any], descending: Any, nulls_last: Any) -> list[str] | None:
    """`None` unless each key is a plain column."""
    columns = [pl.col(key) if isinstance(key, str) else key for key in keys]
    descending, nulls_last = (
        flags * len(keys) if len(flags) == 1 else flags for flags in map(_listed, (descending, nulls_last))
    )
    are_columns = all(isinstance(it, pl.Expr) and it.meta.is_column() for it in columns)
    if not are_columns or not len(keys) == len(descending) == len(nulls_last):
        return None
    names = ('"' + it.meta.output_name().replace('"', '""') + '"' for it in columns)
    return [
        f"{name} {'DESC' if down else 'ASC'} NULLS {'LAST' if last else 'FIRST'}"
        for name, down, last in zip(names, descending, nulls_last, strict=True)
    ]


def _is_only_a_scan(frame: pl.LazyFrame) -> bool:
    """Whether Polars pushes all of it down, so that the source is told of every filter, and no column is computed."""
    try:
        steps = [line.strip() for line in frame.explain().splitlines()]
    except pl.exceptions.PolarsError:
        return False  # The query will fail in its own time.
    return next(step for step in steps if not step.startswith("simple π")).startswith("ExternalReaderBuilder SCAN")
