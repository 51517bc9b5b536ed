"""A scan's rows as DuckDB reads them fastest: with strings as dictionaries, and with no Python between batches."""

from typing import NamedTuple

import pyarrow as pa

from ._scan import Scan


class Rows(NamedTuple):
    scan: Scan

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan._native.c_stream(dictionaries=True)

    @property
    def schema(self) -> pa.Schema:
        return self.scan._native.dictionary_schema()
