"""One rank of a training job on loopback, which writes down its batches: python ranks.py FOLDER RANK RANKS METHOD."""

import json
import sys
from datetime import timedelta
from itertools import islice
from pathlib import Path

import icesift.torch
import torch
import torch.distributed as distributed
from torch.utils.data import DataLoader

BATCH_SIZE, STOP = 50, 7


def main(folder, rank, ranks, start_method):
    store, timeout = f"file://{folder}/store", timedelta(seconds=120)
    distributed.init_process_group("gloo", store, timeout, world_size=ranks, rank=rank)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
    scan = icesift.open(folder / "table").scan("id % 5 != 0", ["id", "x"])

    def start():
        dataset = icesift.torch.Dataset(scan, batch_size=BATCH_SIZE)
        options = {"num_workers": 2, "persistent_workers": True, "multiprocessing_context": start_method}
        return dataset, DataLoader(dataset, batch_size=None, **options)

    def train(batches):
        """Each step waits for all ranks, so one that took a step more would hang."""
        seen = []
        for batch in batches:
            model(batch["x"][:, None]).sum().backward()
            seen.append(batch["id"].tolist())
        return seen

    (dataset, loader), seen = start(), {}
    for epoch in range(3):
        dataset.set_epoch(epoch)
        seen[f"epoch {epoch}"] = train(loader)

    dataset.set_epoch(1)
    seen["stopped"] = train(islice(loader, STOP))
    states = [dataset.state_dict(STOP)]
    distributed.broadcast_object_list(states)
    dataset, loader = start()
    dataset.load_state_dict(states[0])
    for epoch in 1, 2:
        dataset.set_epoch(epoch)
        seen[f"resumed {epoch}"] = train(loader)

    (folder / f"{rank}.json").write_text(json.dumps(seen | {"steps": len(loader)}))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
