"""Top N and aggregates on random tables, whose statistics, deletes and layouts give them every chance to go wrong."""

from collections import Counter
from decimal import Decimal
from random import Random

from caching import InEveryCache

from .builder import bound, columns, field, struct_of
from .builder.files import METRICS
from .checks import NAN
from .questions import check_at_random

DAY = 86_400_000_000
FIRST_DAY = 19_723
FIELDS = [
    *columns(id="int", ts="timestamp", k="int", x="double", s="string", d="decimal(9, 2)", b="boolean"),
    field(8, "p", struct_of(field(9, "f", "float"))),
]
SPECS = {
    (): lambda day, k: (),
    ("day(ts)",): lambda day, k: (day,),
    ("identity(k)",): lambda day, k: (k,),
    ("day(ts)", "truncate[2](k)"): lambda day, k: (day, k and k // 2 * 2),
}
NUMBERS = ["id", "k", "x", "d", "p.f", "late", "k * 2 - id"]
VALUES = [*NUMBERS, "ts", "ts", "s", "b", "date_trunc('day', ts)", "ts::date", "upper(s)", "x > 0", "_row_id", "_pos"]
FILTERS = ["true"] * 4 + ["k > 1", "x >= 0", "s IS NOT NULL", "ts >= '2024-01-03 06:00'", "id % 3 = 0", "s LIKE '%b%'"]
WORDS = ["", "a", "ab", "b", "é", *(f"a-long-common-prefix-{n}" for n in range(3))]


class RandomTable:
    def __init__(self, create, random):
        self.random, self.table, self.files, self.next_id = random, create(FIELDS, version=3), [], 0
        for commit in range(6):
            if commit == 3:
                widened = [field(3, "k", "long") if each["name"] == "k" else each for each in FIELDS]
                self.table.evolve([*widened, field(10, "late", "long", default=random.choice([None, 2]))])
            spec = random.choice(list(SPECS))
            self.table.partition_by(*spec)
            added = [self.data_file(spec) for _ in range(random.randint(1, 3))]
            self.table.commit(*added, *self.deletes(SPECS[spec](FIRST_DAY, 1)))
            self.files += added

    def column(self, choices, count):
        """Few values or many, perhaps sorted, and perhaps with nulls."""
        random = self.random
        pool = random.sample(choices, min(len(choices), random.choice([1, 3, 100])))
        values = random.choices(pool, k=count)
        if random.random() < 0.4:
            values.sort(key=lambda value: (value != value, value), reverse=random.random() < 0.5)
        nulls = random.choice([0, 0, 0, 0.2, 1])
        return [None if random.random() < nulls else value for value in values]

    def data_file(self, spec):
        random, count = self.random, self.random.choice([1, 10, 60])
        day, k = FIRST_DAY + random.randrange(4), random.choice([1, 2, 3, 5, None])
        hours = [day * DAY + hour * DAY // 24 for hour in range(24 if "day(ts)" in spec else 48)]
        floats = [NAN, -NAN, 0.0, -0.0, 1.5, -2.25, 8.0, float("inf")][random.choice([0, 2, 4]) :]
        self.next_id += count
        values = {
            "id": [*range(self.next_id - count, self.next_id)],
            "ts": sorted(random.choices(hours, k=count)) if "day(ts)" in spec else self.column(hours, count),
            "k": [k] * count if any("(k)" in part for part in spec) else self.column([*range(-3, 9)], count),
            "x": self.column(floats, count),
            "s": self.column(WORDS, count),
            "d": self.column([Decimal(n) / 4 for n in range(-9, 9)], count),
            "b": self.column([False, True], count),
            "p": [random.choice([None, {"f": f}, {"f": f}, {"f": f}]) for f in self.column(floats, count)],
        }
        if len(self.table.fields) > len(FIELDS):
            values["late"] = self.column([*range(5)], count)
        layout = {
            "row_group_size": random.choice([7, 25, 100]),
            "max_rows_per_page": random.choice([2, 5, 100]),
            "use_dictionary": random.random() < 0.6,
            "write_statistics": random.random() < 0.85,
            "write_page_index": random.random() < 0.7,
        }
        return self.with_poorer_metrics(self.table.data(*SPECS[spec](day, k), parquet=layout, **values))

    def with_poorer_metrics(self, file):
        lower, upper = file["lower_bounds"].get(5, b""), file["upper_bounds"].get(5, b"")
        if len(lower) > 16:
            file["lower_bounds"][5] = lower[:16]
        if len(upper) > 16:
            # Some writers round a cut bound up, and some don't.
            file["upper_bounds"][5] = self.random.choice([upper[:16], bound("string", "a-long-common-ps")])
        return file | {name: None for name in METRICS if self.random.random() < 0.1}

    def deletes(self, partition):
        random, table = self.random, self.table
        if not self.files or random.random() < 0.3:
            return []
        file = self.files.pop(random.randrange(len(self.files)))
        positions = random.sample(range(file["record_count"]), random.choice([1, file["record_count"] // 2 + 1]))
        return random.choice(
            [
                lambda: [table.position_deletes(*((file, position) for position in positions))],
                lambda: table.vectors((file, positions)),
                lambda: [table.equality_deletes(*partition, id=random.sample(range(self.next_id), 2))],
                lambda: [table.equality_deletes(*partition, s=[random.choice([*WORDS, None])])],
            ]
        )()


def test_both_sinks_agree_with_a_plain_scan(create):
    spared = Counter()
    for seed in range(12):
        random = Random(seed)
        table = InEveryCache(RandomTable(create, random).table.save())
        for _ in range(25):
            ordered, scan, aggregates, keys = check_at_random(table, random.choice(FILTERS), random, VALUES, NUMBERS)
            for report in (ordered.explain(True), scan.explain(True, aggregates=aggregates, group_by=keys)):
                analysis = report.to_dict()["analysis"]
                spared.update(
                    (how, level) for how in ("skipped", "answered") for level, n in analysis[how].items() if n
                )
    # The test has met each way of not reading rows.
    assert len(spared) == 7, spared
    assert min(spared.values()) >= 3, spared
