"""A damaged file fails the scan by name, unless the scan needs none of the damaged part."""

import gzip

import icesift
import pyarrow.parquet as pq
import pytest

from .builder import Table, columns, field, list_of
from .builder.manifests import SYNC_MARKER
from .checks import fails, rows

AVRO = ["manifest list", "data manifest", "delete manifest"]
PARQUET = ["data", "position deletes", "equality deletes"]
KINDS = ["metadata", *AVRO, *PARQUET, "vector"]
ERROR_PAGE = b'<?xml version="1.0"?>\n<Error><Code>SlowDown</Code><Message>Please try later.</Message></Error>'
INTACT = [(4, "s4", [4]), (6, "s6", [6])]


class Victim:
    """One file of a table that has every kind, all of which a scan needs."""

    def __init__(self, folder, kind):
        table = Table(folder, [*columns(id="int", s="string"), field(3, "l", list_of(4, "int"))], version=3)
        a, b = (table.data(id=ids, s=[f"s{n}" for n in ids], l=[[n] for n in ids]) for ids in ([1, 2, 3, 4], [5, 6]))
        table.commit(a, b)
        deletes = [table.position_deletes((a, 0), (a, 2)), table.equality_deletes(id=[2]), *table.vectors((b, [0]))]
        table.commit(*deletes)
        recorded = [table.metadata["snapshots"][-1]["manifest-list"], *(m["manifest_path"] for m in table.manifests)]
        paths = [table.save(), *map(table.local, recorded + [file["file_path"] for file in (a, *deletes)])]
        self.metadata, self.path = paths[0], paths[KINDS.index(kind)]
        self.content = self.path.read_bytes()
        start = deletes[-1]["content_offset"]
        self.blob = range(start, start + deletes[-1]["content_size_in_bytes"])
        assert self.read() == INTACT

    def read(self):
        return rows(icesift.open(self.metadata))

    def assert_fails_with(self, content, *words):
        self.path.write_bytes(content)
        with fails("corrupt", self.path.name, *words):
            self.read()

    def flipped(self, at, bit=None):
        mask = 1 << (at % 8 if bit is None else bit)
        return self.content[:at] + bytes([self.content[at] ^ mask]) + self.content[at + 1 :]

    def pages(self):
        group = pq.read_metadata(self.path).row_group(0)
        chunks = [group.column(index) for index in range(group.num_columns)]
        # A position delete file whose bounds name one data file is read without its paths.
        chunks = [chunk for chunk in chunks if chunk.path_in_schema != "file_path"]
        return [range(c.dictionary_page_offset, c.dictionary_page_offset + c.total_compressed_size) for c in chunks]


@pytest.fixture
def victim(tmp_path, kind):
    return Victim(tmp_path, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_file(victim):
    victim.path.unlink()
    with fails("not_found", victim.path.name):
        victim.read()


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_in_place_of_a_file(victim):
    victim.path.unlink()
    victim.path.mkdir()
    with pytest.raises(icesift.Error, match=victim.path.name):
        victim.read()


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_file_or_an_error_page(victim):
    victim.assert_fails_with(b"")
    victim.assert_fails_with(ERROR_PAGE)
    victim.assert_fails_with(bytes(len(victim.content)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut(victim, kind):
    # The manifest says where a vector is, so the Puffin footer after it is never read.
    needed = victim.blob.stop if kind == "vector" else len(victim.content)
    for length in {*range(1, needed, needed // 40 + 1), *range(needed - 20, needed)}:
        if not victim.content[:length].endswith(SYNC_MARKER):
            victim.assert_fails_with(victim.content[:length])


@pytest.mark.parametrize("kind", ["data manifest", "delete manifest"])
def test_a_manifest_that_is_cut_at_the_end_of_a_block(victim):
    """For a list, see test_wrong_counts.py."""
    *blocks, _ = victim.content.split(SYNC_MARKER)
    assert len(blocks) >= 3
    for kept in range(1, len(blocks)):
        victim.assert_fails_with(SYNC_MARKER.join([*blocks[:kept], b""]), "cut short")


@pytest.mark.parametrize("kind", ["vector"])
def test_any_flipped_bit_of_a_vector_is_seen(victim):
    for at in victim.blob:
        victim.assert_fails_with(victim.flipped(at), "deletion vector")


@pytest.mark.parametrize("kind", PARQUET)
def test_a_flipped_bit_in_a_column_chunk_never_gives_other_rows(victim):
    """A page's checksum leaves out its header, in which some bits mean nothing to a reader."""
    failures = []
    # Bit 1 of the encoding turns dictionary codes into split streams.
    for at, bit in ((at, bit) for chunk in victim.pages() for n, at in enumerate(chunk) for bit in {1, n % 8}):
        victim.path.write_bytes(victim.flipped(at, bit))
        try:
            assert victim.read() == INTACT, (at, bit)
        except icesift.Error as error:
            failures.append(error)
    assert [e for e in failures if e.kind not in ("corrupt", "unsupported") or victim.path.name not in str(e)] == []
    assert any("checksum" in str(error) for error in failures)


@pytest.mark.parametrize("kind", ["metadata"])
def test_a_flipped_bit_in_gzipped_metadata_is_seen(victim):
    victim.content = gzip.compress(victim.content, mtime=0)
    for at in range(10, len(victim.content), 11):
        victim.assert_fails_with(victim.flipped(at))


@pytest.mark.parametrize("kind", ["data"])
def test_a_data_file_with_other_rows_than_its_manifest_counts(victim):
    pq.write_table(pq.read_table(victim.path).slice(1), victim.path)
    victim.assert_fails_with(victim.path.read_bytes(), "3 rows", "4")


@pytest.mark.parametrize("kind", ["position deletes"])
def test_a_position_delete_file_without_positions(victim):
    pq.write_table(pq.read_table(victim.path).drop_columns("pos"), victim.path)
    victim.assert_fails_with(victim.path.read_bytes(), "pos")


@pytest.mark.parametrize("kind", AVRO)
def test_avro_of_another_kind(victim):
    other = next(victim.path.parent.glob("list-*" if victim.path.name.startswith("manifest") else "manifest-*"))
    victim.assert_fails_with(other.read_bytes())


def test_a_stream_gives_the_rows_before_the_damage_and_then_fails(create):
    table = create(columns(id="int"))
    table.commit(table.data(id=[1]), lost := table.data(id=[2]), table.data(id=[3]))
    table.local(lost["file_path"]).unlink()
    reader = table.open().scan().to_arrow_batch_reader()
    assert reader.read_next_batch()["id"].to_pylist() == [1]
    with fails("not_found", lost["file_path"]):
        reader.read_next_batch()
