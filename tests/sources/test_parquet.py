import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from evalreport import EvalReportError
from evalreport.sources.files import FileReader
from evalreport.sources.memory import read_memory
from tests.helpers import binary, refusal, results, values


def read(path, **settings):
    return FileReader(lambda _: False, **settings).read(Path(path)).table


@pytest.mark.parametrize("save", ["to_parquet", "to_feather"])
def test_labels_join_by_an_index_that_is_only_in_the_metadata(save):
    table = binary(100).set_axis(pd.RangeIndex(1000, 1200, 2, name="id"))
    path = f"a.{save.removeprefix('to_')}"
    getattr(table[["y_pred"]], save)(path)
    table[["y_true"]].sample(frac=1, random_state=0).to_csv("truth.csv")
    assert values(path, labels="truth.csv")["accuracy"] == (table.y_true == table.y_pred).mean()


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 8), pd.Index([5, 6, 7])])
def test_an_index_with_no_name_is_kept_apart(index):
    frame = pd.DataFrame({"y": [1, 0, 1]}, index)
    frame.to_parquet("a.parquet")
    frame.to_feather("a.feather")
    frame.to_json("a.json")
    frame.to_json("split.json", orient="split")
    for table in (*map(read, ["a.parquet", "a.feather", "a.json", "split.json"]), read_memory("a", frame)):
        assert table.names == ["y"]
        assert [column.numbers().tolist() for column in table.unnamed] == [[5, 6, 7]]


def test_an_index_that_no_longer_fits_the_rows_is_left_out():
    table = pa.Table.from_pandas(pd.DataFrame({"y": [1, 0, 1]}, pd.RangeIndex(3, name="id")))
    pq.write_table(table.slice(1), "a.parquet")
    assert read("a.parquet").names == ["y"]


@pytest.mark.parametrize("detached", [False, True])
def test_partition_keys_are_columns_of_text(detached):
    frame = pd.DataFrame({"store": ["007", "a/b c", None], "day": [1, 2, 3], ".pred": [0.5, 1.5, 2.5]})
    frame.to_parquet("scored", partition_cols=["day", "store"])
    table = read("scored", detached=detached)
    assert table.partition_keys == ("day", "store") and not table.is_in_written_order
    assert table["store"].cells.data.to_pylist() == table.preview()["store"] == ["007", "a/b c", None]
    assert table[".pred"].numbers().tolist() == [0.5, 1.5, 2.5]


def test_parts_may_differ_in_width_of_type_but_not_in_columns():
    Path("scored").mkdir()
    pd.DataFrame({"y": np.float32([0.5])}, pd.RangeIndex(4, 5, name="id")).to_parquet("scored/part-2.parquet")
    pd.DataFrame({"y": [1.5]}, pd.RangeIndex(9, 10, name="id")).to_parquet("scored/part-10.parquet")
    assert [column.numbers().tolist() for column in read("scored").columns] == [[0.5, 1.5], [4, 9]]
    pd.DataFrame({"z": [1]}).to_parquet("scored/part-11.parquet")
    assert "part-11.parquet has other columns" in refusal("scored")


@pytest.mark.parametrize("configuration", [None, {"delta.enableDeletionVectors": "true"}])
def test_a_delta_table_is_its_newest_version(configuration):
    old, new = (binary(rows).assign(region=["north", "far south"] * (rows // 2)) for rows in (200, 100))
    write_deltalake("runs/table", old, partition_by=["region"], configuration=configuration)
    write_deltalake("runs/table", new, mode="overwrite")
    assert values("runs/table") == pytest.approx(values(new))
    assert read("runs/table").partition_keys == ("region",)
    DeltaTable("runs/table").delete("region = 'north'")
    assert [(run.name, run.rows) for run in results("runs").runs] == [("table", 50)]
    DeltaTable("runs/table").delete()
    assert "holds no rows" in refusal("runs/table")


def test_a_delta_table_names_its_extra(monkeypatch):
    write_deltalake("table", binary(20))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "evalreport[delta]" in refusal("table")


def test_a_damaged_delta_log_is_refused():
    write_deltalake("table", binary(20))
    next(Path("table/_delta_log").glob("*.json")).write_text("{")
    assert "cannot be read as a Delta table" in refusal("table")


@pytest.mark.parametrize("name", ["a.parquet", "a.feather"])
def test_damage_anywhere_gives_a_message(name):
    frame = binary(30).assign(region=["north", "süd"] * 15)
    frame.to_parquet(name, compression=None) if name == "a.parquet" else frame.to_feather(name, compression="zstd")
    whole, refused = Path(name).read_bytes(), 0
    for start in range(0, len(whole), 11):
        Path(name).write_bytes(whole[:start] + b"\xff\xfe" + whole[start + 2 :])
        refused += 1
        with suppress(EvalReportError):
            table = read(name)
            table.preview()
            for column in table.columns:
                column.text(0)
            refused -= 1
    assert refused > 20


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_single_file_is_read_without_pandas(name):
    frame = binary(30).set_axis(pd.RangeIndex(30, name="id"))
    frame.to_parquet(name) if name == "a.parquet" else frame.to_csv(name)
    program = f"import sys, evalreport; evalreport.evaluate({name!r}); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
