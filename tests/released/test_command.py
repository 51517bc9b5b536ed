"""Every subcommand, flag and choice of the released command is still accepted."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TRIPS = Path(__file__).parents[2] / "examples/trips"

CATALOG = "--catalog prod --catalog-property uri=x"
TABLE = f"one two {CATALOG} --storage-option a=b --relocate a=b --allow-local-files"
SCAN = (
    f"{TABLE} --where true --select a --param a=1 --limit 1 --ignore-case --snapshot-id -1 --ref main"
    " --as-of 2024-01-01 --appended-since -1 --skip-overwrites --threads 1 --memory-budget 64MiB"
    " --residual-cache-size 0 --string-views"
)
SHORT_SCAN = "table -c prod -w true -s a -p a=1 -n 1"
OUTPUT = "--format csv --output file --escape-formulas"

CALLS = [
    f"scan {SCAN} {OUTPUT}",
    f"scan {SHORT_SCAN} -o file -f table",
    *(f"scan table --format {choice}" for choice in ("jsonl", "parquet", "arrow", "arrow-stream")),
    f"count {SCAN}",
    f"count {SHORT_SCAN}",
    f"plan {SCAN} {OUTPUT}",
    f"plan {SHORT_SCAN} -o file -f jsonl",
    f"explain {SCAN} --analyze --format json --html file",
    f"explain {SHORT_SCAN} -f text",
    f"describe {TABLE} --format json",
    "describe table -c prod -f text",
    f"tables db {CATALOG}",
    "tables -c prod",
    *(f"completions {shell}" for shell in ("bash", "elvish", "fish", "powershell", "zsh")),
    "--version",
    "-V",
]


def run(*arguments):
    """The Python package holds the same command, and lets these tests run against an installed release too."""
    return subprocess.run([sys.executable, "-m", "icesift", *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("call", CALLS)
def test_a_call_is_accepted(call):
    # The command checks each flag and value before it comes to --help.
    done = run(*call.split(), "--help")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("call", ["scan table --nope", "scan table --format nope", "completions nope", "nope"])
def test_help_does_not_hide_a_wrong_call(call):
    assert run(*call.split(), "--help").returncode == 2


def test_the_defaults_are_every_row_and_column_as_text():
    lines = run("scan", TRIPS).stdout.splitlines()
    assert lines[0].split() == ["id", "day", "started_at", "vendor", "fare", "tip", "route"]
    assert lines[-1] == "(240 rows)"
    assert run("count", TRIPS, "--where", "FARE > 0").returncode == 1
    for subcommand in "explain", "describe":
        assert run(subcommand, TRIPS).stdout == run(subcommand, TRIPS, "--format", "text").stdout != ""


def test_a_plan_has_its_columns():
    task = json.loads(run("plan", TRIPS, "--format", "jsonl").stdout.splitlines()[0])
    assert {"path", "record_count", "size_in_bytes", "spec_id", "partition", "delete_files", "residual"} <= set(task)
