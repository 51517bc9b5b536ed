"""The options of a store's HTTP client: whom it trusts, which way it goes, and what it says."""

import pytest
from reading.checks import fails, rows

from .proxy import Proxy, Reply

LIVE = [2, 3, 5]


def ids(lake, options):
    return rows(lake.open(lake.small_table(), {"max_retries": 0} | options), select="id")


@pytest.fixture
def secure(lake, certificate):
    """The options for a store behind TLS, whose authority the system doesn't know."""
    with Proxy(lake.s3.endpoint, *certificate[:2]) as proxy:
        # Clients with equal options are shared, and each reads the system's authorities once.
        yield {"s3.endpoint": proxy.endpoint, "user_agent": lake.bucket}


def test_an_unknown_authority_is_refused(lake, secure):
    with fails("io", "UnknownIssuer"):
        ids(lake, secure)


def test_invalid_certificates_can_be_allowed(lake, secure):
    assert ids(lake, secure | {"allow_invalid_certificates": True}) == LIVE


@pytest.mark.parametrize("http1_only", [True, False])
def test_the_systems_authorities_are_trusted(lake, secure, certificate, monkeypatch, http1_only):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[2]))
    assert ids(lake, secure | {"http1_only": http1_only}) == LIVE


def test_the_systems_authorities_can_be_left_out(lake, secure, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[2]))
    with fails("io", "UnknownIssuer"):
        ids(lake, secure | {"disable_system_certificates": True})


@pytest.mark.parametrize("alone", [True, False])
def test_a_proxy_is_trusted_by_its_own_authority(lake, certificate, alone):
    with Proxy(lake.s3.endpoint, *certificate[:2]) as proxy:
        proxy.fault = lambda request: Reply(418)
        options = {"proxy_url": proxy.endpoint, "proxy_ca_certificate": certificate[2].read_text()}
        with fails("io", "418"):
            ids(lake, options | {"disable_system_certificates": alone})
    assert not lake.proxy.requests


def test_a_host_can_be_excluded_from_the_proxy(lake):
    with Proxy(lake.s3.endpoint) as proxy:
        assert ids(lake, {"proxy_url": proxy.endpoint, "proxy_excludes": "127.0.0.1"}) == LIVE
    assert not proxy.requests


@pytest.mark.parametrize("randomize", [True, False])
def test_a_host_is_found_by_its_name(lake, randomize):
    options = {"s3.endpoint": f"http://localhost:{lake.proxy.port}", "randomize_addresses": randomize}
    assert ids(lake, options) == LIVE


def test_the_user_agent_is_sent(lake):
    assert ids(lake, {"user_agent": "reports/2"}) == LIVE
    assert {request.headers["User-Agent"] for request in lake.proxy.requests} == {"reports/2"}


def test_plain_http_can_be_forbidden(lake):
    with fails("io"):
        ids(lake, {"allow_http": False})
    assert not lake.proxy.requests


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timeout", "1m 30s"),
        ("connect_timeout", "20 seconds"),
        ("pool_idle_timeout", "500ms"),
        ("pool_max_idle_per_host", "0"),
        ("http2_keep_alive_interval", "5s"),
        ("http2_keep_alive_timeout", "5s"),
        ("http2_keep_alive_while_idle", "yes"),
        ("http2_max_frame_size", "32768"),
        ("http2_only", "off"),
    ],
)
def test_a_value_is_taken_or_else_named(lake, name, value):
    url = lake.publish(lake.small_table())
    assert rows(lake.open(url, {name: value}), select="id") == LIVE
    with fails("invalid_argument", name, "some"):
        lake.open(url, {name: "some"})
