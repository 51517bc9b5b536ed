"""What is within a limit is read, and what is past it is refused."""

import struct
import subprocess
import sys

import icesift
import pyarrow as pa
import pytest

from .builder import columns, field, struct_of
from .builder.files import varint
from .builder.manifests import SYNC_MARKER
from .builder.nested import nested_column
from .builder.types import arrow_field
from .checks import fails, rows, scan

TERMS = 100_000


@pytest.fixture
def table(create):
    table = create(columns(x="int", y="int", s="string"), "identity(y)")
    table.commit(table.data(7, x=[-1, 7, 8], s=["x-7", "y", None]), table.data(9, x=[9], s=["z"]))
    return table


def test_a_long_in_list(table):
    values = ", ".join(f"'x-{n}'" for n in range(TERMS))
    assert rows(table, f"s IN ({values})", "x") == [-1]


def test_a_long_or_chain(table):
    assert rows(table, " OR ".join(f"s = 'x-{n}'" for n in range(TERMS)), "x") == [-1]


def test_a_long_or_of_pairs(table):
    where = " OR ".join(f"x = {n} AND y = {n % 8}" for n in range(TERMS))
    assert scan(table, where, "x").to_arrow()["x"].to_pylist() == [7]


def test_more_than_two_million_values(table):
    with fails("limit_exceeded", "2"):
        scan(table, "x IN :values", params={"values": pa.array(range(2_000_001))})


def nested_filter(levels):
    return (
        "".join(f"x != {100 + n} {'AND' if n % 2 else 'AND x > 0 OR'} (" for n in range(levels))
        + "x < y"
        + ")" * levels
    )


def test_a_filter_nests_up_to_the_limit(table):
    assert rows(table, nested_filter(100), "x") == [-1, 7, 8, 9]
    assert rows(table, "(" * 250 + "x = 7" + ")" * 250, "x") == [7]


@pytest.mark.parametrize("where", [nested_filter(300), "(" * TERMS, "NOT " * TERMS + "true"], ids=len)
def test_a_filter_that_nests_deeper(table, where):
    with fails("limit_exceeded", "256"):
        scan(table, where)


def nested_schema(levels):
    type = "int"
    for id in range(levels, 1, -1):
        type = struct_of(field(id, "f", type))
    return [field(1, "f", type)]


def test_a_schema_nests_up_to_the_limit(create):
    value = 7
    for _ in range(99):
        value = {"f": value}
    table = create(nested_schema(100))
    table.commit(table.data(f=[value, None]))
    assert scan(table, ".".join("f" * 100) + " % 2 = 1").count() == 1


@pytest.mark.parametrize(
    ("kinds", "levels"),
    [("struct", 63), ("struct", 64), ("struct", 100), ("list", 100), ("map", 33), ("struct list map", 100)],
)
def test_a_schema_deeper_than_pyarrow_imports_is_read(create, kinds, levels):
    type, values = nested_column(kinds.split(), levels)
    table = create([field(1, "id", "int", required=True), field(2, "c", type)])
    table.commit(*(table.data(id=range(len(values)), c=values) for _ in range(2)))
    opened = table.open()
    assert opened.schema.names == ["id", "c"]
    assert [column.nullable for column in opened.schema] == [False, True]
    assert opened.schema.field("c").type == arrow_field(field(2, "c", type)).type
    assert rows(opened, select="c") == values * 2
    assert rows(opened, "id < 0", "c") == []
    assert scan(opened, "id > 2", "c").to_arrow_batch_reader().read_all()["c"].to_pylist() == values[3:] * 2


@pytest.mark.parametrize("format", ["table", "csv", "jsonl", "parquet", "arrow"])
def test_the_command_writes_the_deepest_schema(create, format):
    type, values = nested_column(["struct", "list", "map"], 100)
    table = create([field(1, "c", type)])
    table.commit(table.data(c=values[:1]))
    output = subprocess.check_output([sys.executable, "-m", "icesift", "scan", table.save(), "--format", format])
    if format == "parquet":
        (path := table.folder / "written.parquet").write_bytes(output)
        assert rows(icesift.open_files(path), "c IS NOT NULL", "_pos") == [0]
    else:
        assert {"table": b"{", "arrow": b"ARROW1"}.get(format, b"7") in output


def test_polars_gets_no_schema_that_would_overflow_its_stack(create):
    type, values = nested_column(["map"], 64)
    table = create([field(1, "c", type)])
    table.commit(table.data(c=values[:1]))
    assert table.open().to_polars().collect().height == 1
    with fails("limit_exceeded", "column c", "Polars", "128 levels"):
        create([field(1, "c", nested_column(["map"], 65)[0])]).open().to_polars()


def test_a_schema_that_nests_deeper(create):
    with fails("limit_exceeded", "100 levels"):
        create(nested_schema(101)).open()


def test_a_block_that_claims_more_than_its_file_has(table):
    path = table.local(table.manifests[0]["manifest_path"])
    header = path.read_bytes().split(SYNC_MARKER)[0]
    path.write_bytes(header + SYNC_MARKER + varint(1) + varint(2**60) + SYNC_MARKER)
    with fails("corrupt", path.name):
        rows(table)


def test_a_footer_that_claims_more_than_its_file_has(table):
    path = next(table.folder.glob("data/*"))
    path.write_bytes(path.read_bytes()[:-8] + struct.pack("<I", 2**32 - 1) + b"PAR1")
    with fails("corrupt", path.name, "footer"):
        rows(table)


def test_a_page_that_claims_more_than_a_gibibyte(create):
    table = create(columns(s="string"))
    table.commit(file := table.data(s=["x" * 1000], parquet={"use_dictionary": False, "compression": "zstd"}))
    path = table.local(file["file_path"])
    content = path.read_bytes()
    # The first page's header starts with its type and its two-byte size. Its statistics make room for a longer one.
    start, statistics = content[:7], content.index(b"x" * 1000)
    assert (start, content[statistics - 2 : statistics]) == (b"PAR1\x15\0\x15", b"\xe8\x07")
    path.write_bytes(start + varint(2**30 + 1) + content[9 : statistics - 2] + b"\xe5\x07" + content[statistics + 3 :])
    with fails("limit_exceeded", path.name, "1 GiB"):
        rows(table)


def test_a_metadata_file_of_more_than_a_gibibyte(table):
    for path in (table.local(table.manifests[0]["manifest_path"]), table.save()):
        with path.open("r+b") as sparse:
            sparse.truncate(2**30 + 1)
        with fails("limit_exceeded", path.name, "1 GiB"):
            rows(icesift.open(table.folder))


def test_a_vector_of_more_than_a_gibibyte(create):
    table = create(columns(id="int"), version=3)
    file = table.data(id=[1])
    [vector] = table.vectors((file, [0]))
    table.commit(file, vector | {"content_size_in_bytes": 2**30 + 1})
    with fails("limit_exceeded", vector["file_path"], "1 GiB"):
        rows(table)
