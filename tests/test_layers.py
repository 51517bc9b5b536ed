"""The modules of the `icesift` crate import only those below them."""

import re
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "crates/icesift/src"
# From the bottom up, as in CONTRIBUTING.md.
LAYERS = [
    *("scheduler", "capacity", "cache", "session", "columns", "footers", "progress", "tally"),
    *("param", "predicate", "task"),
    *("run", "source", "indexes", "sink", "clauses", "bound_scan", "planner", "reader", "stream"),
    *("matching", "changes", "random", "arrange", "start", "ordered", "rebatch", "mixer", "batches"),
    *("scan", "derived", "aggregation", "plan", "stored_plan", "indexing", "engine"),
    *("provenance", "table", "builder", "open", "catalog", "refresh", "serialized", "report", "inspect"),
]


def module_of(path):
    return path.relative_to(SOURCE).parts[0].removesuffix(".rs")


def test_imports_point_down():
    paths = [path for path in SOURCE.rglob("*.rs") if module_of(path) not in ("lib", "tests")]
    assert {*map(module_of, paths)} <= {*LAYERS}
    upward = {
        (module_of(path), imported)
        for path in paths
        for imported in re.findall(r"^\s*use crate::(\w+|\{)", path.read_text(), re.MULTILINE)
        if imported not in LAYERS[: LAYERS.index(module_of(path)) + 1]
    }
    assert upward == set()
