"""Random values of each primitive type. Dates and times are counts of their unit since 1970."""

import math
import struct
from decimal import Context, Decimal
from uuid import UUID

from .schemas import kind, parameters

EXACT = Context(prec=50)
MICROS_PER_DAY = 86_400 * 10**6
UNITS_PER_DAY = {
    "date": 1,
    "timestamp": MICROS_PER_DAY,
    "timestamptz": MICROS_PER_DAY,
    "timestamp_ns": MICROS_PER_DAY * 1000,
    "timestamptz_ns": MICROS_PER_DAY * 1000,
}
# Days that start a year or a month, and some that don't, on both sides of 1970.
DAYS = [-25_567, -365, -31, -7, -1, 0, 0, 1, 31, 365, 11_016, 19_723, 19_782]
# Prefixes of each other, longer than a bound, hard to round up, or escaped in a path or a pattern.
WORDS = ["", "a", "ab", "abc", "abd", "b", "Z", "é", "éa", "日本語", "😀", "\uffee", "null", "a b/c%_", "it's\\"]
WORDS += ["a" * 16, "a" * 17, "a" * 15 + "éx", "\U0010ffff" * 17]
BYTES = [b"", b"\0", b"\0\0", b"a", b"ab", b"\x7f", b"\x80", b"\xff", b"\xff\xff", b"a\xff\xff", b"\xff" * 17]
FLOATS = [0.0, -0.0, 0.1, -1.5, 16_777_216.0, 1e-45, 3.4028234e38, -3.4028234e38, math.inf, -math.inf]


def limits(type_):
    """The least and greatest of a type that is stored as an integer."""
    match kind(type_):
        case "int":
            return -(2**31), 2**31 - 1
        case "long":
            return -(2**63), 2**63 - 1
        case "decimal":
            # Java can't write a partition that truncates to below the type's range.
            return 10 - 10 ** parameters(type_)[0], 10 ** parameters(type_)[0] - 1
        case "time":
            return 0, MICROS_PER_DAY - 1
        case "timestamp_ns" | "timestamptz_ns":
            # Java overflows in the lowest second.
            return -(2**63) + 10**9, 2**63 - 1
    # The years 1 to 9999.
    return -719_162 * UNITS_PER_DAY[type_], 2_932_897 * UNITS_PER_DAY[type_] - 1


def random_value(rng, type_):
    match kind(type_):
        case "boolean":
            return rng.random() < 0.5
        case "float" | "double":
            return rounded(type_, rng.choice([rng.choice(FLOATS), rng.uniform(-100, 100)]))
        case "string":
            return rng.choice(WORDS)
        case "binary":
            return rng.choice(BYTES)
        case "fixed":
            return bytes(rng.choices(b"\0\1a\x7f\x80\xff", k=parameters(type_)[0]))
        case "uuid":
            return UUID(int=rng.choice([0, 2**63, 2**127 - 1, 2**127, 2**128 - 1, rng.getrandbits(128)]))
    low, high = limits(type_)
    if rng.random() < 0.3:
        return from_integer(type_, rng.choice([low, high, rng.randint(low, high)]))
    if day := UNITS_PER_DAY.get(type_):
        return rng.choice(DAYS) * day + rng.choice([0, 0, day // 24, rng.randrange(day)])
    return from_integer(type_, rng.choice([0, 10, -10, 128, -128, 32_768, rng.randint(-1000, 1000)]))


def nearby(type_, value, steps):
    """The value this many small steps away, or the nearest that the type holds."""
    match kind(type_):
        case "boolean":
            return value ^ (steps % 2 == 1)
        case "float" | "double":
            return rounded(type_, value + steps / 4 if steps else value)
        case "string":
            return value + str(steps) if steps > 0 else value[: steps or None]
        case "binary":
            return value + steps.to_bytes(2) if steps > 0 else value[: steps or None]
        case "fixed":
            return ((int.from_bytes(value) + steps) % 256 ** len(value)).to_bytes(len(value))
        case "uuid":
            return UUID(int=(value.int + steps) % 2**128)
        case "decimal":
            value = int(value.scaleb(parameters(type_)[1], EXACT))
    return from_integer(type_, value + steps)


def from_integer(type_, integer):
    low, high = limits(type_)
    integer = min(max(integer, low), high)
    return Decimal(integer).scaleb(-parameters(type_)[1], EXACT) if kind(type_) == "decimal" else integer


def rounded(type_, number):
    return struct.unpack("f", struct.pack("f", number))[0] if type_ == "float" else number


def to_text(value):
    """As Values.java parses it."""
    match value:
        case bytes():
            return value.hex()
        case float():
            return repr(value).replace("inf", "Infinity")
        case Decimal():
            return format(value, "f")
        case dict():
            return {name: to_text(member) for name, member in value.items()}
        case list():
            return [to_text(element) for element in value]
    return None if value is None else str(value)


def from_text(type_, text):
    match kind(type_):
        case _ if text is None:
            return None
        case "boolean":
            return text == "true"
        case "float" | "double":
            return rounded(type_, float(text))
        case "fixed" | "binary":
            return bytes.fromhex(text)
    return {"string": str, "decimal": Decimal, "uuid": UUID}.get(kind(type_), int)(text)
