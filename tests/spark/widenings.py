"""Where icesift plans a file that Java skips, on purpose. In each case Java's pruning can lose rows.

Each rule says whether one term is excused for one file. Java must then plan the file without the excused terms.
"""

from generators.schemas import kind


def is_excused(term, file):
    return any(rule(term, file) for rule in (signed_uuids, signed_zero, wrapped_truncation, float_in_null_struct))


def signed_uuids(term, file):
    """UUIDs are ordered as unsigned bytes, but Java compares them, and merges their bounds, as signed."""
    needs_order = term.operation not in ("EQ", "NOT_EQ", "IN", "NOT_IN") or term.column.id in file.bounded
    return term.column.type == "uuid" and bool(term.values) and needs_order


def signed_zero(term, _file):
    """-0.0 equals 0.0, but to Java it is less."""
    return term.column.type in ("float", "double") and 0 in term.values


def wrapped_truncation(term, file):
    """The lowest ints and longs truncate to below their range, and wrap to a partition at its top."""
    transform, value = file.partition.get(term.column.id, ("", None))
    if term.column.type not in ("int", "long") or kind(transform) != "truncate" or value is None:
        return False
    width = int(transform.removeprefix("truncate[").removesuffix("]"))
    return bool(term.values) and any(value == -lowest - lowest % width for lowest in (-(2**31), -(2**63)))


def float_in_null_struct(term, _file):
    """Java leaves the rows in which a struct is null out of the null count of a float inside it."""
    return term.column.type in ("float", "double") and "." in term.column.name and term.operation == "IS_NULL"
