"""Comparing icesift's answers with the model's."""

from generators import arrays
from generators.filters import for_icesift


def check(table, model, filters, rng, snapshot_id=None):
    """Checks the whole table, and then the rows and the count of each filter."""
    fields = model.schema["fields"]

    def difference(text, expected, selected):
        scan = table.scan(text, ["*"] if selected is fields else names(selected), snapshot_id=snapshot_id)
        found = arrays.to_rows(scan.to_arrow(), {"type": "struct", "fields": selected})
        if row_difference := first_difference(sorted(found, key=lambda row: row["id"]), expected):
            return f"{text}: {row_difference}"
        if (count := scan.count()) != len(expected):
            return f"{text}: the count is {count}, not {len(expected)}"
        return None

    def some_fields():
        # Most scans take few columns, which is quicker and leaves out those of the filter.
        return fields if rng.random() < 0.15 else [model.find("id"), *rng.sample(fields[1:], 2)]

    whole = difference("true", model.rows, fields)
    assert not whole, whole
    differences = [difference(for_icesift(each), model.matching(each), some_fields()) for each in filters]
    assert not any(differences), "\n".join(filter(None, differences))


def names(fields):
    return [field["name"] for field in fields]


def first_difference(found, expected):
    found_ids, ids = [row["id"] for row in found], [row["id"] for row in expected]
    if found_ids != ids:
        missing, extra = sorted({*ids} - {*found_ids}), sorted({*found_ids} - {*ids})
        return f"{len(found)} rows, not {len(ids)}; ids {missing} are missing, and {extra} are extra"
    for row, expected_row in zip(found, expected, strict=True):
        for name, value in row.items():
            # Unlike equality, this tells -0.0 from 0.0, and takes NaN for NaN.
            if repr(value) != repr(expected_row[name]):
                return f"{name} of id {row['id']} is {value!r}, not {expected_row[name]!r}"
    return None
