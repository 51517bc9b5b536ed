"""The jobs that the benchmarks time, on the tables of tables.py and spark_tables.py."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

METADATA = "metadata/v1.metadata.json"


@dataclass(frozen=True)
class Case:
    table: str
    # "plan" lists tasks with their residuals, "count" returns a number, and "read" and "aggregate" return Arrow.
    job: str
    where: str
    columns: tuple[str, ...]
    order_by: tuple[str, ...] = ()
    limit: int | None = None
    group_by: tuple[str, ...] = ()
    # Each run fills the filter's `{}` with the next of these, so that remembering an answer is of no use.
    constants: tuple[object, ...] = ()
    # The table stays open, and every engine's caches are on.
    is_warm: bool = False
    # icesift indexes this column beforehand.
    index: str | None = None

    def at(self, run: int) -> "Case":
        if not self.constants:
            return self
        return replace(self, where=self.where.format(self.constants[run % len(self.constants)]), constants=())


def newest_metadata(folder: Path) -> str:
    """Its path within a table's folder."""
    return f"metadata/v{(folder / 'metadata/version-hint.text').read_text().strip()}.metadata.json"


def branches(count: int) -> str:
    """A filter of 3 * count leaves over one partition column and two data columns."""
    return " OR ".join(f"(event_day >= {3 * i % 7} AND region = {i} AND score > {10 * i})" for i in range(count))


# The ids of the three files of `listed` that exist, and ids that no file has.
NEEDLES = [first + i for first in (123_400, 7_777_700, 15_000_100) for i in range(100)]
ABSENT = [-1 - 3 * i for i in range(350)] + [10**12 + 3 * i for i in range(350)]
Q6 = (
    "l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'"
    " AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24"
)
ALL = ("*",)
TRACES = tuple(hashlib.md5(str(50_021 * run).encode()).hexdigest() for run in range(1, 30))


def again(table: str, where: str, first: int, columns: tuple[str, ...]) -> Case:
    return Case(table, "read", where, columns, constants=tuple(range(first, first + 30)), is_warm=True)


CASES = {
    "residual-15-repeated": Case("repeated", "plan", branches(5), ALL),
    "residual-15-unique": Case("unique", "plan", branches(5), ALL),
    "residual-66-repeated": Case("repeated", "plan", branches(22), ALL),
    "residual-66-unique": Case("unique", "plan", branches(22), ALL),
    "plan-all": Case("listed", "plan", "true", ALL),
    "plan-needle": Case("listed", "read", "id = 7777742", ("id", "s0")),
    "plan-needle-py": Case("listed_py", "read", "id = 7777742", ("id", "s0")),
    "plan-in-1000": Case("listed", "read", f"id IN ({', '.join(map(str, NEEDLES + ABSENT))})", ("id", "s0")),
    "read-q6": Case("lineitem", "read", Q6, ("l_orderkey", "l_extendedprice", "l_discount")),
    "read-dict": Case(
        "lineitem",
        "read",
        "l_shipmode IN ('AIR', 'RAIL') AND l_shipinstruct = 'NONE' AND l_returnflag = 'R'",
        ("l_orderkey", "l_shipmode", "l_extendedprice"),
    ),
    "read-point": Case("lineitem", "read", "l_partkey = 123456", ALL),
    "read-cross": Case(
        "lineitem", "read", "l_receiptdate < l_commitdate AND l_linenumber = 7", ("l_orderkey", "l_quantity")
    ),
    "read-like": Case("lineitem", "read", "l_comment LIKE '%special%requests%'", ("l_orderkey",)),
    "read-year": Case("lineitem", "read", "l_shipdate >= '1995-01-01' AND l_shipdate < '1996-01-01'", ALL),
    "read-nested": Case("events", "read", "device.os = 'ios' AND country = 'AR' AND amount > 50", ("user_id", "url")),
    "count-days": Case("events", "count", "ts >= '2024-02-01T12:00:00' AND ts < '2024-07-01T00:00:00'", ALL),
    "deletes-position": Case("position", "read", "balance < 0.25", ALL),
    "deletes-equality": Case("equality", "read", "balance < 0.25", ALL),
    "nested-map": Case("logs", "read", "attributes['tenant'] = 'tenant-77'", ("user_id", "ts")),
    "nested-list": Case("logs", "read", "array_contains(tags, 'flag-7')", ("user_id", "ts")),
    "top-latest": Case("logs", "read", "level = 'ERROR' AND status >= 201", ALL, ("ts DESC",), 20),
    "top-slowest": Case("logs", "read", "user_id > 1", ALL, ("latency_ms DESC",), 10),
    "top-price": Case("lineitem", "read", "l_orderkey > 1", ALL, ("l_extendedprice DESC", "l_orderkey"), 10),
    "agg-fresh": Case("logs", "aggregate", "true", ("count(*)", "min(ts)", "max(ts)")),
    "agg-days": Case("logs", "aggregate", "true", ("count(*)",), group_by=("date_trunc('day', ts)",)),
    "agg-last-seen": Case("logs", "aggregate", "service = 'service-3'", ("max(ts)",)),
    "agg-services": Case("logs", "aggregate", "status >= 400", ("count(*)", "sum(user_id)"), group_by=("service",)),
    "again-needle": again("listed", "id = {}", 7_777_710, ("id", "s0")),
    "again-q6": again("lineitem", Q6.replace("24", "{}"), 20, ("l_orderkey", "l_extendedprice", "l_discount")),
    "again-point": again("lineitem", "l_partkey = {}", 123_456, ALL),
    "again-search": again("logs", "message LIKE '%/{} from%'", 4_242, ("user_id", "message")),
    "find-trace": Case("logs", "read", "trace_id = '{}'", ALL, constants=TRACES, index="trace_id"),
    "find-user": Case(
        "logs", "read", "user_id = {}", ("user_id", "ts"), constants=tuple(range(424_242, 424_272)), index="user_id"
    ),
}
