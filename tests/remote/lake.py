"""A bucket behind a proxy, and tables to put in it."""

import random
from uuid import uuid4

import icesift
from reading.builder import Table, columns


class Lake:
    def __init__(self, s3, proxy, folder):
        self.s3, self.proxy, self.folder, self.bucket = s3, proxy, folder, uuid4().hex
        self.options = s3.options | {"s3.endpoint": proxy.endpoint}
        self.url = f"s3://{self.bucket}"
        s3.create_bucket(self.bucket)

    def create(self, fields, *spec, name="t", scheme="s3", **options):
        return Table(self.folder / name, fields, *spec, location=f"{scheme}://{self.bucket}/{name}", **options)

    def publish(self, table, name="v1.metadata.json"):
        """Uploads the table, and gives the URL of its metadata file."""
        table.save(name)
        self.s3.upload(table.folder, f"{self.bucket}/{table.folder.name}")
        return f"{self.url}/{table.folder.name}/metadata/{name}"

    def open(self, table, options=(), **arguments):
        source = table if isinstance(table, str) else self.publish(table)
        return icesift.open(source, storage_options=self.options | dict(options), **arguments)

    def take_requests(self):
        """The requests since the last call, sorted, as a file's name and the kind of range."""
        taken, self.proxy.requests = self.proxy.requests, []
        kinds = {"": "all", "bytes=-": "tail"}
        spelled = [(r.path.rsplit("/", 1)[-1], r.headers.get("Range", "").rstrip("0123456789")) for r in taken]
        return sorted(f"{name} {kinds.get(kind, 'range')}" for name, kind in spelled)

    def small_table(self, **options):
        """Ids 1 to 6 in three files and two manifests. A position, an equality and a vector delete 1, 4 and 6."""
        table = self.create(columns(id="int", s="string"), version=3, **options)
        a, b, c = (table.data(id=[n, n + 1], s=["x", "y"]) for n in (1, 3, 5))
        table.commit(a, b)
        table.commit(c)
        table.commit(table.position_deletes((a, 0)), table.equality_deletes(id=[4]), *table.vectors((c, [1])))
        return table

    def large_table(self, groups=4, **parquet):
        """One file. Each row group has 1,000 rows, in which `k` is even and `a` and `b` take 3 MB each."""
        table = self.create(columns(id="long", k="long", a="binary", b="binary"))
        generator, ids = random.Random(0), range(1000 * groups)
        noise = {name: [generator.randbytes(3000) for _ in ids] for name in "ab"}
        layout = {"row_group_size": 1000, "use_dictionary": False, "write_batch_size": 10, "data_page_size": 100_000}
        table.commit(table.data(id=[*ids], k=[n % 1000 * 2 for n in ids], **noise, parquet=layout | parquet))
        return table
