"""What a history asks of a writer before it gives it a step. The answers here are those of a writer without limits."""

from generators.schemas import first_schema

COMMON_TYPES = [
    *("boolean", "int", "long", "float", "double", "decimal(9, 2)", "decimal(18, 6)", "decimal(38, 10)"),
    *("date", "timestamp", "string", "uuid"),
]


class Writer:
    alters_structs = True

    def types(self):
        return COMMON_TYPES

    def first_schema(self):
        return first_schema(self.types(), nested=True)

    def share_of(self, specs):
        """The specs that this table has, one after another. It starts without partitions."""
        return [[], *specs]

    def steps(self):
        """The names of History's methods to call, in any order, beside an append under each spec."""
        rows = ["append", "delete", "delete", "update"]
        return [*rows, "add_column", "add_column", "replace_column", "swap_names", "rename_column", "promote"]

    def can_partition(self, column, transform):
        return True

    def can_alter(self, column):
        return self.alters_structs or "." not in column.name

    def can_promote(self, column):
        return True

    def takes_default(self, parent, type_):
        return False

    def storable(self, type_, value, is_key):
        """The value, or one that the writer can take in its place. A key may become a partition value."""
        return value


def id_in(ids):
    return f"id IN ({', '.join(map(str, ids))})"
