"""Remote bytes in a session's caches. A new session stands for a new process, unless a test starts one."""

import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading.builder import columns
from reading.checks import fails, rows

from .proxy import Reply

OPENING = ["v1.metadata.json all"]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def published(lake, table):
    table.metadata.setdefault("table-uuid", str(uuid4()))
    return lake.publish(table)


def opened(lake, url, cache=None, options=(), **settings):
    session = icesift.Session(cache_dir=cache, **settings)
    return session.open(url, storage_options=lake.options | dict(options), metadata_cache_size=0)


def entries(cache):
    return sorted(cache.glob("*/bytes/*/*"))


def in_a_process(lake, url, cache, prelude="", **settings):
    """It prints the number of rows and the sum of the last bytes of `a`."""
    code = f"""{prelude}
import icesift
table = icesift.Session(cache_dir={str(cache)!r}, **{settings!r}).open({url!r}, storage_options={lake.options!r})
values = table.scan().to_arrow()["a"].to_pylist()
print(len(values), sum(value[-1] for value in values))"""
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def printed(built):
    values = built.open().scan().to_arrow()["a"].to_pylist()
    return f"{len(values)} {sum(value[-1] for value in values)}\n"


@pytest.mark.parametrize("where", ["true", "id = 1100", "k < 0 OR id % 500 = 1"])
@pytest.mark.parametrize("has_page_index", [False, True])
def test_a_second_scan_asks_only_for_the_metadata_file(lake, cache, where, has_page_index):
    built = lake.large_table(groups=2, write_page_index=has_page_index)
    url, expected = published(lake, built), built.open().scan(where).to_arrow()
    assert opened(lake, url, cache).scan(where).to_arrow() == expected
    lake.take_requests()
    assert opened(lake, url, cache).scan(where).to_arrow() == expected
    assert lake.take_requests() == OPENING


@pytest.mark.parametrize("settings", [{"cache_size": 1 << 26}, {"cache": True}])
def test_manifests_and_deletes_of_every_kind_are_kept(lake, cache, settings):
    settings = {"cache": cache} if "cache" in settings else settings
    table = opened(lake, published(lake, lake.small_table()), **settings)
    assert rows(table, select="id") == [2, 3, 5]
    lake.take_requests()
    assert rows(table, "s != 'z'", "id") == [2, 3, 5]
    assert lake.take_requests() == []


def test_a_refresh_fetches_only_what_is_new(lake):
    built = lake.small_table()
    published(lake, built)
    table = opened(lake, f"{lake.url}/t", cache_size=1 << 26)
    table.scan().to_arrow()
    built.commit(built.data(id=[7], s=["z"]))
    lake.publish(built, "v2.metadata.json")
    table.refresh()
    lake.take_requests()
    assert rows(table, select="id") == [2, 3, 5, 7]
    assert lake.take_requests() == ["file-12.parquet tail", "list-14.avro all", "manifest-13.avro all"]


def test_scans_that_miss_at_once_fetch_each_byte_once(lake):
    built = lake.large_table(groups=2)
    scan = opened(lake, published(lake, built), cache_size=1 << 27).scan()
    lake.proxy.fault = lambda request: time.sleep(0.05)
    with ThreadPoolExecutor(4) as pool:
        assert {len(found) for found in pool.map(lambda _: scan.to_arrow(), range(4))} == {2000}
    stored = sum(path.stat().st_size for path in built.folder.rglob("*") if path.is_file())
    assert stored < sum(request.bytes for request in lake.proxy.requests) < 1.05 * stored


def test_a_pickled_scan_uses_the_folder(lake, cache):
    scan = opened(lake, published(lake, lake.small_table()), cache).scan()
    expected = scan.to_arrow()
    lake.take_requests()
    assert pickle.loads(pickle.dumps(scan)).to_arrow() == expected
    assert lake.take_requests() == []


def test_a_second_command_fetches_no_data(lake, cache, command, monkeypatch):
    options = [f"--storage-option={name}={value}" for name, value in lake.options.items()]
    scan = ["scan", published(lake, lake.small_table()), *options, "--select=id", "--format=csv"]
    assert command(*scan, "--cache-dir", cache) == "id\n2\n3\n5\n"
    lake.take_requests()
    monkeypatch.setenv("ICESIFT_CACHE_DIR", str(cache))
    assert (command(*scan), lake.take_requests()) == ("id\n2\n3\n5\n", OPENING)
    assert "remote bytes  0 B" not in command("cache")
    assert "remote bytes  0 B" in command("cache", "clear")
    assert entries(cache) == []


def test_a_plain_file_is_checked_each_time(lake, cache, tmp_path):
    def values():
        session = icesift.Session(cache_dir=cache, cache_size=1 << 20)
        return rows(session.open_files(f"{lake.url}/files/a.parquet", storage_options=lake.options))

    (tmp_path / "files").mkdir()
    for value in range(3):
        pq.write_table(pa.table({"a": [value]}), tmp_path / "files/a.parquet", compression="none")
        lake.s3.upload(tmp_path / "files", f"{lake.bucket}/files")
        assert values() == [value]
        lake.take_requests()
        assert values() == [value]
        assert {request.bytes for request in lake.proxy.requests} == {1}


@pytest.mark.parametrize("change", ["another commit", "another table", "no uuid"])
def test_a_path_that_is_written_again_is_fetched_again(lake, cache, change):
    built = lake.create(columns(id="long"))
    built.metadata["table-uuid"] = None if change == "no uuid" else str(uuid4())
    built.commit(old := built.data(id=[1, 2, 9], parquet={"compression": "none"}))
    session = icesift.Session(cache_dir=cache, cache_size=1 << 20)
    assert rows(session.open(lake.publish(built), storage_options=lake.options)) == [1, 2, 9]
    new = built.data(id=[1, 5, 9], parquet={"compression": "none"})
    built.local(new["file_path"]).replace(built.local(old["file_path"]))
    if change == "another commit":
        built.commit(new | {"file_path": old["file_path"]}, removed=[old])
    elif change == "another table":
        built.metadata["table-uuid"] = str(uuid4())
    assert rows(session.open(lake.publish(built), storage_options=lake.options)) == [1, 5, 9]


def test_two_versions_of_a_file_are_never_mixed(lake, cache):
    built = lake.large_table(groups=2, compression="none")
    url = published(lake, built)
    opened(lake, url, cache).scan("id < 1000").to_arrow()
    path = built.folder / "data/file-0.parquet"
    whole = bytearray(path.read_bytes())
    whole[1_000_000] ^= 1
    whole[8_000_000] ^= 1
    path.write_bytes(whole)
    lake.publish(built)
    with fails("io", "replaced"):
        opened(lake, url, cache).scan().to_arrow()
    with fails("corrupt", "checksum"):
        opened(lake, url, cache).scan("id < 1000").to_arrow()


DAMAGE = {
    "flipped": lambda sound: sound[:-1] + bytes([sound[-1] ^ 1]),
    "cut": lambda sound: sound[: len(sound) // 2],
    "newer": lambda sound: sound[:8] + b"\2" + sound[9:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entries_are_ignored_and_replaced(lake, cache, damage):
    url = published(lake, lake.large_table(groups=1))
    expected = opened(lake, url, cache).scan().to_arrow()
    sound = {path: path.read_bytes() for path in entries(cache)}
    for path, contents in sound.items():
        path.write_bytes(DAMAGE[damage](contents))
    assert opened(lake, url, cache).scan().to_arrow() == expected
    assert {path: path.read_bytes() for path in entries(cache)} == sound


def test_a_folder_that_is_deleted_under_a_session_is_made_again(lake, cache):
    table = opened(lake, published(lake, lake.small_table()), cache)
    table.scan().to_arrow()
    shutil.rmtree(cache)
    assert rows(table, select="id") == [2, 3, 5]
    assert entries(cache)


LIMIT_FILES = "import resource, signal; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))"


def test_a_disk_that_takes_no_more_fails_no_scan(lake, cache):
    built = lake.large_table(groups=1)
    # Python ignores the signal, so the write fails halfway, as it does on a full disk.
    process = in_a_process(lake, published(lake, built), cache, LIMIT_FILES)
    assert process.communicate()[0] == printed(built)
    assert max(path.stat().st_size for path in cache.rglob("*")) < 200_000


def test_a_process_that_is_killed_in_mid_write_leaves_the_folder_sound(lake, cache):
    built = lake.large_table(groups=1)
    url = published(lake, built)
    killed = in_a_process(lake, url, cache, f"{LIMIT_FILES}; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)")
    assert (killed.communicate()[0], killed.returncode) == ("", -signal.SIGXFSZ)
    assert [path.stat().st_size for path in cache.glob("*/incoming")] == [200_000]
    for _ in range(2):
        lake.take_requests()
        assert in_a_process(lake, url, cache).communicate()[0] == printed(built)
    assert (lake.take_requests(), [*cache.glob("*/incoming")]) == (OPENING, [])


@pytest.mark.parametrize("size", [1 << 30, 3_000_000])
def test_several_processes_share_a_folder_within_its_limit(lake, cache, size):
    built = lake.large_table(groups=2)
    url = published(lake, built)
    processes = [in_a_process(lake, url, cache, cache_dir_size=size) for _ in range(4)]
    assert {process.communicate()[0] for process in processes} == {printed(built)}
    assert 2_000_000 < sum(path.stat().st_size for path in entries(cache)) <= size
    lake.take_requests()
    opened(lake, url, cache, cache_dir_size=size).scan().to_arrow()
    assert (lake.take_requests() == OPENING) == (size > 3_000_000)


@pytest.mark.parametrize("settings", [{}, {"cache_size": 1 << 26}])
def test_another_login_gets_nothing_that_it_could_not_fetch(lake, cache, settings):
    url, session = published(lake, lake.small_table()), icesift.Session(cache_dir=cache, **settings)
    session.open(url, storage_options=lake.options).scan().to_arrow()
    with fails("permission_denied", "metadata.json"):
        session.open(url, storage_options=lake.options | {"s3.secret-access-key": "another-secret"})

    # This one may read the metadata, but not the data.
    lake.proxy.fault = lambda request: Reply(403) if "/data/" in request.path else None
    other = session.open(url, storage_options=lake.options | {"s3.connect-timeout": "9"})
    with fails("permission_denied", "/data/"):
        other.scan().to_arrow()
    assert rows(session.open(url, storage_options=lake.options), select="id") == [2, 3, 5]


@pytest.mark.parametrize("source", ["variable", "file"])
def test_a_login_from_the_environment_counts_too(lake, cache, monkeypatch, home, source):
    url = published(lake, lake.small_table())
    opened(lake, url, cache).scan().to_arrow()
    if source == "variable":
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    else:
        (home / ".aws").mkdir()
        (home / ".aws/credentials").write_text("[default]\naws_access_key_id = another\n")
    lake.take_requests()
    opened(lake, url, cache).scan().to_arrow()
    assert "file-0.parquet tail" in lake.take_requests()


def test_no_secret_is_written(lake, cache):
    opened(lake, published(lake, lake.small_table()), cache).scan().to_arrow()
    secret = lake.options["s3.secret-access-key"].encode()
    assert [path for path in entries(cache) if secret in path.read_bytes()] == [] != entries(cache)


def test_an_index_spares_the_requests_for_other_files(lake, cache):
    built = lake.create(columns(k="long"))
    built.commit(*(built.data(k=[0, n, 100]) for n in range(1, 20)))
    url = published(lake, built)
    opened(lake, url, cache).build_index("k")
    for path in entries(cache):
        path.unlink()
    lake.take_requests()
    assert opened(lake, url, cache).scan("k = 7").to_arrow()["k"].to_pylist() == [7]
    assert [name for name in lake.take_requests() if name.startswith("file")] == ["file-6.parquet tail"]


@pytest.mark.parametrize("part", ["list", "manifest", "file"])
def test_a_damaged_answer_of_the_store_is_not_kept(lake, cache, part):
    built = lake.small_table()
    url = published(lake, built)
    path = max(built.folder.rglob(f"{part}-*"), key=lambda path: int(path.stem.split("-")[1]))
    sound = path.read_bytes()
    path.write_bytes(bytes(len(sound)))
    lake.publish(built)
    with fails("corrupt"):
        opened(lake, url, cache).scan().to_arrow()
    path.write_bytes(sound)
    lake.publish(built)
    assert rows(opened(lake, url, cache), select="id") == [2, 3, 5]
