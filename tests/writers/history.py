"""A seeded history, which gives each step both to a writer and to the model."""

import math
from dataclasses import dataclass
from itertools import count
from random import Random

from generators.rows import Rows
from generators.schemas import columns, kind, parameters
from generators.specs import deal_specs
from generators.values import random_value

from .model import Model, last

# A timestamp takes six transforms, and a spec has one transform of a column at most.
SPECS = 6
# The generators make no NaN, since Spark orders it otherwise. Here it takes the place of the values in this range.
NAN_RANGE = (-30, -1)


@dataclass
class Written:
    location: str
    current: Model
    # By snapshot id, the model as it then was.
    snapshots: dict
    # By field id, the values for filters to draw their literals from.
    values: dict


def write(writer_class, place, seed, variant):
    name = f"{writer_class.__name__.lower()}_{variant}_seed{seed}"
    return History(writer_class(place, name, variant), seed).run()


class History:
    def __init__(self, writer, seed):
        self.writer, self.rng = writer, Random(writer.name)
        self.model, self.rows = Model(writer.first_schema()), Rows(self.rng)
        self.snapshots, self.field_ids = {}, count(1000)
        # The tables of one seed are dealt the same specs, so that they can share them out.
        self.specs = writer.share_of(deal_specs(Random(seed), columns(self.model.schema), SPECS))

    def run(self):
        self.writer.create(self.model.schema, self.next_spec())
        self.append()
        steps = [self.change_spec] * len(self.specs) + [getattr(self, name) for name in self.writer.steps()]
        for step in self.rng.sample(steps, len(steps)):
            step()
        return Written(self.writer.location, self.model, self.snapshots, self.rows.values)

    def committed(self):
        self.snapshots[self.writer.snapshot_id()] = self.model.copy()

    def next_spec(self):
        by_id = {column.id: column for column in columns(self.model.schema)}
        spec = [(by_id[field_id], transform) for field_id, transform in self.specs.pop(0)]
        return [(column, transform) for column, transform in spec if self.writer.can_partition(column, transform)]

    def change_spec(self):
        self.writer.partition_by(self.next_spec())
        self.append()

    def append(self):
        schema = self.model.schema
        rows = [self.storable(schema, row) for length in (60, 6) for row in self.rows.run(schema, length)]
        self.writer.append(schema, rows, self.rng)
        self.model.rows += rows
        self.committed()

    def delete(self):
        ids = self.some_ids()
        self.writer.delete(ids)
        self.model.delete(ids)
        self.committed()

    def update(self):
        ids = self.some_ids()
        column = self.rng.choice([column for column in columns(self.model.schema) if column.name.startswith("any_")])
        self.model.update(ids, column.name, self.new_value(column.id, column.type))
        self.writer.update(self.model.schema, column.name, [row for row in self.model.rows if row["id"] in ids])
        self.committed()

    def add_column(self):
        field_id, type_ = next(self.field_ids), self.rng.choice(self.writer.types())
        parent = self.rng.choice(["", "", "route.", "route.place."]) if self.writer.alters_structs else ""
        default = self.new_value(field_id, type_) if self.writer.takes_default(parent, type_) else None
        self.add(f"{parent}any_{field_id}", field_id, type_, default)

    def replace_column(self):
        """The new column has the name of the dropped one, and must not show its values."""
        column = self.rng.choice([column for column in self.alterable() if "key_" not in column.name])
        self.writer.drop_column(column.name)
        self.model.drop_column(column.name)
        self.add(column.name, next(self.field_ids), column.type, None)

    def swap_names(self):
        """Only field ids can follow two columns that trade names."""
        candidates = [column.name for column in self.alterable() if column.name.startswith("any_")]
        first, second = self.rng.sample(candidates, 2)
        self.rename(first, "spare")
        self.rename(second, first)
        self.rename("spare", second)

    def rename_column(self):
        name = self.rng.choice(self.alterable()).name
        self.rename(name, f"{last(name)}_renamed")

    def promote(self):
        candidates = [column for column in self.alterable() if wider(column.type) and self.writer.can_promote(column)]
        types = {column.name: wider(column.type) for column in candidates if self.rng.random() < 0.7}
        self.writer.promote(types)
        for name, type_ in types.items():
            self.model.promote(name, type_)

    def add(self, name, field_id, type_, default):
        self.writer.add_column(name, type_, default)
        self.model.add_column(name, field_id, type_, default)

    def rename(self, name, new_name):
        self.writer.rename_column(name, new_name)
        self.model.rename_column(name, new_name)

    def alterable(self):
        optional = [column for column in columns(self.model.schema) if not self.model.find(column.name)["required"]]
        return [column for column in optional if self.writer.can_alter(column)]

    def some_ids(self):
        """A few scattered rows, and a stretch that may empty a small file."""
        ids = [row["id"] for row in self.model.rows]
        start = self.rng.randrange(len(ids))
        return sorted({*self.rng.sample(ids, 3), *ids[start : start + 8]})

    def new_value(self, field_id, type_):
        return self.storable(type_, self.rows.noted(field_id, random_value(self.rng, type_)))

    def storable(self, type_, value, is_key=False):
        """The value, or one in its place that the writer can store."""
        match kind(type_):
            case _ if value is None:
                return None
            case "struct":
                types = {field["name"]: field["type"] for field in type_["fields"]}
                return {name: self.storable(types[name], value[name], "key_" in name) for name in types}
            case "list":
                return [self.storable(type_["element"], element) for element in value]
            case "map":
                return [(key, self.storable(type_["value"], item)) for key, item in value]
            case "float" | "double" if NAN_RANGE[0] < value < NAN_RANGE[1]:
                value = math.nan
        return self.writer.storable(type_, value, is_key)


def wider(type_):
    if kind(type_) == "decimal":
        precision, scale = parameters(type_)
        return f"decimal({precision + 11}, {scale})" if precision <= 27 else None
    return {"int": "long", "float": "double"}.get(type_)
