"""Random rows, in runs of like values so that files, row groups and pages differ in what they hold."""

import json
from collections import defaultdict
from itertools import count

from .schemas import kind
from .values import nearby, random_value

# A run's `key_` columns change together, so it falls into at most this many partitions under any spec.
PARTITIONS_PER_RUN = 2


class Rows:
    def __init__(self, rng):
        self.rng = rng
        self.ids = count()
        # By field id, for filters to draw their literals from.
        self.values = defaultdict(list)

    def run(self, schema, length):
        self.length = length
        row = self.struct(schema)
        [id_field] = [field["id"] for field in schema["fields"] if field["name"] == "id"]
        return [row(position) | {"id": self.noted(id_field, next(self.ids))} for position in range(length)]

    def noted(self, field_id, value):
        if value is not None:
            self.values[field_id].append(value)
        return value

    def struct(self, struct):
        members = {field["name"]: self.field(field) for field in struct["fields"] if field["name"] != "id"}
        return lambda position: {name: member(position) for name, member in members.items()}

    def field(self, field):
        """A function from a position in the run to the field's value there."""
        rng, type_ = self.rng, field["type"]
        if field["name"].startswith("key_"):
            base = random_value(rng, type_)
            choices = [None, base, base, nearby(type_, base, -1), nearby(type_, base, 1), random_value(rng, type_)]
            keys = [self.noted(field["id"], key) for key in rng.sample(choices, PARTITIONS_PER_RUN)]
            return lambda position: keys[position * PARTITIONS_PER_RUN // self.length]
        value = self.member(type_, field["required"])
        return lambda position: self.noted(field["id"], value(position))

    def member(self, type_, required):
        return self.of_type(type_) if required else self.with_nulls(self.of_type(type_))

    def with_nulls(self, value):
        share = self.rng.choice([0, 0, 0, 0.05, 0.5, 1])
        # Nulls in one stretch fill whole pages.
        if self.rng.random() < 0.5:
            return lambda position: None if position < share * self.length else value(position)
        return lambda position: None if self.rng.random() < share else value(position)

    def of_type(self, type_):
        rng = self.rng
        match kind(type_):
            case "struct":
                return self.struct(type_)
            case "list":
                element = self.member(type_["element"], type_["element-required"])
                return lambda position: [element(position) for _ in range(rng.randrange(4))]
            case "map":
                key, value = self.of_type(type_["key"]), self.member(type_["value"], type_["value-required"])
                return lambda position: [*{key(position): value(position) for _ in range(rng.randrange(4))}.items()]
            case "variant":
                return lambda position: json.dumps(rng.choice([position, "text", None, [1.5, True], {"a": {"b": 1}}]))
            case "unknown":
                return lambda _: None
        base = random_value(rng, type_)
        return rng.choice(
            [
                lambda _: base,
                lambda position: nearby(type_, base, position),
                lambda _: nearby(type_, base, rng.randint(-3, 3)),
                lambda _: random_value(rng, type_),
            ]
        )
