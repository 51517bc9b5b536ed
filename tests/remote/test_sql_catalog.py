"""SQL catalogs that PyIceberg and Java wrote, in SQLite and in PostgreSQL."""

import socket
import sqlite3
from contextlib import closing
from urllib.parse import quote

import icesift
import psycopg2
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from .catalogs import check, fill, ids, refusal, rest_writer, rows
from .servers import RestCatalog

PASSWORD = "hush/#@ é"


def execute(uri, *statements):
    with closing(psycopg2.connect(uri)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture
def small(tmp_path):
    """A PyIceberg catalog in tmp_path/catalog.db, with one local table."""
    writer = SqlCatalog("small", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=str(tmp_path))
    writer.create_namespace("db")
    writer.create_table("db.t", rows().schema).append(rows(1))
    yield writer
    writer.close()


@pytest.fixture(scope="module")
def lake(postgres, s3):
    """The properties of a PyIceberg catalog in PostgreSQL. The role `reader` may only read it."""
    s3.create_bucket("sql-catalog")
    uri = postgres.create_database("lake").replace("postgresql", "postgresql+psycopg2")
    properties = {"uri": uri, "warehouse": "s3://sql-catalog", **s3.options}
    fill(SqlCatalog("lake", **properties), "s3://sql-catalog/awkward")
    execute(
        postgres.uri("lake"),
        "SET password_encryption = 'scram-sha-256'",
        f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'",
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader",
    )
    return properties


def test_pyiceberg_on_sqlite(tmp_path):
    uri = f"sqlite:///{tmp_path}/catalog.db"
    fill(SqlCatalog("Mine", uri=uri, warehouse=str(tmp_path)), tmp_path)
    SqlCatalog("neighbour", uri=uri).create_namespace("theirs")
    before = (tmp_path / "catalog.db").read_bytes()
    check(icesift.load_catalog("Mine", uri=uri))
    assert (tmp_path / "catalog.db").read_bytes() == before
    assert "only Mine, neighbour" in refusal("not_found", icesift.load_catalog(uri=uri).load_table, "db.events")


def test_pyiceberg_on_postgres(lake):
    check(icesift.load_catalog("lake", **lake))


def test_java_on_sqlite(filled_rest, s3):
    check(icesift.load_catalog("java", uri=f"jdbc:sqlite:{filled_rest.database}", **s3.options))


def test_java_on_postgres_with_the_older_schema(tmp_path, postgres, s3):
    uri = postgres.create_database("java")
    execute(uri, 'CREATE SCHEMA "my lake"')
    properties = {
        "uri": f"jdbc:postgresql://127.0.0.1:{postgres.port}/java?currentSchema=%22my%20lake%22",
        "jdbc.user": postgres.user,
        "jdbc.password": postgres.password,
        "jdbc.schema-version": "V0",
    }
    with RestCatalog(tmp_path, s3, properties) as server:
        fill(rest_writer(server), f"s3://{server.bucket}/awkward")
    with pytest.raises(psycopg2.errors.UndefinedColumn):
        execute(uri, 'SELECT iceberg_type FROM "my lake".iceberg_tables')
    check(icesift.load_catalog("java", **properties, **s3.options))


def test_views_are_left_out_and_rows_from_before_views_are_tables(small, tmp_path):
    with closing(sqlite3.connect(tmp_path / "catalog.db")) as connection, connection:
        connection.execute("UPDATE iceberg_tables SET iceberg_type = NULL")
        copy = "INSERT INTO iceberg_tables SELECT 'small', ?, ?, metadata_location, NULL, ? FROM iceberg_tables LIMIT 1"
        connection.executemany(copy, [("db", "v", "VIEW"), ("", "rootless", "TABLE"), ("a.b.c", "t", "TABLE")])
    catalog = icesift.load_catalog("small", **small.properties)
    assert catalog.list_tables("db") == [("db", "t")]
    assert "view" in refusal("not_found", catalog.load_table, "db.v")
    assert catalog.list_tables(()) == [("rootless",)]
    assert ids(catalog.load_table("rootless")) == ids(catalog.load_table("db.t")) == [1]
    assert (catalog.list_namespaces(), catalog.list_namespaces("a")) == ([("a",), ("db",)], [("a", "b")])


def test_a_refresh_sees_a_later_commit(small):
    table = icesift.load_catalog("small", **small.properties).load_table("db.t")
    small.load_table("db.t").append(rows(2))
    assert ids(table) == [1]
    assert ids(table.refresh()) == [1, 2]


@pytest.mark.parametrize(
    "uri",
    [
        "sqlite:///catalog.db",
        "sqlite+pysqlite:///{folder}/catalog%2Edb?timeout=1",
        "sqlite:///file:{folder}/catalog.db?mode=ro&uri=true",
        "jdbc:sqlite:catalog.db",
        "jdbc:sqlite:file://{folder}/catalog.db?mode=rwc",
    ],
)
def test_spellings_of_a_sqlite_file(small, tmp_path, monkeypatch, uri):
    monkeypatch.chdir(tmp_path)
    catalog = icesift.load_catalog("small", uri=uri.format(folder=quote(str(tmp_path))))
    monkeypatch.chdir("/")
    assert catalog.list_tables("db") == [("db", "t")]


def test_a_file_that_is_no_catalog_is_refused_and_never_created(tmp_path):
    file = tmp_path / "catalog.db"
    for uri in [f"sqlite:///{file}", f"sqlite:///file:{file}?mode=rwc&uri=true"]:
        assert str(file) in refusal("not_found", icesift.load_catalog, uri=uri)
    assert list(tmp_path.iterdir()) == []
    for content, cause in [("", "no such table: iceberg_tables"), ("text " * 100, "not a database")]:
        file.write_text(content)
        assert cause in refusal("io", icesift.load_catalog, uri=f"sqlite:///{file}")
    for uri in ["sqlite://", "sqlite:///:memory:"]:
        assert "names no file" in refusal("invalid_argument", icesift.load_catalog, uri=uri)


def test_postgres_may_not_point_at_local_files(postgres, tmp_path):
    uri = postgres.create_database("local")
    writer = SqlCatalog("c", uri=uri.replace("postgresql", "postgresql+psycopg2"), warehouse=str(tmp_path))
    writer.create_namespace("db")
    writer.create_table("db.t", rows().schema).append(rows(1))
    catalog = icesift.load_catalog("c", uri=uri)
    assert "local" in refusal("permission_denied", catalog.load_table, "db.t")
    assert ids(catalog.load_table("db.t", allow_local_files=True)) == [1]


def test_ways_to_give_a_password(lake, postgres, monkeypatch):
    server = f"127.0.0.1:{postgres.port}/lake"
    monkeypatch.setenv("PGPASSWORD", "overridden")
    for uri in [
        f"postgresql://reader:{quote(PASSWORD, safe='')}@{server}",
        f"postgresql://reader:{PASSWORD}@{server}",
        f"jdbc:postgresql://{server}?user=reader&password={quote(PASSWORD)}",
        f"postgresql:///lake?host=127.0.0.1&port={postgres.port}&user=reader&password={quote(PASSWORD)}",
    ]:
        catalog = icesift.load_catalog("lake", uri=uri)
        assert catalog.list_namespaces("db") == [("db", "inner")]
        assert "hush" not in repr(catalog)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert icesift.load_catalog("lake", uri=f"postgresql://reader@{server}").list_tables("empty") == []


@pytest.mark.parametrize(
    ("uri", "kind", "cause"),
    [
        ("postgresql://icesift:hush@{server}/lake", "permission_denied", "password authentication failed"),
        ("postgresql://icesift:1/hush@{server}/lake", "permission_denied", "password authentication failed"),
        ("jdbc:postgresql://{server}/lake?user=icesift&password=a@hush", "permission_denied", "authentication failed"),
        ("postgresql://icesift:{password}@{server}/missing", "not_found", '"missing" does not exist'),
        ("postgresql://icesift:{password}@{server}/postgres", "not_found", '"iceberg_tables" does not exist'),
        ("postgresql://icesift:hush@{server}x/lake", "invalid_argument", "invalid port"),
        ("postgresql://icesift:hush@{server}/lake?sslmode=yes", "invalid_argument", "sslmode must be"),
    ],
)
def test_postgres_errors_say_why_without_the_password(lake, postgres, uri, kind, cause):
    uri = uri.format(server=f"127.0.0.1:{postgres.port}", password=postgres.password)
    message = refusal(kind, icesift.load_catalog, "lake", uri=uri)
    assert cause in message
    assert "hush" not in message
    assert postgres.password not in message


@pytest.mark.parametrize(
    ("uri", "kind", "cause"),
    [
        ("postgresql://{server}/hush?x@{server}/db", "invalid_argument", "ambiguous"),
        ("postgresql://{server}?password=a@{server}/hush", "invalid_argument", "ambiguous"),
        ("postgresql://me@{server}?password=a@{server}/hush", "invalid_argument", "ambiguous"),
        ("postgresql://me:a/hush?hush@{server}/db", "io", "/db"),
        ("jdbc:postgresql://{server}?user=me&password=a@{server}/hush", "io", "database 127.0.0.1"),
    ],
)
def test_no_part_of_a_password_is_taken_for_a_place(uri, kind, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = refusal(kind, icesift.load_catalog, uri=uri.format(server=f"127.0.0.1:{closed.getsockname()[1]}"))
    assert cause in message
    assert "hush" not in message


def test_a_silent_postgres_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/lake?connect_timeout=1"
        assert "no answer in 1 s" in refusal("io", icesift.load_catalog, uri=uri)


@pytest.mark.parametrize(
    ("host", "parameters", "cause"),
    [
        ("127.0.0.1", "sslmode=disable", None),
        ("127.0.0.1", "sslmode=require&channel_binding=require", None),
        ("127.0.0.1", "sslmode=disable&channel_binding=require", "channel binding"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={authority}", None),
        ("localhost", "sslmode=verify-ca&sslrootcert={authority}", None),
        ("localhost", "sslmode=verify-full&sslrootcert={authority}", "not valid for name"),
        ("127.0.0.1", "sslmode=require&sslrootcert={not_the_authority}", "UnknownIssuer"),
        ("127.0.0.1", "sslmode=verify-full", "UnknownIssuer"),
        ("127.0.0.1", "ssl=true", "UnknownIssuer"),
    ],
)
def test_sslmode(lake, postgres, certificate, host, parameters, cause):
    parameters = parameters.format(authority=quote(str(certificate[2])), not_the_authority=quote(str(certificate[0])))
    uri = f"postgresql://reader:{PASSWORD}@{host}:{postgres.port}/lake?{parameters}"
    if cause:
        assert cause in refusal("io", icesift.load_catalog, "lake", uri=uri)
    else:
        assert icesift.load_catalog("lake", uri=uri).list_namespaces("db") == [("db", "inner")]
