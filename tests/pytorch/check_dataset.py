"""`icesift.torch.Dataset`, with real loaders, workers and ranks."""

import json
import os
import pickle
import subprocess
import sys
from datetime import date
from decimal import Decimal
from itertools import chain, islice, product
from pathlib import Path

import icesift
import pyarrow as pa
import pytest
import torch
from icesift.torch import Dataset, to_tensors
from icesift.torch._schedule import Schedule
from reading.builder import Table, columns
from reading.checks import fails
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from . import ranks

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def write(folder, rows):
    """The second row is deleted."""
    table, ids = Table(folder, columns(id="long", x="float")), [*range(rows)]
    files = [table.data(id=part, x=part, parquet={"row_group_size": 90}) for part in (ids[:400], ids[400:])]
    table.commit(*files)
    table.commit(table.position_deletes((files[0], 1)))
    return table.open()


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return write(tmp_path_factory.mktemp("table"), 1001).scan()


def ids(batches):
    return [batch["id"].tolist() for batch in batches]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_two_ranks_with_two_workers_each_train_and_resume(tmp_path, start_method):
    # 1,201 rows pass the filter, so one rank has a row left over after 12 batches, and the other must split its last.
    write(tmp_path / "table", 1503)
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "AWS_EC2_METADATA_DISABLED": "true"}
    calls = ([sys.executable, ranks.__file__, tmp_path, str(rank), "2", start_method] for rank in range(2))
    processes = [subprocess.Popen(call, env=environment) for call in calls]
    assert [process.wait() for process in processes] == [0, 0]
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))

    for epoch in "epoch 0", "epoch 1", "epoch 2":
        seen = [id for rank in (first, second) for batch in rank[epoch] for id in batch]
        assert sorted(seen) == [id for id in range(2, 1503) if id % 5]
        assert [sorted(map(len, rank[epoch])) for rank in (first, second)] == [[1] + [50] * 12, [25, 25] + [50] * 11]
    for rank in first, second:
        assert rank["steps"] == 13
        assert {*chain(*rank["epoch 0"])} != {*chain(*rank["epoch 1"])}
        assert len(rank["stopped"]) == ranks.STOP
        assert rank["stopped"] + rank["resumed 1"] == rank["epoch 1"]
        assert rank["resumed 2"] == rank["epoch 2"]


def test_every_schedule_covers_the_rows_in_equally_many_steps():
    for rows, batch_size, world_size in product(range(40), range(1, 7), range(1, 5)):
        schedules = [Schedule(rows, batch_size, rank, world_size) for rank in range(world_size)]
        if rows % world_size and (batch_size == 1 or rows < world_size):
            with fails("invalid_argument", "as many steps"):
                schedules[-1].check()
            continue
        schedules[-1].check()
        batches = [range(it.start_of(step), it.start_of(step + 1)) for it in schedules for step in range(it.steps)]
        assert [row for batch in batches for row in batch] == [*range(rows)]
        assert all(0 < len(batch) <= batch_size for batch in batches)


@pytest.mark.parametrize("workers", [0, 3])
def test_a_run_resumes_at_any_step_even_within_a_split_batch(scan, workers):
    def start():
        dataset = Dataset(scan.shuffle(window=100), 111, rank=2, world_size=3)
        return dataset, DataLoader(dataset, batch_size=None, num_workers=workers)

    dataset, loader = start()
    dataset.set_epoch(4)
    whole = ids(loader)
    assert sorted(map(len, whole)) == [55, 56, 111, 111]
    for step in range(5):
        resumed, loader = start()
        resumed.load_state_dict(json.loads(json.dumps(dataset.state_dict(step))))
        assert ids(loader) == whole[step:]


def test_without_workers_the_dataset_keeps_count_itself(scan):
    dataset = Dataset(scan, 64)
    whole, seen = ids(dataset), []
    dataset.set_epoch(1)
    dataset.set_epoch(0)
    for _ in range(4):
        state, dataset = dataset.state_dict(), Dataset(scan, 64)
        dataset.load_state_dict(state)
        seen += ids(islice(DataLoader(dataset, batch_size=None), 5))
    assert seen == whole


def test_with_workers_the_loop_must_say_how_far_it_got(scan):
    dataset = Dataset(scan, 64)
    next(iter(DataLoader(dataset, batch_size=None, num_workers=2)))
    with fails("invalid_argument", "state_dict(step)"):
        dataset.state_dict()
    next(iter(dataset))
    state = dataset.state_dict(1)
    with fails("invalid_argument", "order"):
        Dataset(scan.shuffle(window=9), 64).load_state_dict(state)
    with fails("invalid_argument", "batch_size is 64"):
        Dataset(scan, 32).load_state_dict(state)
    dataset.load_state_dict(state)
    with fails("invalid_argument", "2 workers, not 1"):
        iter(dataset)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("step", [3, 16])
def test_a_stateful_loader_resumes_by_itself(scan, workers, step):
    def start(epoch):
        dataset = Dataset(scan, 64)
        dataset.set_epoch(epoch)
        return dataset, StatefulDataLoader(dataset, batch_size=None, num_workers=workers)

    whole, (_, stopped), (dataset, resumed) = ids(start(2)[1]), start(2), start(2)
    seen = ids(islice(stopped, step))
    resumed.load_state_dict(pickle.loads(pickle.dumps(stopped.state_dict())))
    assert seen + ids(resumed) == whole
    dataset.set_epoch(3)
    assert ids(resumed) == ids(start(3)[1])


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stateful_loader_goes_on_from_the_end_of_an_epoch(scan, workers):
    loaders = [StatefulDataLoader(Dataset(scan, 64), batch_size=None, num_workers=workers) for _ in range(2)]
    assert len(ids(loaders[0])) == 16
    loaders[1].load_state_dict(loaders[0].state_dict())
    for loader in loaders:
        loader.dataset.set_epoch(1)
    assert ids(loaders[1]) == ids(loaders[0]) != []


def test_without_a_shuffle_the_rows_keep_their_order_and_their_limit(tmp_path):
    scan = write(tmp_path, 500).scan(limit=7)
    batches = [Dataset(scan, 3, shuffle=False, transform=lambda it: it, rank=rank, world_size=2) for rank in range(2)]
    assert [[it["id"].to_pylist() for it in dataset] for dataset in batches] == [[[0, 2, 3], [4]], [[5, 6], [7]]]


def test_a_pickled_dataset_gives_the_same_batches(scan):
    dataset = Dataset(scan, 64, seed=5)
    dataset.set_epoch(3)
    assert ids(pickle.loads(pickle.dumps(dataset))) == ids(dataset) != ids(Dataset(scan, 64, seed=5))


def test_each_type_becomes_a_tensor_or_a_list():
    cells = {
        "flag": [False, True, False],
        "ratio": pa.array([0, 0.5, None], pa.float32()),
        "price": [Decimal(0), Decimal("1.25"), Decimal(2)],
        "day": [None, date(1970, 1, 2), date(1969, 12, 31)],
        "embedding": [[0.0], [1.0, 2.0], [3.0, 4.0]],
        "tokens": [[9], [1, 2], []],
        "text": ["", "a", None],
    }
    found = to_tensors(pa.record_batch(cells).slice(1))
    expected = {
        "flag": torch.tensor([True, False]),
        "ratio": torch.tensor([0.5, float("nan")]),
        "price": torch.tensor([1.25, 2], dtype=torch.float64),
        "day": torch.tensor([1, -1], dtype=torch.int32),
        "embedding": torch.tensor([[1, 2], [3, 4]], dtype=torch.float64),
        "tokens": [torch.tensor([1, 2]), torch.tensor([], dtype=torch.int64)],
    }
    assert found.pop("text") == ["a", None]
    torch.testing.assert_close(found, expected, equal_nan=True)
    for column in [1, None], [[1], None], [[None, 1]]:
        with fails("invalid_argument", "column x has a null"):
            to_tensors(pa.record_batch({"x": column}))


def test_a_wrong_argument_is_named(scan):
    for word, arguments in ("batch_size", {"batch_size": 0}), ("world_size", {"rank": 2, "world_size": 2}):
        with fails("invalid_argument", word):
            Dataset(scan, **{"batch_size": 1} | arguments)
    with fails("invalid_argument", "icesift.Scan"):
        Dataset(icesift.open(Path(__file__).parents[2] / "examples/trips"), 1)
