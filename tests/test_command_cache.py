"""The `index` and `cache` subcommands. `remote/test_cache_dir.py` tests the folder with a store."""

import json


def test_an_index_is_built_used_shown_and_cleared(command, orders, tmp_path):
    folder, table = ["--cache-dir", tmp_path], orders.location()
    built = command("index", table, "--column", "customer.name,id", "--where", "id < 20", *folder).splitlines()
    assert [line.split(" with")[0] for line in built] == ["customer.name: added 2 of 2 files", "id: added 2 of 2 files"]
    assert command("index", table, "-k", "customer.name", *folder).startswith("customer.name: added 2 of 4 files")

    def files_opened():
        report = command("explain", table, "--where", "customer.name = 'c11'", "--analyze", "--format=json", *folder)
        return json.loads(report)["analysis"]["files_opened"]

    assert files_opened() == 0
    assert "indexes       12.0 KiB" in command("cache", *folder)
    assert "indexes       0 B" in command("cache", "clear", *folder)
    assert files_opened() == 4


def test_the_folder_may_come_from_the_environment(command, orders, tmp_path, monkeypatch):
    monkeypatch.setenv("ICESIFT_CACHE_DIR", "")
    monkeypatch.setenv("ICESIFT_CACHE_DIR_SIZE", "5MiB")
    assert command("count", orders.location()) == "40\n"
    for arguments in ["cache"], ["index", orders.location(), "--column", "id"]:
        assert "--cache-dir" in command(*arguments, status=1)
    monkeypatch.setenv("ICESIFT_CACHE_DIR", str(tmp_path))
    assert command("cache").splitlines()[::3] == [f"folder        {tmp_path}", "limit         5.0 MiB"]


def test_a_folder_that_can_not_be_made_is_named(command, orders, tmp_path):
    (tmp_path / "file").touch()
    error = command("count", orders.location(), "--cache-dir", tmp_path / "file", status=1)
    assert f"the cache folder {tmp_path / 'file'}" in error
