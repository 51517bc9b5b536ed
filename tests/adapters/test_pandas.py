"""`Scan.to_pandas`, and pandas' values as parameters."""

import icesift
import pandas as pd
import pyarrow as pa
import tables


def test_a_frame_has_every_type(every_type):
    # pyarrow can't convert a list of UUIDs.
    names = [name for name in tables.EVERY_TYPE.column_names if name != "keys"]
    frame = icesift.open(every_type).scan("id = 1", names).to_pandas()
    assert list(frame.columns) == names
    assert frame.loc[0, ["big", "local", "text"]].tolist() == [2**53 + 1, tables.MOMENT, 'say "é",\nthen go']


def test_options_reach_pyarrow(every_type):
    frame = icesift.open(every_type).scan(selected_fields=("big",)).to_pandas(types_mapper=pd.ArrowDtype)
    assert frame["big"].dtype == pd.ArrowDtype(pa.int64())
    assert frame["big"].tolist() == [2**53 + 1, 2**53, pd.NA]


def test_a_series_is_a_list(every_type):
    table = icesift.open(every_type)
    for column, values in {"big": [2**53 + 1, 5], "text": ['say "é",\nthen go'], "local": [tables.MOMENT]}.items():
        assert table.scan(f"{column} IN :v", ("id",), params={"v": pd.Series(values)}).to_pandas()["id"].tolist() == [1]


def test_a_timestamp_keeps_its_nanoseconds(awkward_table):
    scan = awkward_table.scan("naive_ns = :v", ("naive_ns",), params={"v": pd.Timestamp(1001)})
    assert set(scan.to_pandas()["naive_ns"]) == {pd.Timestamp(1001)}
