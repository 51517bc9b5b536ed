"""The command with a catalog that PyIceberg wrote and that its configuration file names."""

import pytest
import tables
from pyiceberg.catalog.sql import SqlCatalog


def write_catalog(folder, *names):
    """A catalog named prod, and its `.pyiceberg.yaml`. The nth table has the ids up to n."""
    properties = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"{folder}/warehouse"}
    (folder / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n    uri: {properties['uri']}\n")
    catalog = SqlCatalog("prod", **properties)
    for count, name in enumerate(names, start=1):
        catalog.create_namespace_if_not_exists(catalog.namespace_from(name))
        rows = tables.order_rows(range(count))
        catalog.create_table(name, rows.schema).append(rows)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    write_catalog(folder, "db.events", "db.eu.raw.clicks", "other.events", ("other", "v1.2"))
    return folder


@pytest.fixture(autouse=True)
def _at_home(home, monkeypatch):
    monkeypatch.setenv("PYICEBERG_HOME", str(home))


def test_a_table_is_found_by_its_name(command):
    assert command("count", "--catalog", "prod", "db.eu.raw.clicks") == "2\n"
    assert command("scan", "--catalog", "prod", "other.events", "-w", "id > 1", "-s", "id", "-f", "csv") == "id\n2\n"
    assert "customer" in command("describe", "db.events", "--catalog", "prod")


def test_tables_are_listed_with_those_of_nested_namespaces(command):
    assert command("tables", "--catalog", "prod", "db") == "db.eu.raw.clicks\ndb.events\n"
    assert command("tables", "--catalog", "prod", "db.eu") == "db.eu.raw.clicks\n"


def test_each_listed_name_opens(command):
    names = command("tables", "--catalog", "prod").splitlines()
    counts = {name: int(command("count", "--catalog", "prod", name)) for name in names}
    assert counts == {"db.events": 1, "db.eu.raw.clicks": 2, "other.events": 3, 'other."v1.2"': 4}


def test_a_property_overrides_the_file(command, tmp_path):
    write_catalog(tmp_path, "elsewhere.rows")
    uri = f"uri=sqlite:///{tmp_path}/catalog.db"
    assert command("tables", "--catalog", "prod", "--catalog-property", uri) == "elsewhere.rows\n"


def test_the_default_catalog_needs_no_flag(command, monkeypatch):
    monkeypatch.setenv("PYICEBERG_DEFAULT_CATALOG", "prod")
    assert command("tables", "db.eu") == "db.eu.raw.clicks\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["count", "--catalog", "prod", "db.nope"], "db.nope"),
        (["count", "--catalog", "prod", "db.events", "other.events"], "one table"),
        (["count", "--catalog", "nope", "db.events"], "nope"),
        (["count", "db.events"], "--catalog"),
        (["count", "--catalog", "prod", "db.events", "--select", "nope"], "nope"),
        (["tables", "--catalog", "prod", "nope"], "nope"),
    ],
)
def test_mistakes_are_named(command, arguments, message):
    assert message in command(*arguments, status=1)
