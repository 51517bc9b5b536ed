"""A table as a Polars LazyFrame."""

from collections.abc import Callable, Iterator

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from ._error import Error
from ._polars_filter import to_predicate
from ._scan import Scan

_FRAME_BYTES = 8 << 20
# Polars overflows the stack of its own threads, and so ends the process, at about 190 levels.
_MAX_LEVELS = 128


def lazy_frame(scan: Callable[..., Scan]) -> pl.LazyFrame:
    schema = scan().schema
    for field in schema:
        if _levels(field.type) > _MAX_LEVELS:
            limit = f"Polars takes at most {_MAX_LEVELS} levels, and a map counts as two"
            raise Error(f"column {field.name} nests too deeply: {limit}", "limit_exceeded")

    def read(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        # Polars counts its limit before its predicate, and a scan counts it after its filter.
        row_filter = to_predicate(predicate if limit is None else None, schema)
        names = schema.names if columns is None else columns
        rows = scan(row_filter=row_filter, selected_fields=names, limit=limit)
        for batches in _gathered(batch.select(names) for batch in rows.to_arrow_batch_reader()):
            frame = pl.DataFrame(pa.RecordBatchReader.from_batches(batches[0].schema, batches))
            yield frame if predicate is None else frame.filter(predicate)

    return register_io_source(read, schema=pl.Schema(schema), is_pure=True)


def _levels(data_type: pa.DataType) -> int:
    return 1 + max((_levels(data_type.field(index).type) for index in range(data_type.num_fields)), default=0)


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    """Polars plans the predicate anew for each frame, so frames grow. They start small, as a query may end early."""
    held, held_bytes, sent_bytes = [], 0, 0
    for batch in batches:
        held.append(batch)
        held_bytes += batch.get_total_buffer_size()
        if held_bytes >= min(4 * sent_bytes, _FRAME_BYTES):
            yield held
            held, held_bytes, sent_bytes = [], 0, sent_bytes + held_bytes
    if held:
        yield held
