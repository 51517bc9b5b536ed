"""Shuffles, even shards, samples, batches of one size, and streams that begin at an offset."""

import pickle
import random
from itertools import pairwise

import icesift
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .builder import columns
from .checks import fails, warns
from .test_shards import ids

FILTERS = ["true", "id % 3 = 0 AND p != 1", "_pos > 3900", "id < 0"]


def streamed(scan, batch_size=None, offset=0):
    batches = list(scan.to_arrow_batch_reader(batch_size, offset))
    assert all(batch.num_rows for batch in batches)
    assert batch_size is None or all(batch.num_rows == batch_size for batch in batches[:-1])
    return [id for batch in batches for id in batch["id"].to_pylist()]


@pytest.fixture
def table(uneven):
    return uneven.open()


@pytest.fixture
def sorted_ids(tmp_path):
    """200,000 ids in order, in 20 row groups of ten pages each."""
    rows = pa.table({"id": range(200_000)})
    layout = {"row_group_size": 10_000, "max_rows_per_page": 1000, "use_dictionary": False, "write_page_index": True}
    pq.write_table(rows, tmp_path / "a.parquet", **layout)
    return icesift.open_files(tmp_path / "a.parquet")


@pytest.mark.parametrize("where", FILTERS)
@pytest.mark.parametrize("window", [1, 5, 300, None])
def test_a_shuffle_has_each_row_once_and_whole(table, where, window):
    scan = table.scan(where, ["id", "s", "_pos", "_row_id"])
    shuffled = scan.shuffle(3, window=window)
    assert shuffled.to_arrow().sort_by("id") == scan.to_arrow().sort_by("id")
    assert shuffled.count() == scan.count()


def test_the_order_depends_on_the_seed_and_the_window_but_not_on_threads_or_memory(uneven):
    uneven.save()

    def order(seed=1, window=500, session=icesift, **options):
        return streamed(session.open(uneven.folder).scan("id % 7 != 0", options=options).shuffle(seed, window=window))

    expected = order()
    assert order(threads=1) == order(threads=5, memory_budget=1) == order(string_views=True) == expected
    assert order(session=icesift.Session(threads=1, memory_budget=1 << 20, cache_size=1 << 20)) == expected
    assert order(seed=2) != expected != order(window=600)


def test_a_seed_gives_the_same_rows_in_every_release(sorted_ids):
    scan = sorted_ids.scan()
    assert streamed(scan.shuffle(7, window=1000))[:4] == [32, 150083, 100230, 100007]
    assert streamed(scan.shuffle(7, window=1 << 20))[-4:] == [144250, 97789, 199581, 89226]
    assert ids(scan.sample(0.0001, seed=7))[:4] == [5107, 15012, 29779, 32226]


def test_a_batch_has_rows_of_several_row_groups_in_no_order(sorted_ids):
    order = streamed(sorted_ids.scan().shuffle(0, window=8000))
    assert len({id // 10_000 for id in order[:256]}) == 8
    assert 0.49 < sum(a < b for a, b in pairwise(order)) / len(order) < 0.51
    firsts = {
        frozenset(id // 10_000 for id in streamed(sorted_ids.scan().shuffle(seed, window=8000))[:256])
        for seed in range(3)
    }
    assert len(firsts) == 3


@pytest.mark.parametrize("seed", range(24))
def test_any_chain_of_steps_keeps_its_promises(table, seed):
    chance = random.Random(seed)
    limit = chance.choice([None, None, None, 700])
    scan = table.scan(chance.choice(FILTERS[:3]), ["id"], limit=limit)
    for _ in range(chance.randint(1, 4)):
        before, count = ids(scan), chance.choice([1, 2, 3, 7])
        match chance.choice(["shuffle", "sample", "even", "even", "plan" if limit else "shard", "plan"]):
            case "shuffle":
                scan = scan.shuffle(chance.randrange(9), window=chance.choice([50, 300, 1000, None]))
                assert sorted(ids(scan)) == sorted(before)
            case "sample":
                scan = scan.sample(chance.choice([0.3, 0.9]), seed=seed)
                assert {*ids(scan)} <= {*before}
            case "plan":
                scan = scan.plan()
                assert ids(scan) == before
            case kind:
                shards = [scan.shard(index, count, even=kind == "even") for index in range(count)]
                found, scan = [ids(shard) for shard in shards], chance.choice(shards)
                assert sorted(id for shard in found for id in shard) == sorted(before)
                assert kind != "even" or max(map(len, found)) - min(map(len, found)) <= 1
        whole = ids(scan)
        offset = chance.choice([0, 1, chance.randint(0, len(whole)), len(whole), len(whole) + 5])
        assert streamed(pickle.loads(pickle.dumps(scan)), chance.choice([None, 5, 17]), offset) == whole[offset:]


def test_shards_and_later_shuffles_mix_in_ways_of_their_own(write):
    scan = icesift.open_files(write("a.parquet", id=range(1000))).scan()
    first, second = (ids(scan.shuffle().shard(index, 2, even=True)) for index in range(2))
    assert [id + 500 for id in first] != second
    assert ids(scan.shuffle(1).shuffle(0)) != ids(scan.shuffle(2).shuffle(0))


def test_even_shards_keep_the_order_and_may_be_empty(table):
    scan = table.scan("id < 5")
    assert [ids(scan.shard(index, 6, even=True)) for index in range(6)] == [[1], [2], [3], [4], [], []]


@pytest.mark.parametrize("arguments", [{"limit": 9}, {"limit": 9, "order_by": "id DESC"}], ids=str)
def test_an_offset_counts_within_a_limit(table, arguments):
    scan = table.scan("id > 1", **arguments)
    assert [streamed(scan, 2, offset) for offset in (4, 9, 50)] == [ids(scan)[4:], [], []]


def test_a_scan_without_columns_has_sizes_and_offsets_too(table):
    scan = table.scan("id < 11", []).shuffle()
    assert [batch.num_rows for batch in scan.to_arrow_batch_reader(4, offset=2)] == [4, 3]


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_what_comes_before_an_offset_is_not_decoded(create, is_shuffled):
    table = create(columns(id="long"))
    files = [table.data(id=[*range(100 * number, 100 * number + 100)]) for number in range(40)]
    table.commit(*files)
    scan = table.open().scan().shuffle(1, window=400) if is_shuffled else table.open().scan()
    whole = ids(scan)
    unneeded = {*range(40)} - {id // 100 for id in whole[3200:]}
    assert len(unneeded) == 32
    for number in unneeded:
        path = table.local(files[number]["file_path"])
        path.write_bytes(b"PAR1" + bytes(200) + path.read_bytes()[204:])
    assert streamed(scan, 64, 3210) == whole[3210:]
    with fails("corrupt"):
        streamed(scan, 64, 2000)


@pytest.mark.parametrize("fraction", [0, 0.00001, 0.01, 0.5, 1])
def test_a_sample_has_its_share_of_the_rows_in_their_order(sorted_ids, fraction):
    found = ids(sorted_ids.scan().sample(fraction, seed=1))
    assert found == sorted({*found})
    assert len(found) == pytest.approx(200_000 * fraction, rel=0.04)


def test_every_row_has_the_same_chance(write):
    scan = icesift.open_files([write(f"{n}.parquet", id=range(70 * n, 70 * n + 70)) for n in range(5)]).scan().plan()
    times = [0] * 350
    for seed in range(600):
        for id in ids(scan.sample(0.3, seed=seed)):
            times[id] += 1
    # 180 are expected, with a deviation of 11.
    assert 135 < min(times) <= max(times) < 225


def test_a_sample_skips_pages_and_says_so(sorted_ids):
    report = sorted_ids.scan().sample(0.01).explain(analyze=True).to_dict()
    assert 0 < report["analysis"]["pages"]["kept"] < 50
    assert "whole runs of neighbouring rows" in report["notes"][0]


def test_a_record_count_that_is_doubted_loses_no_row(create):
    table = create(columns(id="long"))
    table.commit(table.data(id=[*range(50)]) | {"record_count": 20}, listed={"added_rows_count": 50})
    scan = table.open().scan()
    with warns("own counts are used"):
        scan = scan.plan()
    assert sorted(ids(scan.shuffle())) == ids(scan.sample(1)) == [*range(50)]
    assert ids(scan.shard(1, 2, even=True)) == streamed(scan, offset=25) == [*range(25, 50)]


def test_a_damaged_file_ends_a_shuffled_stream_with_its_error(create):
    table = create(columns(id="long"))
    table.commit(*(files := [table.data(id=[*range(100)]) for _ in range(3)]))
    plan = table.open().scan().shuffle().plan()
    table.local(files[1]["file_path"]).unlink()
    with fails("not_found", "file-1.parquet"):
        streamed(plan, 10)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda scan: scan.shuffle(-1), "seed"),
        (lambda scan: scan.shuffle(window=0), "window"),
        (lambda scan: scan.sample(1.5), "from 0 to 1"),
        (lambda scan: scan.sample(float("nan")), "from 0 to 1"),
        (lambda scan: scan.shard(2, 2, even=True), "no shard 2"),
        (lambda scan: scan.to_arrow_batch_reader(0), "at least one row"),
        (lambda scan: scan.to_arrow_batch_reader(offset=-1), "offset"),
    ],
)
def test_a_wrong_argument_is_named(table, call, words):
    with fails("invalid_argument", words):
        call(table.scan())


def test_an_ordered_scan_is_not_shuffled(table):
    with fails("invalid_argument", "order"):
        table.scan(order_by="id", limit=3).shuffle()


def test_wide_rows_come_in_the_same_order_as_narrow_ones(write):
    table = icesift.open_files(
        write("a.parquet", id=range(600), image=[bytes([id % 251]) * 50_000 for id in range(600)])
    )
    wide, narrow = (table.scan(selected_fields=names).shuffle(window=500) for names in (["*"], ["id"]))
    assert streamed(wide, offset=9) == streamed(narrow, offset=9)
    assert all(row["image"] == bytes([row["id"] % 251]) * 50_000 for row in wide.to_arrow().to_pylist())


@pytest.mark.parametrize("views", [False, True])
def test_every_type_is_shuffled(every_type, views):
    scan = icesift.open(every_type).scan(options={"string_views": views})
    rows = {row["id"]: repr(row) for row in scan.to_arrow().to_pylist()}
    shuffled = scan.shuffle(1).to_arrow()
    shuffled.validate(full=True)
    assert shuffled.schema == scan.schema
    assert {row["id"]: repr(row) for row in shuffled.to_pylist()} == rows


def test_a_window_of_several_chunks_resumes_in_any(sorted_ids):
    scan = sorted_ids.scan().shuffle(window=90_001)
    whole = streamed(scan)
    assert sorted(whole) == [*range(200_000)]
    for offset in 32_767, 32_768, 90_000, 90_001, 170_000:
        assert streamed(scan, offset=offset) == whole[offset:]
