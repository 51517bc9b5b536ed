"""Random filters, each of which can be written for icesift, for Spark and for Iceberg's library."""

from dataclasses import dataclass

from .literals import icesift_literal, spark_literal
from .schemas import Column, kind
from .values import nearby, random_value, to_text

SQL = {"EQ": "=", "NOT_EQ": "!=", "LT": "<", "GT_EQ": ">=", "GT": ">", "LT_EQ": "<="}
PAIRS = [("EQ", "NOT_EQ"), ("LT", "GT_EQ"), ("GT", "LT_EQ"), ("IN", "NOT_IN"), ("IS_NULL", "NOT_NULL")]
PAIRS += [("STARTS_WITH", "NOT_STARTS_WITH"), ("AND", "OR")]
OPPOSITE = dict(PAIRS) | {second: first for first, second in PAIRS}
TRUE = ["AND", []]


@dataclass
class Term:
    """A test that Iceberg's library has too, under the name that it has there."""

    operation: str
    column: Column
    values: list

    def sql(self, literal):
        name, literals = self.column.name, [literal(self.column.type, value) for value in self.values]
        match self.operation:
            case "IS_NULL":
                return f"{name} IS NULL"
            case "NOT_NULL":
                return f"{name} IS NOT NULL"
            case "IN" | "NOT_IN":
                return f"{name} {self.operation.replace('_', ' ')} ({', '.join(literals)})"
            case "STARTS_WITH":
                prefix = self.values[0].replace("%", "!%").replace("_", "!_")
                return f"{name} LIKE {literal('string', prefix + '%')} ESCAPE '!'"
        return f"{name} {SQL[self.operation]} {literals[0]}"

    def java(self, negated=False, ignore=None):
        operation = OPPOSITE[self.operation] if negated else self.operation
        if ignore and ignore(Term(operation, self.column, self.values)):
            return TRUE
        test = [operation, self.column.name, to_text(self.values)]
        if operation in ("IN", "NOT_IN") and self.column.type.endswith("_ns"):
            # When the library carries a list over to a partition, it takes nanoseconds for microseconds.
            junction, each = ("OR", "EQ") if operation == "IN" else ("AND", "NOT_EQ")
            test = [junction, [[each, self.column.name, [to_text(value)]] for value in self.values]]
        # The library's logic has two values: to it, null is unequal to everything and less than it.
        return ["AND", [["NOT_NULL", self.column.name, []], test]] if self.values else test


@dataclass
class Opaque:
    """A test that only SQL has. Iceberg's library plans as if it might hold anywhere."""

    template: str
    column: Column
    value: object

    def sql(self, literal):
        return self.template.format(column=self.column.name, value=literal(self.column.type, self.value))

    def java(self, negated=False, ignore=None):
        return TRUE


@dataclass
class Not:
    part: object

    def sql(self, literal):
        return f"NOT ({self.part.sql(literal)})"

    def java(self, negated=False, ignore=None):
        return self.part.java(not negated, ignore)


@dataclass
class Junction:
    operation: str
    parts: list

    def sql(self, literal):
        return f" {self.operation} ".join(f"({part.sql(literal)})" for part in self.parts)

    def java(self, negated=False, ignore=None):
        operation = OPPOSITE[self.operation] if negated else self.operation
        return [operation, [part.java(negated, ignore) for part in self.parts]]


def for_icesift(filter_):
    return filter_.sql(icesift_literal)


def for_spark(filter_):
    return filter_.sql(spark_literal)


@dataclass
class Filters:
    rng: object
    columns: list
    # By field id, the values that were written.
    written: dict
    with_opaque_terms: bool

    def many(self, count):
        """Half are single terms, on one column after another, because there a mistake can't hide behind a sibling."""
        columns = self.rng.sample(self.columns, len(self.columns))
        singles = [self.term(columns[number % len(columns)]) for number in range(count // 2)]
        return singles + [self.tree(self.rng.randint(1, 3)) for _ in range(count - len(singles))]

    def tree(self, depth):
        rng, column = self.rng, self.rng.choice(self.columns)
        if depth == 0:
            return self.opaque(column) if self.with_opaque_terms and rng.random() < 0.2 else self.term(column)
        match rng.randrange(6):
            case 0:
                return Not(self.tree(depth - 1))
            case 1:
                return Junction(rng.choice(["AND", "OR"]), [self.term(column), self.term(column)])
        return Junction(rng.choice(["AND", "OR"]), [self.tree(depth - 1), self.tree(rng.randrange(depth))])

    def term(self, column):
        rng = self.rng
        operations = [*SQL, "EQ", "IN", "NOT_IN", "IS_NULL", "NOT_NULL"]
        operation = rng.choice(operations + ["STARTS_WITH"] * 4 * (column.type == "string"))
        count = {"IS_NULL": 0, "NOT_NULL": 0, "IN": rng.choice([2, 3, 25]), "NOT_IN": 3}.get(operation, 1)
        return Term(operation, column, [self.value(column) for _ in range(count)])

    def opaque(self, column):
        twin = self.rng.choice([other.name for other in self.columns if other.type == column.type])
        templates = [
            f"{{column}} {self.rng.choice([*SQL.values()])} {twin}",
            f"coalesce({{column}}, {twin}) >= {{value}}",
            f"coalesce({{column}} > {{value}}, {twin} IS NULL)",
            "{column} IS DISTINCT FROM {value}",
            "{column} NOT IN ({value}, NULL)",
        ]
        templates += {
            "string": ["{column} LIKE '%b%'", "{column} LIKE '_'", "{column} ILIKE 'A%'", "length({column}) > 2"],
            "int": ["{column} % 3 = -1", "{column} > 0.5", "{column} < 10000000000", "{column} / 4 > 2.25"],
            "long": ["{column} % 3 = 1", "{column} BETWEEN -10.5 AND 200.5"],
            "boolean": ["{column}"],
        }.get(kind(column.type), [])
        return Opaque(self.rng.choice(templates), column, self.value(column))

    def value(self, column):
        written = self.written[column.id]
        if not written or self.rng.random() < 0.1:
            return random_value(self.rng, column.type)
        return nearby(column.type, self.rng.choice(written), self.rng.choice([0, 0, 0, -1, 1]))
