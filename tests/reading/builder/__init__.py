"""Writes Iceberg tables. It checks nothing, so a test can make any part of one wrong."""

from .table import Table
from .types import bound, columns, field, list_of, map_of, struct_of

__all__ = ["Table", "bound", "columns", "field", "list_of", "map_of", "struct_of"]
