"""Random histories of writes, deletes and evolution, against a model that applies the rules row by row."""

import random

import pytest

from .builder import columns, field
from .checks import rows

SPECS = {
    (): lambda row: (),
    ("identity(p)",): lambda row: (row["p"],),
    ("truncate[2](k)",): lambda row: (row["k"] and row["k"] // 2 * 2,),
    ("identity(p)", "void(k)"): lambda row: (row["p"], None),
}
FILTERS = {
    "true": lambda row: True,
    "p = 'a'": lambda row: row["p"] == "a",
    "p IS NULL OR k > 1": lambda row: row["p"] is None or row["k"] in (2, 3),
    "k != 1 AND id % 2 = 0": lambda row: row["k"] not in (1, None) and row["id"] % 2 == 0,
    "k IS NULL": lambda row: row["k"] is None,
    "_pos > 0 AND NOT p < 'b'": lambda row: row["_pos"] > 0 and row["p"] == "b",
}


def place(file):
    return file["spec_id"], file["partition"]


class History:
    def __init__(self, create, seed):
        self.random = random.Random(seed)
        self.table = create(columns(id="int", k="int", p="string"), version=3)
        self.partition_of, self.next_id, self.sequence_number = SPECS[()], 0, 1
        self.added, self.removed = [], []
        # By path: the file, its sequence number and its rows; its deleted positions; its vector.
        self.files, self.positions, self.vectors = {}, {}, {}
        self.equalities = []

    def new_row(self):
        self.next_id += 1
        return {"id": self.next_id, "k": self.random.choice([0, 1, 2, 3, None]), "p": self.random.choice([*"ab", None])}

    def append(self):
        partitions = {}
        for row in (self.new_row() for _ in range(8)):
            partitions.setdefault(self.partition_of(row), []).append(row)
        for partition, members in partitions.items():
            values = {name: [row[name] for row in members] for name in ("id", "k", "p")}
            layout = {"row_group_size": self.random.randint(1, 5), "use_dictionary": self.random.random() < 0.5}
            file = self.table.data(*partition, parquet=layout, **values)
            members = [row | {"_pos": position} for position, row in enumerate(members)]
            self.files[file["file_path"]] = file, self.sequence_number, members
            self.positions[file["file_path"]] = set()
            self.added.append(file)

    def delete_by_key(self):
        row, names = self.new_row(), self.random.choice([["k"], ["p", "k"], ["id"]])
        row["id"] = self.random.randrange(self.next_id)
        file = self.table.equality_deletes(*self.partition_of(row), **{name: [row[name]] for name in names})
        self.equalities.append((file, self.sequence_number, {name: row[name] for name in names}))
        self.added.append(file)

    def delete_position(self, path):
        file, _, members = self.files[path]
        self.positions[path].add(position := self.random.randrange(len(members)))
        return file, position

    def delete_by_position(self):
        paths = [path for path in self.files if path not in self.vectors]
        if paths:
            chosen = place(self.files[self.random.choice(paths)][0])
            neighbours = [path for path in paths if place(self.files[path][0]) == chosen]
            self.added.append(self.table.position_deletes(*map(self.delete_position, neighbours)))

    def delete_by_vector(self):
        paths = [path for path in self.files if self.vectors.get(path) not in self.added]
        paths = self.random.sample(paths, min(2, len(paths)))
        vectors = self.table.vectors(*((self.delete_position(path)[0], self.positions[path]) for path in paths))
        self.removed += [self.vectors[path] for path in paths if path in self.vectors]
        self.vectors |= zip(paths, vectors, strict=True)
        self.added += vectors

    def remove_file(self):
        paths = [path for path, (file, *_) in self.files.items() if file not in self.added]
        if paths:
            self.removed.append(self.files.pop(self.random.choice(paths))[0])

    def change_spec(self):
        spec, self.partition_of = self.random.choice(list(SPECS.items()))
        self.table.partition_by(*spec)

    def promote_keys(self):
        self.table.evolve([field(1, "id", "long"), field(2, "k", "long"), self.table.find("p")])

    def commit(self):
        steps = [self.append, self.delete_by_key] * 2 + [self.delete_by_position, self.delete_by_vector]
        for step in self.random.choices([*steps, self.remove_file, self.change_spec, self.promote_keys], k=3):
            step()
        snapshot = self.table.commit(*self.added, removed=self.removed)
        self.added, self.removed, self.sequence_number = [], [], self.sequence_number + 1
        return snapshot, [row for path in self.files for row in self.live_rows(path)]

    def live_rows(self, path):
        file, written_at, members = self.files[path]
        keys = [
            key
            for deletes, deleted_at, key in self.equalities
            if deleted_at > written_at and (not deletes["partition"] or place(deletes) == place(file))
        ]
        members = [row for row in members if row["_pos"] not in self.positions[path]]
        return [row for row in members if not any(key.items() <= row.items() for key in keys)]


@pytest.mark.parametrize("seed", range(20))
def test_every_snapshot_has_the_models_rows(create, seed):
    history = History(create, seed)
    history.change_spec()
    history.append()
    snapshots = [history.commit() for _ in range(7)]
    table = history.table.open()
    for snapshot, live in snapshots:
        for where, keeps in history.random.sample(list(FILTERS.items()), 2):
            expected = [tuple(row.values()) for row in live if keeps(row)]
            limit = history.random.choice([None, None, 3])
            options = {"threads": history.random.randint(1, 4), "residual_cache_size": history.random.randint(0, 2)}
            found = rows(table, where, "* _pos", snapshot_id=snapshot, limit=limit, options=options)
            assert found == expected[:limit], (snapshot, where)
