"""A LazyFrame that notices `sort(...).head(n)`, of which Polars tells a source neither the order nor the number.

It remembers the calls that made it. At `head`, it makes them again on a source that need give only the first rows.
Polars still filters and sorts those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import methodcaller
from typing import Any, NamedTuple

import polars as pl

# icesift goes back to the files for the first rows, which pays only if they are few.
_MAX_ROWS = 10_000


class Top(NamedTuple):
    order_by: list[str]
    limit: int
    # Then the source must be told of the filters, which it is not if a query turns Polars' optimizer off.
    is_filtered: bool


class _Origin(NamedTuple):
    source: Callable[[Top | None], pl.LazyFrame]
    calls: tuple[methodcaller, ...] = ()
    is_filtered: bool = False

    def replay(self, top: Top | None) -> pl.LazyFrame:
        return reduce(lambda frame, call: call(frame), self.calls, self.source(top))

    def first_rows(self, order_by: list[str] | None, limit: int) -> pl.LazyFrame | None:
        """A frame that has at least those, or `None` if the source can't be asked for them."""
        if order_by and 0 < limit <= _MAX_ROWS and _is_only_a_scan(self.replay(None)):
            return self.replay(Top(order_by, limit, self.is_filtered))
        return None


class LazyFrame(pl.LazyFrame):
    # Any method but those below makes a frame without these.
    _origin: _Origin | None = None
    # If the last call was a sort, which is then not among the origin's.
    _sort: tuple[methodcaller, list[str] | None] | None = None

    @classmethod
    def of(cls, source: Callable[[Top | None], pl.LazyFrame]) -> LazyFrame:
        return cls._with(source(None), _Origin(source))

    @classmethod
    def _with(cls, plain: pl.LazyFrame, origin: _Origin | None) -> LazyFrame:
        frame = cls.__new__(cls)
        frame._ldf, frame._origin = plain._ldf, origin
        return frame

    def _plain(self) -> pl.LazyFrame:
        return pl.LazyFrame._from_pyldf(self._ldf)

    def _unsorted_origin(self) -> _Origin | None:
        return None if self._sort else self._origin

    def _then(self, call: methodcaller, filters: bool) -> pl.LazyFrame:
        origin = self._unsorted_origin()
        origin = origin and _Origin(origin.source, (*origin.calls, call), origin.is_filtered or filters)
        return self._with(call(self._plain()), origin)

    def filter(self, *predicates: Any, **constraints: Any) -> pl.LazyFrame:
        return self._then(_call("filter", predicates, constraints), filters=True)

    def select(self, *expressions: Any, **named: Any) -> pl.LazyFrame:
        return self._then(_call("select", expressions, named), filters=False)

    def sort(self, by: Any, *more_by: Any, **options: Any) -> pl.LazyFrame:
        order_by = _order_by([*_listed(by), *more_by], options.get("descending"), options.get("nulls_last"))
        call = _call("sort", [by, *more_by], options)
        frame = self._with(call(self._plain()), self._unsorted_origin())
        frame._sort = call, order_by
        return frame

    def slice(self, offset: int, length: int | None = None) -> pl.LazyFrame:
        frame = self._plain()
        if self._origin and self._sort and length and offset >= 0:
            sort, order_by = self._sort
            if (first := self._origin.first_rows(order_by, offset + length)) is not None:
                frame = sort(first)
        return frame.slice(offset, length)

    def top_k(self, k: int, *, by: Any, reverse: Any = False) -> pl.LazyFrame:
        descending = [not it for it in _listed(reverse)] if isinstance(reverse, bool | list | tuple) else []
        return self._first_rows(by, descending, k).top_k(k, by=by, reverse=reverse)

    def bottom_k(self, k: int, *, by: Any, reverse: Any = False) -> pl.LazyFrame:
        descending = reverse if isinstance(reverse, bool | list | tuple) else []
        return self._first_rows(by, descending, k).bottom_k(k, by=by, reverse=reverse)

    def _first_rows(self, by: Any, descending: Any, limit: int) -> pl.LazyFrame:
        origin = self._unsorted_origin()
        first = origin.first_rows(_order_by(_listed(by), descending, True), limit) if origin else None
        return self._plain() if first is None else first


def _call(name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> methodcaller:
    """By the time that it is made again, an iterator would be empty, and the caller may have changed a list."""

    def kept(value: Any) -> Any:
        return list(value) if isinstance(value, list | Iterator) else value

    return methodcaller(name, *map(kept, arguments), **{key: kept(value) for key, value in keywords.items()})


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
