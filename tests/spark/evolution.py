"""Changes of schema. A field is named as Iceberg's library names it, so `legs.element.miles` is inside a list."""

from generators.schemas import LIBRARY_TYPES, SPARK_TYPES, columns
from generators.values import random_value, to_text

PROMOTIONS = {
    "key_int": "long",
    "any_int": "long",
    "key_float": "double",
    "any_float": "double",
    "key_decimal9": "decimal(20, 2)",
    "any_decimal9": "decimal(12, 2)",
    "any_decimal18": "decimal(38, 6)",
    "route.key_stop": "long",
    "route.place.height": "double",
    "counts.element": "long",
    "legs.element.miles": "long",
    "legs.element.toll": "decimal(19, 2)",
    "prices.value.low": "double",
    "ranks.value": "long",
}
PARENTS = ["route", "route.place", "legs.element", "prices.value"]


def promote(writer):
    update = writer.table.updateSchema()
    for name, wider in PROMOTIONS.items():
        if writer.table.schema().findField(name) is not None and writer.rng.random() < 0.8:
            update.updateColumn(name, writer.iceberg.types.Types.fromPrimitiveString(wider))
    update.commit()


def add_columns(writer):
    """Adds to every struct. From version 3 on, most of the new fields have a default."""
    rng, update, has_defaults = writer.rng, writer.table.updateSchema(), writer.version() >= 3
    if writer.uses_spark:
        places = [(None, type_) for type_ in (SPARK_TYPES if has_defaults else rng.sample(SPARK_TYPES, 2))]
        places += [(parent, rng.choice(SPARK_TYPES)) for parent in PARENTS]
    else:
        places = [(None, type_) for type_ in LIBRARY_TYPES]
    defaults = {}
    for parent, type_ in places:
        name = f"added{next(writer.numbers)}"
        defaults[name] = random_value(rng, type_) if has_defaults and rng.random() < 0.9 else None
        writer.java.Writes.addColumn(update, parent, name, type_, to_text(defaults[name]))
    if has_defaults:
        for type_ in ["unknown", "variant"] if writer.uses_spark else ["unknown"]:
            writer.java.Writes.addColumn(update, None, f"any_{type_}", type_, None)
    update.commit()
    # Filters should often name a default.
    for column in columns(writer.schema()):
        if (default := defaults.get(column.name.rpartition(".")[2])) is not None:
            writer.rows.values[column.id] += [default] * 100


def replace_columns(writer):
    """Drops fields, and adds new ones under the same names, which must not show the old values."""
    for name in ["any_double", "route.place.seen", "legs.element.toll", "prices.value.code"]:
        if (field := writer.table.schema().findField(name)) is not None:
            writer.table.updateSchema().deleteColumn(name).commit()
            writer.table.updateSchema().addColumn(name.rpartition(".")[0] or None, field.name(), field.type()).commit()


def rename_and_reorder(writer):
    """Two columns also swap names, which only field ids can follow."""
    renames = [("any_timestamp", "swapped"), ("any_date", "any_timestamp"), ("swapped", "any_date")]
    renames += [("key_string", "key_text"), ("route.place.height", "altitude"), ("legs.element.miles", "distance")]
    renames += [("prices.value.low", "least"), ("route", "way")]
    for name, new_name in renames:
        if writer.table.schema().findField(name) is not None:
            writer.table.updateSchema().renameColumn(name, new_name).commit()
    update = writer.table.updateSchema()
    names = writer.rng.sample([field["name"] for field in writer.schema()["fields"]], 5)
    for name in names + ["way.place", "legs.element.days", "prices.value.code"] * writer.uses_spark:
        update.moveFirst(name)
    update.commit()
