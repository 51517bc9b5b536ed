"""Every call that the released package accepted is still accepted, and has the same defaults."""

import inspect
from operator import attrgetter
from pathlib import Path

import icesift
import icesift.pyiceberg
import pytest

from . import surface

TRIPS = Path(__file__).parents[2] / "examples/trips"
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def members(owner, prefix=""):
    """The dotted name of everything that `surface` declares in a class, with its declaration."""
    for name, member in vars(owner).items():
        if member is ... or inspect.isfunction(member) or inspect.isclass(member):
            yield prefix + name, member
        if inspect.isclass(member):
            yield from members(member, f"{prefix}{name}.")


RELEASED = dict(members(surface.icesift))


def test_every_name_exists():
    for name in RELEASED:
        assert attrgetter(name)(icesift) is not None
    exported = {*icesift.__all__, *(f"pyiceberg.{name}" for name in icesift.pyiceberg.__all__)}
    in_modules = {name for name in RELEASED if "." not in name.removeprefix("pyiceberg.")}
    assert in_modules - exported == {"__version__", "pyiceberg"}


@pytest.mark.parametrize("name", [name for name, member in RELEASED.items() if inspect.isfunction(member)])
def test_a_function_takes_its_arguments(name):
    released = inspect.signature(RELEASED[name]).parameters
    current = inspect.signature(attrgetter(name)(icesift)).parameters
    for position, old in enumerate(released.values()):
        if old.kind in VARIADIC:
            assert old.kind in {new.kind for new in current.values()}
            continue
        new = current[old.name]
        assert old.default is old.empty or new.default == old.default, old.name
        if old.kind == old.KEYWORD_ONLY:
            assert new.kind in (new.KEYWORD_ONLY, new.POSITIONAL_OR_KEYWORD), old.name
        else:
            assert (new.kind, list(current).index(old.name)) == (old.kind, position), old.name
    added = [new for new in current.values() if new.name not in released and new.kind not in VARIADIC]
    assert [new.name for new in added if new.default is new.empty] == []


def test_a_scan_takes_its_options():
    options = {"threads": 1, "memory_budget": 1 << 20, "residual_cache_size": 0, "string_views": True}
    rows = icesift.open(TRIPS).scan("fare > 20 AND day >= '2024-01-03'", ["vendor"], options=options).to_arrow()
    assert (rows.num_rows, str(rows.schema.field("vendor").type)) == (6, "string_view")


def test_an_error_has_its_kind():
    with pytest.raises(icesift.Error) as raised:
        icesift.open(TRIPS).scan("fare >")
    assert raised.value.kind == "invalid_filter"


def test_reports_have_their_keys():
    table = icesift.open(TRIPS)
    described = "metadata_file location format_version current_snapshot_id files rows bytes columns partition_specs"
    described += " partitions partitions_error refs snapshots properties"
    explained = "filter columns snapshot_id notes funnel files_cut_by term_count terms distinct_residuals residuals"
    explained += " cache file_plan analysis"
    assert set(described.split()) <= set(table.describe().to_dict())
    assert set(explained.split()) <= set(table.scan("fare > 20").explain().to_dict())
