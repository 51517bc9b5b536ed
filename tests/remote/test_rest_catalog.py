"""Iceberg's own REST catalog, through a proxy that gives it other servers' habits and faults."""

import json
import os
import signal
import subprocess
import sys

import icesift
import pytest

from .catalogs import amend, check, error_reply, ids, is_config, json_reply, query, refusal, rest_writer, rows
from .proxy import Reply, Reset, Rewrite, Stall

TABLE = "/v1/namespaces/db/tables/events"


def configured(**members):
    return lambda request: amend(**members) if is_config(request) else None


def test_tables_are_listed_and_read(filled_rest):
    check(icesift.load_catalog("prod", **filled_rest.options))


def test_loading_a_table_is_one_request(gateway):
    gateway.load({"warehouse": "s3://w/a b+c"}).load_table("db.events")
    assert gateway.paths() == ["/v1/config?warehouse=s3%3A%2F%2Fw%2Fa%20b%2Bc", TABLE]
    assert gateway.requests[1].headers["X-Iceberg-Access-Delegation"] == "vended-credentials"
    assert gateway.requests[1].headers["Authorization"] is None


def test_a_table_moves_on_only_when_it_is_refreshed(gateway, filled_rest, request):
    writer = rest_writer(filled_rest)
    written = writer.create_table("db.growing", rows().schema)
    request.addfinalizer(lambda: writer.drop_table("db.growing"))
    written.append(rows(1))
    table = gateway.load().load_table("db.growing")
    written.append(rows(2))
    assert ids(table) == [1]
    assert ids(table.refresh()) == [1, 2]


def test_a_remote_catalog_may_not_point_at_local_files(gateway, orders):
    metadata = json.loads(orders.metadata.model_dump_json())
    reply = json_reply(200, {"metadata-location": orders.metadata_location, "metadata": metadata})
    catalog = gateway.load()
    gateway.fault = lambda request: reply
    assert "local" in refusal("permission_denied", lambda: ids(catalog.load_table("db.events")))
    assert ids(catalog.load_table("db.events", allow_local_files=True)) == list(range(40))


def test_pages_are_followed(gateway):
    catalog = gateway.load({"rest-page-size": "1"})
    assert catalog.list_tables("db") == [("db", "events"), ("db", "other")]
    assert [query(request)["pageToken"] for request in gateway.requests[1:3]] == ["", "1"]
    assert catalog.list_namespaces() == [("db",), ("db_x",), ("empty",), ("odd",)]


def test_pages_that_were_not_asked_for_are_followed(gateway):
    def page(names, token):
        return {"identifiers": [{"namespace": ["db"], "name": name} for name in names], "next-page-token": token}

    pages = {None: page(["t1"], "a+b/=&"), "a+b/=&": page([], "last"), "last": page(["t2"], None)}
    catalog = gateway.load()
    gateway.fault = lambda request: json_reply(200, pages[query(request).get("pageToken")])
    assert catalog.list_tables("db") == [("db", "t1"), ("db", "t2")]
    pages["last"] = page(["t2"], "a+b/=&")
    assert "same page token" in refusal("corrupt", catalog.list_tables, "db")


@pytest.mark.parametrize(
    ("prefix", "sent"),
    [("catalogs/c1", "catalogs/c1"), ("main%7Cw", "main%7Cw"), ("main|w", "main%7Cw"), ("/a b?c/", "a%20b%3Fc")],
)
def test_the_prefix_is_escaped_once(gateway, prefix, sent):
    gateway.fault = configured(overrides={"prefix": prefix})
    catalog = gateway.load()
    gateway.fault = lambda request: json_reply(200, {"namespaces": [["db"]]})
    assert catalog.list_namespaces() == [("db",)]
    assert gateway.paths()[1:] == [f"/v1/{sent}/namespaces"]


@pytest.mark.parametrize(("section", "used"), [("defaults", "mine"), ("overrides", "theirs")])
def test_the_caller_ranks_between_defaults_and_overrides(gateway, section, used):
    gateway.fault = configured(**{section: {"prefix": "theirs", "header.x-who": "theirs", "header.x-more": "1"}})
    catalog = gateway.load({"prefix": "mine", "header.X-Who": "mine"})
    gateway.fault = lambda request: json_reply(200, {})
    catalog.list_namespaces()
    last = gateway.requests[-1]
    assert (last.path, last.headers["x-who"], last.headers["x-more"]) == (f"/v1/{used}/namespaces", used, "1")


def test_the_server_may_move_the_catalog_to_another_path(gateway):
    gateway.fault = configured(overrides={"uri": f"{gateway.endpoint}/moved/"})
    catalog = gateway.load()
    gateway.fault = lambda request: json_reply(200, {})
    catalog.list_namespaces()
    assert gateway.paths()[1:] == ["/moved/v1/namespaces"]


@pytest.mark.parametrize(
    ("overrides", "in_path", "in_query"), [({}, "%1F", "%1F"), ({"namespace-separator": "%2E"}, "%2E", ".")]
)
def test_levels_are_joined_with_the_servers_separator(gateway, overrides, in_path, in_query):
    gateway.fault = configured(overrides=overrides)
    catalog = gateway.load()
    assert ids(catalog.load_table("db.inner.nested")) == [7]
    assert catalog.list_namespaces("db.inner") == [("db", "inner", "deep")]
    assert gateway.paths()[1:] == [
        f"/v1/namespaces/db{in_path}inner/tables/nested",
        f"/v1/namespaces?parent=db{in_query}inner",
    ]


@pytest.mark.parametrize(
    "identifier", [("db", ".."), ("db", "."), ("..", "t"), ("db", ""), ("", "t"), ("db\x1finner", "nested"), ("t",)]
)
def test_a_name_can_not_lead_to_another_route(gateway, identifier):
    gateway.fault = configured(overrides={})
    refusal("invalid_argument", gateway.load().load_table, identifier)
    assert gateway.paths() == ["/v1/config"]


def test_a_server_that_ignores_the_parent_has_no_nested_namespaces(gateway):
    catalog = gateway.load()
    gateway.fault = lambda request: json_reply(200, {"namespaces": [["db"], ["odd"]]})
    assert catalog.list_namespaces("db") == []


def test_a_table_that_the_server_must_plan_is_refused(gateway):
    catalog = gateway.load()
    gateway.fault = lambda request: amend(config={"scan-planning-mode": "server"})
    assert "plans" in refusal("unsupported", catalog.load_table, "db.events")


FAULTS = [Reply(429, {"Retry-After": "0"}), Reply(500), Reply(503), Reset(), Reset(mid_body=False)]


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_passing_fault_is_retried(gateway, fault):
    catalog = gateway.load()
    faults = iter([fault, fault])
    gateway.fault = lambda request: next(faults, None)
    assert ids(catalog.load_table("db.events")) == [1, 2, 3]
    assert gateway.paths()[1:4] == [TABLE] * 3


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_lasting_fault_names_the_table_and_the_url(gateway, fault):
    catalog = gateway.load({"rest.client.max-retries": "2"})
    gateway.fault = lambda request: fault
    message = refusal("io", catalog.load_table, "db.events")
    assert message.startswith(f"table db.events of catalog prod: GET {gateway.endpoint}{TABLE}: ")
    assert gateway.paths()[1:] == [TABLE] * 3


@pytest.mark.parametrize("mid_body", [False, True])
def test_a_stall_times_out(gateway, mid_body):
    gateway.fault = lambda request: Stall(mid_body)
    properties = {"rest.client.socket-timeout-ms": "200", "rest.client.max-retries": "1"}
    assert "timed out" in refusal("io", gateway.load, properties)


def test_ctrl_c_ends_a_stall(gateway):
    catalog = gateway.load({"rest.client.socket-timeout-ms": "3600000"})
    gateway.fault = lambda request: os.kill(os.getpid(), signal.SIGINT) or Stall()
    with pytest.raises(KeyboardInterrupt):
        catalog.list_namespaces()
    gateway.fault = lambda request: None
    assert catalog.list_tables("db.inner") == [("db", "inner", "nested")]


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (error_reply(400, "bad\x1b[2J\nline"), "invalid_argument", "status 400: bad [2J line"),
        (error_reply(403, "not yours"), "permission_denied", "status 403: not yours"),
        (json_reply(403, {"message": "as AWS says it"}), "permission_denied", "status 403: as AWS says it"),
        (Reply(404, body=b"<html>"), "not_found", "status 404: Not Found"),
        (Reply(501), "unsupported", "status 501: Not Implemented"),
        (Reply(200, body=b"<html>"), "corrupt", "not the JSON of a REST catalog"),
        (json_reply(200, {}), "corrupt", "missing field `metadata`"),
        (Reply(200, body=b'{"config":{"a":' + b"[" * 100_000), "corrupt", "not the JSON of a REST catalog"),
        (Reply(200, claimed_length=2**40), "limit_exceeded", "over 1024 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_or_nonsense_is_not_retried(gateway, reply, kind, cause):
    catalog = gateway.load()
    gateway.fault = lambda request: reply
    assert cause in refusal(kind, catalog.load_table, "db.events")
    assert gateway.paths()[1:] == [TABLE]


def test_nulls_and_numbers_in_a_reply_are_tolerated(gateway):
    def sloppy(reply):
        more = {"config": {"a": None, "b": 1}, "storage-credentials": None, "endpoints": None, "defaults": None}
        return json_reply(200, json.loads(reply.body) | more)

    gateway.fault = lambda request: Rewrite(sloppy)
    assert ids(gateway.load().load_table("db.events")) == [1, 2, 3]


FORK = """
import icesift, json, os, signal, sys
catalog = icesift.load_catalog("prod", **json.loads(sys.argv[1]))
count = lambda: catalog.load_table("db.events").scan().to_arrow().num_rows
count()
if child := os.fork():
    os.waitpid(child, 0)
signal.alarm(120)
print(count())
"""


def test_a_catalog_works_on_both_sides_of_a_fork(gateway):
    assert subprocess.check_output([sys.executable, "-c", FORK, json.dumps(gateway.options)]).split() == [b"3", b"3"]
