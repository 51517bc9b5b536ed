"""The examples in the README, the docs and the help, run as they are written.

Each page runs in a folder that holds `examples/` and is also the home folder, with nothing else in the environment.

- Its `python` blocks run in order, in one process.
- Its `sh` and `console` blocks run in bash if they call the command, and a `console` block must print what it shows.
  The others build, install or test the project, which is the work of `scripts/`.
- Its `sql` blocks are filters on the example table.

A block that needs a cloud, a catalog or the reader's own files says so on the line above its fence:

    <!-- not run: needs a bucket -->

It is then checked only for its syntax and its flags. So is one that a script of its own runs:

    <!-- run by scripts/test-torch -->
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import icesift
import pytest
from test_command_catalogs import write_catalog

ROOT = Path(__file__).parent.parent
PAGES = [str(page.relative_to(ROOT)) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]
FENCED = re.compile(
    r"^( *)(<!-- (?:not run:|run by) [^\n]+ -->\n *)?```(\w*)(?:,no_run)?\n(.*?)^ *```$", re.MULTILINE | re.DOTALL
)
# Cargo runs the Rust blocks, as tests of the crate's documentation.
NOT_CODE = {"text", "json", "toml", "yaml", "rust"}
CALLS_THE_COMMAND = re.compile(r"(^|[$|(] ?)icesift ", re.MULTILINE)
REMOTE = re.compile(r"\b(s3[an]?|gs|az|abfss?|wasbs?|https?|postgres[\w+]*)://")


class Block(NamedTuple):
    language: str
    text: str
    runs: bool


def blocks(page, *languages):
    found = []
    for indent, mark, language, text in FENCED.findall((ROOT / page).read_text(encoding="utf-8")):
        text = re.sub(f"(?m)^{indent}", "", text).replace("cargo run -- ", "icesift ")
        is_run = language == "python" or (language in ("sh", "console") and CALLS_THE_COMMAND.search(text))
        assert mark or language in {"python", "sh", "console", "sql", *NOT_CODE}, f"{page}: nothing runs\n{text}"
        assert mark or not (is_run and REMOTE.search(text)), f"{page}: mark this as not run\n{text}"
        found.append(Block(language, text, not mark))
    return [block for block in found if block.language in languages]


def pages_with(*languages):
    return [page for page in PAGES if re.search(f"```({'|'.join(languages)})\n", (ROOT / page).read_text("utf-8"))]


@pytest.fixture
def run(executable, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    environment |= {"HOME": str(tmp_path), "PATH": f"{Path(executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"RAY_USAGE_STATS_ENABLED": "0", "AWS_EC2_METADATA_DISABLED": "true"}
    return lambda *arguments: subprocess.check_output(
        arguments, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, encoding="utf-8"
    )


@pytest.fixture
def bash(run):
    return lambda script: run("bash", "-euo", "pipefail", "-c", script)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(run, page):
    examples = blocks(page, "python")
    for example in examples:
        ast.parse(example.text)
    printed = run(sys.executable, "-c", "".join(example.text for example in examples if example.runs))
    assert page != "README.md" or "6" in printed.splitlines()


@pytest.mark.parametrize("page", pages_with("sh", "console"))
def test_shell_examples_run(bash, command, page):
    for language, text, runs in blocks(page, "sh", "console"):
        typed = re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.MULTILINE)
        script = "".join(typed.findall(text)) if language == "console" else text
        if not runs:
            for call in re.findall(r"^(?:\w+=\S+ )*icesift (.*)", script.replace("\\\n", " "), re.MULTILINE):
                arguments = takewhile(lambda word: word not in ("|", ">", ">>", "&&"), shlex.split(call, comments=True))
                # The command refuses a wrong flag before it comes to --help.
                command(*arguments, "--help")
        elif CALLS_THE_COMMAND.search(script):
            printed = bash(script)
            assert language == "sh" or printed == typed.sub("", text)


@pytest.mark.parametrize("page", pages_with("sql"))
def test_filter_examples_run(page):
    table = icesift.open(ROOT / "examples/trips")
    for example in blocks(page, "sql"):
        assert not example.runs or table.scan(example.text, params={"ids": range(10_000)}).count() > 0


def test_the_helps_examples_run(command, bash, tmp_path):
    write_catalog(tmp_path, "db.events")
    overview = command("--help")
    names = re.findall(r"^  (?!help)(\w+)  ", overview, re.MULTILINE)
    assert "scan" in names
    for text in overview, *(command(name, "--help") for name in names):
        _, examples = re.split("Examples.*:\n", text)
        bash(examples)


def test_the_example_table_is_what_its_script_writes(run, tmp_path):
    run(sys.executable, "examples/make_tables.py")
    committed, written = (icesift.open(folder / "examples/trips").scan().to_arrow() for folder in (ROOT, tmp_path))
    assert committed.num_rows == 240
    assert committed.sort_by("id").equals(written.sort_by("id"))
