"""The filters that docs/from-pyiceberg.md warns of do differ, and the rewrites that it gives do agree."""

import re
from pathlib import Path

import icesift
import pyarrow as pa
import tables

PAGE = Path(__file__).parents[1] / "docs/from-pyiceberg.md"
ROWS = {"id": [0, 1, 2, 3], "x": [1, 2, 3, None], "f": [0.5, 2.0, float("nan"), None], "s": ["a_c", "abc", "a%c", None]}


def test_each_rewritten_filter_gives_pyicebergs_rows(tmp_path):
    theirs = tables.write(tmp_path, pa.table(ROWS))
    ours = icesift.open(theirs)
    section = PAGE.read_text(encoding="utf-8").split("## Filters that give other rows")[1].split("\n## ")[0]
    rewrites = re.findall(r"^\| `(.+?)`.*\| `(.+)` \|$", section, re.MULTILINE)
    assert len(rewrites) == section.count("\n| `") > 0

    def ids(table, row_filter):
        return table.scan(row_filter).to_arrow()["id"].to_pylist()

    for original, rewritten in rewrites:
        assert ids(ours, original) != ids(theirs, original) == ids(ours, rewritten), original
