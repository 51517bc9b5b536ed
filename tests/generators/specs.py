"""Partition specs that between them apply every transform to every type that takes it."""

from .schemas import kind


def transforms(rng, type_):
    bucket, truncate = f"bucket[{rng.choice([2, 7, 16])}]", f"truncate[{rng.choice([2, 3, 10])}]"
    match kind(type_):
        case "boolean" | "float" | "double":
            return ["identity"]
        case "int" | "long" | "decimal" | "string" | "binary":
            return ["identity", bucket, truncate]
        case "uuid" | "fixed" | "time":
            return ["identity", bucket]
        case "date":
            return ["identity", bucket, "year", "month", "day"]
    return ["identity", bucket, "year", "month", "day", "hour"]


def deal_specs(rng, columns, count):
    """Each spec is a list of (field id, transform), with one transform of a column at most."""
    specs = [[] for _ in range(count)]
    for column in columns:
        if "key_" in column.name:
            choices = transforms(rng, column.type)
            for spec, transform in zip(rng.sample(specs, len(choices)), choices, strict=True):
                spec.append((column.id, transform))
    return specs
