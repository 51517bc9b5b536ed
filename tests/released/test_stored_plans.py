"""Plans that were stored in the first form of `ScanPlan.to_bytes` still open, and give the same rows.

Running this module writes the folder `plans-v1`. A release that stores plans differently gets a folder of its own.
"""

from datetime import date
from pathlib import Path

import icesift
import pytest
from pyiceberg.expressions import And, GreaterThanOrEqual, In

FOLDER = Path(__file__).resolve().with_name("plans-v1")
# The arguments of each scan, and the ids that it gives.
SCANS = {
    "text": (
        {"row_filter": "id IN :ids AND day >= :since", "params": {"ids": [3, 12, 25], "since": date(2024, 1, 2)}},
        [12, 25],
    ),
    "predicate": ({"row_filter": And(GreaterThanOrEqual("id", 28), In("customer.name", ["c0"]))}, [30, 33, 36, 39]),
    "ordered": ({"row_filter": "id < 23 AND day < now()", "order_by": "id DESC", "limit": 2}, [21, 22]),
}


def scan(name):
    return icesift.open(FOLDER.with_name("v0.1.0") / "orders").scan(**SCANS[name][0])


@pytest.mark.parametrize("name", SCANS)
def test_a_stored_plan_gives_its_rows_and_its_residuals(name):
    restored = scan(name).restore_plan((FOLDER / f"{name}.json").read_bytes())
    assert sorted(restored.to_arrow()["id"].to_pylist()) == SCANS[name][1]
    residuals = [[str(task.residual) for task in each.plan_files()] for each in (restored, scan(name))]
    assert residuals[0] == residuals[1]


def changes():
    return icesift.open(FOLDER.with_name("v0.1.0") / "orders").changes(selected_fields=["id"])


def test_a_stored_plan_of_some_changes_keeps_its_rows_and_their_random_order():
    rows = changes().restore_plan((FOLDER / "shuffled_changes.json").read_bytes()).to_arrow()
    assert [(row["id"], row["_change_ordinal"]) for row in rows.to_pylist()] == [(6, 0), (25, 1), (30, 1), (14, 0)]


if __name__ == "__main__":
    FOLDER.mkdir()
    for name in SCANS:
        (FOLDER / f"{name}.json").write_bytes(scan(name).plan().to_bytes())
    (FOLDER / "shuffled_changes.json").write_bytes(changes().sample(0.1).shuffle(1, window=3).plan().to_bytes())
