"""The command, and the tables that several test modules read."""

import json
import signal
import subprocess

import pytest
import tables


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell starts its background jobs with SIGINT ignored, and Python then leaves it so."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def executable(pytestconfig):
    build = ["cargo", "build", "--bin", "icesift", "--quiet", "--message-format", "json-render-diagnostics"]
    messages = subprocess.check_output(build, cwd=pytestconfig.rootpath).splitlines()
    return next(path for message in messages if (path := json.loads(message).get("executable")))


@pytest.fixture(scope="session")
def command(executable):
    """Runs the command. Gives its output as text, or its error if it is to fail with `status`."""

    def run(*arguments, status=0):
        done = subprocess.run([executable, *map(str, arguments)], capture_output=True, check=False)
        assert (done.returncode, bool(done.stderr)) == (status, bool(status)), done.stderr
        return (done.stderr if status else done.stdout).decode()

    return run


@pytest.fixture(scope="session")
def orders(tmp_path_factory):
    return tables.write_orders(tmp_path_factory.mktemp("orders"))


@pytest.fixture(scope="session")
def every_type(tmp_path_factory):
    return tables.write(tmp_path_factory.mktemp("every_type"), tables.EVERY_TYPE).location()


@pytest.fixture
def damaged(tmp_path):
    """The orders table without the last file that a scan reads, and that file's name."""
    table = tables.write_orders(tmp_path / "damaged")
    return table.location(), tables.remove_last_file(table.location())


@pytest.fixture(scope="session")
def endless(tmp_path_factory):
    """A glob of Parquet files, and a filter that keeps nothing and takes minutes to find that out."""
    return tables.write_endless(tmp_path_factory.mktemp("endless"))
