"""A value as a literal, in icesift's SQL and in Spark's."""

import math
from datetime import datetime, timedelta

from .schemas import kind
from .values import UNITS_PER_DAY, to_text


def icesift_literal(type_, value):
    match kind(type_):
        case "string" | "uuid":
            return "'" + str(value).replace("'", "''") + "'"
        case "binary" | "fixed":
            return f"X'{value.hex()}'"
        case "float" | "double" if math.isinf(value):
            return f"'{to_text(value)}'"
        case "date":
            return f"DATE '{iso_timestamp(value * 86_400, 1)[:10]}'"
        case "time":
            return f"TIME '{iso_timestamp(value, 10**6)[11:]}'"
        case "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns":
            return f"'{iso_timestamp(value, UNITS_PER_DAY[type_] // 86_400)}'"
    return to_text(value)


def spark_literal(type_, value):
    match kind(type_):
        case "string" | "uuid":
            return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"
        case "float" | "double" | "decimal":
            return f"CAST('{to_text(value)}' AS {type_})"
        case "long":
            return f"{value}L"
        case "timestamp":
            return f"TIMESTAMP_NTZ '{iso_timestamp(value, 10**6)}'"
        case "timestamptz":
            return f"TIMESTAMP '{iso_timestamp(value, 10**6)}'"
    return icesift_literal(type_, value)


def iso_timestamp(units, units_per_second):
    seconds, fraction = divmod(units, units_per_second)
    whole = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return f"{whole.isoformat()}.{fraction:0{len(str(units_per_second - 1))}}"
