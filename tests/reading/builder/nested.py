"""Deeply nested columns."""

from itertools import cycle, islice

from .types import field, list_of, map_of, struct_of


def nested_column(kinds, levels):
    """A type of this many levels, and rows with a null at each of them and at none."""
    type, values = "int", [7, None]
    for level, kind in enumerate(islice(cycle(kinds), levels - 1)):
        id = 10 + 2 * level
        match kind:
            case "struct":
                type = struct_of(field(id, "f", type), field(id + 1, "n", "int", required=True))
                values = [{"f": value, "n": level} for value in values]
            case "list":
                type, values = list_of(id, type), [[value, None] for value in values]
            case "map":
                type, values = map_of(id, "int", id + 1, type), [[(level, value)] for value in values]
        values.append(None)
    return type, values
