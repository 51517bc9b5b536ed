"""A bare `cargo test` leaves no crate's tests out."""

import json
import subprocess


def test_every_crate_but_the_python_module_and_the_datafusion_crate_is_a_default_member(pytestconfig):
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    workspace = json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))
    left_out = [
        crate["name"] for crate in workspace["packages"] if crate["id"] not in workspace["workspace_default_members"]
    ]
    assert sorted(left_out) == ["icesift-datafusion", "icesift-python"], (
        "add the new crate to `default-members` in Cargo.toml"
    )
