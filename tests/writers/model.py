"""What a table should hold, worked out in plain Python with no help from any writer or reader."""

import math
import operator
from copy import deepcopy
from dataclasses import dataclass, field

from generators.filters import Junction, Not, Term
from generators.schemas import Column

TESTS = {
    "EQ": operator.eq,
    "NOT_EQ": operator.ne,
    "LT": operator.lt,
    "LT_EQ": operator.le,
    "GT": operator.gt,
    "GT_EQ": operator.ge,
    "IN": lambda value, *literals: value in literals,
    "NOT_IN": lambda value, *literals: value not in literals,
    "STARTS_WITH": str.startswith,
}


@dataclass
class IsNan:
    """A filter that the generators lack, since they make no NaN."""

    column: Column

    def sql(self, _literal):
        return f"{self.column.name} IS NAN"


@dataclass
class Model:
    """A schema, and rows in the order of their `id`. A name such as `route.label` leads through structs."""

    schema: dict
    rows: list = field(default_factory=list)

    def copy(self):
        return deepcopy(self)

    def delete(self, ids):
        self.rows = [row for row in self.rows if row["id"] not in ids]

    def update(self, ids, name, value):
        for row in self.rows:
            if row["id"] in ids:
                row[name] = value

    def add_column(self, name, field_id, type_, default):
        self.siblings(name).append({"id": field_id, "name": last(name), "type": type_, "required": False})
        for parent in self.parents(name):
            parent[last(name)] = default

    def drop_column(self, name):
        self.siblings(name).remove(self.find(name))
        for parent in self.parents(name):
            del parent[last(name)]

    def rename_column(self, name, new_name):
        self.find(name)["name"] = new_name
        for parent in self.parents(name):
            members = [(new_name if key == last(name) else key, value) for key, value in parent.items()]
            parent.clear()
            parent.update(members)

    def promote(self, name, type_):
        self.find(name)["type"] = type_

    def find(self, name):
        return next(field for field in self.siblings(name) if field["name"] == last(name))

    def siblings(self, name):
        parent = name.rpartition(".")[0]
        return (self.find(parent)["type"] if parent else self.schema)["fields"]

    def parents(self, name):
        """The rows, or the structs in them, that have this field."""
        parent = name.rpartition(".")[0]
        return [struct for row in self.rows if (struct := value_at(row, parent) if parent else row) is not None]

    def matching(self, filter_):
        return [row for row in self.rows if verdict(filter_, row)]


def last(name):
    return name.rpartition(".")[2]


def value_at(row, name):
    for part in name.split("."):
        row = row and row[part]
    return row


def verdict(filter_, row):
    """True, false, or None for unknown, as in SQL."""
    match filter_:
        case Not(part):
            inner = verdict(part, row)
            return None if inner is None else not inner
        case Junction(operation, parts):
            decisive, verdicts = operation == "OR", [verdict(part, row) for part in parts]
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
        case Term("IS_NULL" | "NOT_NULL" as operation, column):
            return (value_at(row, column.name) is None) == (operation == "IS_NULL")
        case IsNan(column):
            return math.isnan(value_at(row, column.name) or 0)
    value = value_at(row, filter_.column.name)
    return None if value is None else TESTS[filter_.operation](value, *filter_.values)
