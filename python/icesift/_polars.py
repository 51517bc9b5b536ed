"""A table as a Polars LazyFrame.

It is a *dataset*, as Polars' own Iceberg tables are, whose one "file" is read by an *external reader*. Only a dataset
can tell Polars its number of rows, by which Polars orders its joins.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
from polars._plr import PyLazyFrame
from polars._utils.threading import FnPoolWrap
from polars.io.external_reader import FileReader, FileReaderBuilder, FilterExpr, ReaderCapabilities
from polars.io.scan_options._options import ScanOptions

from ._error import Error
from ._native import Predicate
from ._polars_filter import to_predicate
from ._polars_statistics import Statistics
from ._polars_top import LazyFrame, Top
from ._predicate import TRUE, all_of, exactly
from ._scan import Scan
from ._stream import Stream

_FRAME_BYTES = 256 << 10
# Polars overflows the stack of its own threads, and so ends the process, at about 190 levels.
_MAX_LEVELS = 128


def lazy_frame(scan: Callable[..., Scan]) -> pl.LazyFrame:
    for field in scan().schema:
        if _levels(field.type) > _MAX_LEVELS:
            limit = f"Polars takes at most {_MAX_LEVELS} levels, and a map counts as two"
            raise Error(f"column {field.name} nests too deeply: {limit}", "limit_exceeded")
    return LazyFrame.of(partial(_source, scan))


def _source(scan: Callable[..., Scan], top: Top | None) -> pl.LazyFrame:
    """With `top`, it may leave out all but the first rows of those that pass the filters."""
    return pl.LazyFrame._from_pyldf(PyLazyFrame.new_from_dataset_object(_Dataset(scan, top)))


def _levels(data_type: pa.DataType) -> int:
    return 1 + max((_levels(data_type.field(index).type) for index in range(data_type.num_fields)), default=0)


class _Dataset:
    def __init__(self, scan: Callable[..., Scan], top: Top | None) -> None:
        whole = scan()
        self._reader, self._totals = _Reader(scan, whole.schema, top), whole._native.totals()
        self._statistics = Statistics(scan, self._reader.schema())

    def schema(self) -> pa.Schema:
        return self._reader.arrow_schema

    def to_dataset_scan(
        self,
        *,
        projection: list[str] | None = None,
        filter_columns: list[str] | None = None,
        statistics_columns: list[str] | None = None,
        **_: object,
    ) -> tuple[pl.LazyFrame, str]:
        """The frame, and its version, which never changes."""
        options = ScanOptions(expand_paths=False)
        rows, may_have_deletes = self._totals or (0, True)
        # The total is only an estimate, but Polars would give it as the length of an unfiltered frame.
        if rows and (filter_columns or (projection != [] and not may_have_deletes)):
            options.row_count = (rows, 0)
            options.table_statistics = self._statistics.of(statistics_columns or [], filter_columns or [])
        frame = PyLazyFrame.new_from_external_reader_builder(
            sources=["icesift"], reader_builder=self._reader, schema=self._reader.schema(), scan_options=options
        )
        return pl.LazyFrame._from_pyldf(frame), "pinned"


class _Reader(FileReaderBuilder, FileReader):
    """It has no state, so it is its own builder."""

    def __init__(self, scan: Callable[..., Scan], schema: pa.Schema, top: Top | None) -> None:
        self._scan, self._top = scan, top
        self.arrow_schema = schema
        self._schema = pl.Schema(schema)

    def reader_capabilities(self) -> ReaderCapabilities:
        return ReaderCapabilities(pre_slice=True, supported_filter="partial")

    def build_file_reader(self, source: str | bytes, multi_scan_context: dict[Any, Any]) -> FileReader:
        return self

    def schema(self) -> pl.Schema:
        return self._schema

    def n_rows_in_file(self, limit: int | None = None) -> int:
        return self._scan(limit=limit).count()

    def collect_batches(
        self,
        *,
        columns: Sequence[str],
        row_index: tuple[str, int] | None,
        pre_slice: tuple[int, int | None] | None,
        filters: Sequence[FilterExpr],
        num_pipelines: int,
    ) -> Iterator[pl.DataFrame]:
        # Polars slices before it filters, and a scan counts its limit after its filter.
        terms = [to_predicate(term.expr, self.arrow_schema) for term in filters if pre_slice is None]
        scan = partial(self._scan, row_filter=all_of(term for term, _ in terms), selected_fields=exactly(columns))
        to_skip, length = pre_slice or (0, None)
        if self._top and columns and pre_slice is None and _are_all_its_filters(terms, self._top):
            return Stream(_first_frames(scan, self._top), is_shared=True)
        limited = scan(limit=None if length is None else to_skip + length)
        return Stream(_skipping(to_skip, _frames(limited) if columns else _count(limited)), is_shared=True)


def _are_all_its_filters(terms: list[tuple[Predicate, bool]], top: Top) -> bool:
    were_pushed_down = not top.is_filtered or any(term is not TRUE for term, _ in terms)
    return were_pushed_down and all(is_exact for _, is_exact in terms)


def _first_frames(scan: Callable[..., Scan], top: Top) -> Iterator[pl.DataFrame]:
    """Or all of them, if icesift can't sort by such a key, or the first rows would outgrow its memory budget."""
    try:
        frames = iter(list(_frames(scan(order_by=top.order_by, limit=top.limit))))
    except Error as error:
        if error.kind not in ("invalid_argument", "limit_exceeded"):
            raise
        frames = _frames(scan())
    yield from frames


def _skipping(rows: int, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        if rows < frame.height:
            yield frame.slice(rows) if rows else frame
        rows = max(0, rows - frame.height)


def _count(scan: Scan) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(height=scan.count())


def _frames(scan: Scan) -> Iterator[pl.DataFrame]:
    """Each frame costs a turn in Python, so small batches are gathered. Not at first, as a query may end early."""
    batches, size = scan._native.batches(), 0
    while (taken := batches.take(size)) is not None:
        yield pl.DataFrame(taken)
        size = min(2 * size + 1024, _FRAME_BYTES)


def _call_unpooled(call: Any, *arguments: Any, **keywords: Any) -> Any:
    """Polars calls a source on a pool of Python's threads, which ends with the main thread. A query from a thread that
    lives longer would fail, and an unfinished one would hang the exit. So our own objects, and no others, bypass it.
    """
    is_ours = any(isinstance(it, _Dataset | _Reader | Stream) for it in (getattr(call.f, "__self__", None), *arguments))
    return call.f(*arguments, **keywords) if is_ours else _call_pooled(call, *arguments, **keywords)


_call_pooled = FnPoolWrap.__call__
FnPoolWrap.__call__ = _call_unpooled  # type: ignore[method-assign, assignment]
