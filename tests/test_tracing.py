"""The spans that `--verbose` shows."""

import subprocess


def test_verbose_shows_each_step_and_changes_no_output(executable, command, pytestconfig):
    arguments = ["scan", pytestconfig.rootpath / "examples/trips", "--where", "day = '2024-01-03'"]
    done = subprocess.run([executable, *arguments, "-v"], capture_output=True, text=True, check=True)
    assert done.stdout == command(*arguments)
    for span in (
        "open{source=",
        "scan:plan{snapshot=",
        "scan:manifest{path=",
        "scan:footer{path=",
        "scan:decode{path=",
    ):
        assert span in done.stderr
