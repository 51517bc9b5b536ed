"""The bounds of a table's columns, from which Polars guesses how many distinct keys a join has."""

from collections.abc import Callable

import polars as pl

from ._predicate import exactly
from ._scan import Scan


class Statistics:
    """Finding bounds reads every manifest, so they are kept."""

    def __init__(self, scan: Callable[..., Scan], schema: pl.Schema) -> None:
        self._scan, self._schema = scan, schema
        self._bounds: dict[str, tuple[int | None, int | None]] = {}

    def of(self, keys: list[str], filtered: list[str]) -> pl.DataFrame | None:
        """One row, as Polars has for each file. It must have the filtered columns too, though it need say nothing."""
        integers = [name for name in keys if self._schema[name].is_integer()]
        if not integers:
            return None
        if missing := [name for name in integers if name not in self._bounds]:
            for name, row in zip(missing, self._scan(selected_fields=exactly(missing))._native.bounds(), strict=True):
                self._bounds[name] = (row["min"][0].as_py(), row["max"][0].as_py()) if row else (None, None)
        cells = [pl.Series("len", [None], pl.UInt32)]
        for name in dict.fromkeys(keys + filtered):
            kind, (lower, upper) = self._schema[name], self._bounds.get(name, (None, None))
            cells.append(pl.Series(f"{name}_nc", [None], _null_count_type(kind)))
            cells += pl.Series(f"{name}_min", [lower], kind), pl.Series(f"{name}_max", [upper], kind)
        return pl.DataFrame(cells)


def _null_count_type(kind: object) -> pl.DataType:
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _null_count_type(field.dtype) for field in kind.fields})
    return pl.UInt32()
