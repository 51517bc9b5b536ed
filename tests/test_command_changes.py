"""The `changes` subcommand, and the flags that sample and shuffle."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from reading.builder import Table, columns, field


@pytest.fixture
def table(tmp_path):
    table = Table(tmp_path / "table", columns(id="int"))
    table.file = table.data(id=[1, 2, 3])
    table.commit(table.file)
    table.commit(table.position_deletes((table.file, 1)), table.data(id=[4]))
    table.save()
    return table


def test_changes_are_written_with_where_to_go_on(executable, table):
    def run(*flags):
        done = subprocess.run(
            [executable, "changes", table.folder, "-f", "csv", *flags], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()[1:], done.stderr.split()[-2:]

    assert run("--since", "101") == (["2,DELETE,0,102", "4,INSERT,0,102"], ["--since", "102"])
    assert run("--until", "101", "--where", "id > 2") == (["3,INSERT,0,101"], ["--since", "101"])
    assert run("--since", "latest") == ([], ["--since", "102"])
    # Going on from the end would lose the rows beyond the limit.
    assert run("--limit", "1") == (["1,INSERT,0,101"], [])


@contextmanager
def following(executable, table, *flags):
    arguments = [executable, "changes", table.folder, "--follow", "--interval", "0.02", *flags]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def land(table, *files):
    table.commit(*files)
    table.save("draft").rename(table.folder / f"metadata/v{len(table.metadata['snapshots'])}.metadata.json")


def test_following_prints_each_commit_as_it_lands(executable, table):
    with following(executable, table, "--since", "latest", "--format", "csv") as process:
        assert "--since 102" in process.stderr.readline()
        land(table, table.data(id=[5]))
        assert process.stdout.readline().startswith("id,_change_type")
        assert process.stdout.readline() == "5,INSERT,0,103\n"
        land(table, table.equality_deletes(id=[1]))
        assert process.stdout.readline() == "1,DELETE,0,104\n"
        table.evolve([*table.fields, field(2, "more", "int")])
        land(table, table.data(id=[6], more=[7]))
        assert process.stdout.readline().startswith("id,more,")
        assert process.stdout.readline() == "6,7,INSERT,0,105\n"


def test_following_stops_at_a_rollback_and_says_why(executable, table):
    with following(executable, table, "--since", "101", "--format", "jsonl") as process:
        assert json.loads(process.stdout.readline())["_change_type"] == "DELETE"
        table.metadata["current-snapshot-id"] = 101
        land(table, table.data(id=[5]))
        assert process.wait(60) == 1
        assert "rolled back" in process.stderr.read()


def test_following_refuses_what_could_not_go_on(command, table):
    assert "needs an end" in command("changes", table.folder, "--follow", "--format", "parquet", status=1)
    assert "--output" in command("changes", table.folder, "--follow", "-o", "a.csv", status=2)
    assert "never changes" in command("changes", table.save(), "--follow", status=1)
    assert "above 0" in command("changes", table.folder, "--follow", "--interval", "0", status=2)


def test_a_scan_is_sampled_and_shuffled_by_its_seed(command, orders):
    def ids(*flags):
        return command("scan", orders.location(), "--select", "id", "--format", "csv", *flags).split()[1:]

    assert ids() != ids("--shuffle") == ids("--shuffle", "--seed", 0) != ids("--shuffle", "--seed", 1)
    assert sorted(ids("--shuffle")) == sorted(ids())
    assert len(ids("--sample", 0.25)) == int(command("count", orders.location(), "--sample", 0.25)) == 10
