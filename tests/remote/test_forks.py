"""A child inherits no lock that one of its parent's threads held."""

import json
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from . import forking
from .proxy import Proxy, Reply

FORKS = 10


@pytest.mark.parametrize("place", ["disk", "store"])
def test_a_child_that_is_forked_while_other_threads_scan_reads_its_rows(lake, place):
    built = lake.small_table()
    url = lake.publish(built)
    source = url if place == "store" else str(built.folder)
    request = json.dumps([source, lake.s3.options, FORKS])
    printed = subprocess.check_output([sys.executable, forking.__file__], input=request, text=True, timeout=600)
    assert printed.splitlines() == ["[2, 3, 5]"] * FORKS


def test_a_child_that_is_forked_while_a_thread_waits_for_keys_gets_its_own(lake, tmp_path):
    keys = {"AccessKeyId": lake.options["s3.access-key-id"], "SecretAccessKey": lake.options["s3.secret-access-key"]}
    # Keys that have expired are asked for again with each request.
    reply = Reply(200, body=json.dumps(keys | {"Token": "", "Expiration": "2000-01-01T00:00:00Z"}).encode())
    asked, may_answer = threading.Event(), threading.Event()

    def hold_the_first(_):
        if not asked.is_set():
            asked.set()
            may_answer.wait()
        return reply

    (token := tmp_path / "token").write_text("token")
    with Proxy(lake.s3.endpoint) as issuer, ThreadPoolExecutor() as pool:
        issuer.fault = lambda _: reply
        role = {
            "aws_container_credentials_full_uri": issuer.endpoint,
            "aws_container_authorization_token_file": str(token),
        }
        table = lake.open(lake.small_table(), role | {"s3.access-key-id": None, "s3.secret-access-key": None})
        issuer.fault = hold_the_first
        waiting = pool.submit(lambda: table.scan().count())
        try:
            assert asked.wait(60)
            child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(table.scan().count()))
            child.start()
            child.join(forking.SECONDS_FOR_A_CHILD)
            child.kill()
        finally:
            may_answer.set()
        assert child.exitcode == waiting.result() == 3
