"""Where icesift plans a file that Java skips, on purpose. Either Java's pruning can lose rows there, or the file's
metadata looks like what another writer gets wrong.

Each rule says whether one term is excused for one file. Java must then plan the file without the excused terms.
"""

from generators.schemas import kind

MICROS_PER_DAY = 86_400_000_000


def is_excused(term, file):
    return float_in_null_struct(term) or (bool(term.values) and any(rule(term, file) for rule in RULES))


def float_in_null_struct(term):
    """Java leaves the rows in which a struct is null out of the null count of a float inside it."""
    return term.column.type in ("float", "double") and "." in term.column.name and term.operation == "IS_NULL"


def signed_uuids(term, file):
    """UUIDs are ordered as unsigned bytes, but Java compares them, and merges their bounds, as signed."""
    needs_order = term.operation not in ("EQ", "NOT_EQ", "IN", "NOT_IN") or term.column.id in file.bounds
    return term.column.type == "uuid" and needs_order


def signed_zero(term, _file):
    """-0.0 equals 0.0, but to Java it is less."""
    return term.column.type in ("float", "double") and 0 in term.values


def wrapped_truncation(term, file):
    """The lowest ints and longs truncate to below their range, and wrap to a partition at its top."""
    return term.column.type in ("int", "long") and any(
        value == -lowest - lowest % int(transform.removeprefix("truncate[").removesuffix("]"))
        for transform, value in partitions(term, file, "truncate")
        for lowest in (-(2**31), -(2**63))
    )


def misfiled_time(term, file):
    """A time before 1970 may be in a neighbouring partition, or in one at the top of 16 bits."""
    dates, hours = partitions(term, file, "year", "month", "day"), partitions(term, file, "hour")
    return any(value < 0 or 2**15 <= value < 2**16 for _, value in dates) or any(value < 24 for _, value in hours)


def misfiled_bucket(term, file):
    """DuckDB hashes UUIDs and nanoseconds in its own way."""
    return (term.column.type == "uuid" or term.column.type.endswith("_ns")) and bool(partitions(term, file, "bucket"))


def coarser_unit(term, file):
    """Times that make sense in a coarser unit may be in that unit."""
    if term.column.type == "time":
        least, most = 0, MICROS_PER_DAY
    elif term.column.type.endswith("_ns"):
        least, most = -(2**63), 2**63 - 1
    else:
        least, most = -719_165 * MICROS_PER_DAY, 2_932_898 * MICROS_PER_DAY
    ends = time_bounds(term, file)
    return bool(ends) and all(least <= end * 1000 <= most for end in ends)


def imprecise_timestamp(term, file):
    """A bound of whole milliseconds may have been cut, and one in nanoseconds may have a stray fraction."""
    if term.column.type == "time" or not (ends := time_bounds(term, file)):
        return False
    (lower, upper), is_nanos = ends, term.column.type.endswith("_ns")
    millisecond = 10**6 if is_nanos else 10**3
    below = 10**9 + millisecond if is_nanos else millisecond * (lower < 0 and lower % millisecond == 0)
    above = millisecond * (upper % millisecond == 0)
    return any(lower - below < value <= lower or upper <= value < upper + above for value in term.values)


def cut_upper_bound(term, file):
    """An upper bound of about 16 bytes or characters may be only the start of a value."""
    if term.column.type not in ("string", "binary") or term.column.id not in file.bounds:
        return False
    _, upper = file.bounds[term.column.id]
    values = [value.encode() if isinstance(value, str) else value for value in term.values]
    may_be_cut = 13 <= len(upper) <= 16 or len(upper.decode(errors="replace")) == 16
    return may_be_cut and any(value.startswith(upper) for value in values)


RULES = [
    signed_uuids,
    signed_zero,
    wrapped_truncation,
    misfiled_time,
    misfiled_bucket,
    coarser_unit,
    imprecise_timestamp,
    cut_upper_bound,
]


def partitions(term, file, *kinds):
    """The file's numeric partition values that are made from the term's column, each with its transform."""
    own = [(transform, value) for source, transform, value in file.partition if source == term.column.id]
    return [(transform, value) for transform, value in own if kind(transform) in kinds and value is not None]


def time_bounds(term, file):
    """Bounds of four bytes are from when the column was a date."""
    bounds = file.bounds.get(term.column.id, []) if term.column.type.startswith("time") else []
    return [int.from_bytes(bound, "little", signed=True) for bound in bounds if len(bound) == 8]
