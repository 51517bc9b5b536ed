"""What a plain build says of Vortex files."""

import icesift
from reading.builder import Table, columns
from reading.checks import fails, rows


def test_a_plain_file_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "a.vortex").write_bytes(b"VTXF")
    with fails("unsupported", "a.vortex", "--features vortex"):
        icesift.open_files(tmp_path)


def test_a_table_reads_until_it_needs_a_vortex_file(tmp_path):
    table = Table(tmp_path / "table", columns(x="long"))
    table.commit(table.data(x=[1]), table.data(x=[2]) | {"file_format": "VORTEX"})
    assert rows(table, "x = 1") == [1]
    with fails("unsupported", "file-1", "--features vortex"):
        rows(table, "x = 2")
