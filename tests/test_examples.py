"""The examples in the README, the docs and the help, run as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import icesift
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_readmes_command_prints_what_it_shows(command):
    line, shown = first_block("README.md", "console").split("\n", 1)
    assert command(*shlex.split(line.removeprefix("$ cargo run --release --"))) == shown


@pytest.mark.parametrize(("page", "expected"), [("README.md", "\n6\n"), ("docs/python.md", "Swift Ride")])
def test_python_examples_run(page, expected):
    assert expected in subprocess.check_output([sys.executable, "-c", first_block(page, "python")], encoding="utf-8")


def test_command_examples_run(command):
    helps = [command(*name, "--help") for name in ([], ["scan"], ["count"], ["plan"], ["explain"], ["describe"])]
    for text in first_block("docs/command.md", "sh"), *helps:
        examples = re.findall(r"^ *icesift (.*)", text, re.MULTILINE)
        assert examples
        for example in examples:
            command(*shlex.split(example))


def test_the_example_table_is_what_its_script_writes():
    subprocess.run([sys.executable, "examples/make_trips.py"], check=True)
    committed, written = (icesift.open(folder / "examples/trips").scan().to_arrow() for folder in (ROOT, Path()))
    assert committed.num_rows == 240
    assert committed.sort_by("id").equals(written.sort_by("id"))
