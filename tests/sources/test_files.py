import csv
import gzip
import json
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalreport
from tests.helpers import binary, refusal, results, values, write

WRITERS = {
    "a.csv": lambda table, path: table.to_csv(path),
    "a.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "a.TSV": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "a.parquet": lambda table, path: table.set_axis(table.index[::-1]).to_parquet(path),
    "indexed.parquet": lambda table, path: table.set_index("id").astype({"region": "category"}).to_parquet(path),
    "a.feather": lambda table, path: table.to_feather(path),
    "records.json": lambda table, path: table.to_json(path, orient="records"),
    "columns.json": lambda table, path: table.to_json(path),
    "lists.json": lambda table, path: Path(path).write_text(json.dumps(table.to_dict("list"))),
    "split.json": lambda table, path: table.to_json(path, orient="split", index=False),
    "a.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "a.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
}


def table_of(seed, task):
    random = np.random.default_rng(seed)
    table = binary(60, seed=seed).round(5)
    if task == "regression":
        table = pd.DataFrame(
            {"y_true": random.normal(0, 900, 60).round(2), "y_pred": random.normal(0, 900, 60).round(4)}
        )
    elif task == "words":
        names = {0: "tea; hot", 1: 'café, "猫"'}
        table = table.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names))
    return table.assign(id=[f"{row:03}" for row in range(60)], region=random.choice(["NA", "Zürich, CH", "a;b"], 60))


def essence(source):
    run = results(source, slice="region").runs[0]
    return run.rows, run.metrics, run.slices, run.mistakes, run.confusion


tables = st.builds(table_of, st.integers(0, 999), st.sampled_from(["binary", "words", "regression"]))
in_one_folder = [HealthCheck.function_scoped_fixture]


@settings(max_examples=6, suppress_health_check=in_one_folder)
@given(tables)
def test_every_format_gives_one_result(table):
    wanted = essence(table)
    for name, save in WRITERS.items():
        save(table, name)
        assert essence(name) == wanted, name
    for other in (pa.Table.from_pandas(table), pl.from_pandas(table), table.to_dict("list"), table.convert_dtypes()):
        assert essence(other) == wanted, type(other)


@settings(max_examples=120, suppress_health_check=in_one_folder)
@given(
    tables,
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", "."), (",", ",")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sets(st.sampled_from(["bom", "title", "blank rows", "empty column", "capitals", "spaces", "no last end"])),
)
def test_every_dialect_gives_one_result(table, marks, line_end, quoting, habits):
    saved = table.rename(columns=str.upper) if "capitals" in habits else table
    saved = saved.assign(**{"": ""}) if "empty column" in habits else saved
    lines = saved.to_csv(index=False, sep=marks[0], decimal=marks[1], quoting=quoting, lineterminator="\n").splitlines()
    if "spaces" in habits and quoting == csv.QUOTE_ALL:
        lines = [line.replace(f'"{marks[0]}"', f'"{marks[0]} "') for line in lines]
    if "blank rows" in habits:
        lines = [lines[0], "", *lines[1:9], marks[0] * (len(saved.columns) - 1), "  ", *lines[9:], ""]
    if "title" in habits:
        lines = ["Predictions, final model", "", *lines]
    text = "\ufeff" * ("bom" in habits) + line_end.join(lines) + line_end * ("no last end" not in habits)
    assert essence(write(text.encode())) == essence(table)


@pytest.mark.parametrize(
    "text",
    [
        'y_true,y_pred / "1,200.5","1,201.5" / -3,-2 / 7,8',
        "y_true;y_pred / 1.200,5;1.201,5 / −3;−2 / 7;8",
        "y_true;y_pred / 1 200,5;1 201,5 / -3;-2 / +7;8",
        "y_true;y_pred / 1,250;2,250 / 0,5;1,5 / 7;8",
        "y_true,y_pred / 150%,250% / 50%,150% / 0%,100%",
        "y_true,y_pred / 1.5,2.5, / 3,4, / 7,8,",
        'y_true,y_pred,note / 1.5,2.5,"two / lines" / 3,4,5" / 7,8,',
    ],
)
def test_numbers_as_people_write_them(text):
    run = results(write(text)).runs[0]
    assert (run.rows, run.metrics["bias"].value, run.metrics["max_error"].value) == (3, 1, 1)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.csv", b"", "a.csv is empty"),
        ("a.csv", "y_true,y_pred", "a.csv holds no rows"),
        ("a.csv", "y_true,y_pred / 1,1 /  / 0,0,1 / 1,0,1 / 1,1,1", "line 4: '0,0,1' has 3 fields"),
        ("a.csv", "y_true,y_pred" + " / 1,1" * 500 + " / 0", "line 502: '0' has 1 field"),
        ("a.csv", "id,y_true,y_pred / a,1,1 / b,0,1 / Total,1,2", "line 4: this looks like a totals row"),
        ("a.csv", "y_true,y_pred / 1,1 / 0,1 / 1,1 / 1,0 / 3,3", "line 6: this looks like a totals row"),
        ("a.csv", "y_true,y_pred / a,a / y_true,y_pred / b,b", "line 3: the header is repeated"),
        ("a.csv", 'y_true,y_pred,note / 1,1,"open / 0,0,x / 1,0,y', "line 2: a quote opens"),
        ("a.csv", 'y_true,y_pred / "1,200","1,300" / "2,100","2,500" / 3,4', "decimal or a thousands mark"),
        ("a.csv", "y_true;y_score / 1;0,5 / 0;0.2 / 0;0,1", "line 3: '0.2' in column 'y_score' has another decimal"),
        ("a.csv", "y_true;y_pred / 1.200;1.100 / 950;980 / 800;1.020", "decimal or a thousands mark"),
        ("a.csv", "y_true,y_pred,y_pred / 1,1,0", "several columns named 'y_pred'"),
        ("a.csv", "y_true,y_pred\ncafé,thé".encode("cp1252"), "--encoding"),
        ("a.csv.gz", gzip.compress(b"y_true,y_pred\n1,1\n" * 99, mtime=0)[:30], "cannot be read"),
        ("a.parquet", "y_true,y_pred", "cannot be read"),
        ("a.xlsx", "y_true,y_pred", "cannot be read as a workbook"),
        ("a.json", '[{"y_true": 1,', "not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", '{"y_true": 1} /  / {"y_true": }', "line 3"),
        ("a.pkl", "anything", "not a kind of file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_is_refused_with_its_cause(name, content, says):
    message = refusal(write(content, name))
    assert message.startswith(name)
    assert says in message


def test_another_encoding():
    path = write("y_true\ty_pred\ncafé\tcafé\nthé\tcafé".encode("utf-16"))
    assert results(path, encoding="utf-16").runs[0].confusion.labels == ["café", "thé"]


def test_sheets():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"read me": ["hello"]}).to_excel(book, sheet_name="About")
        binary().to_excel(book, sheet_name="old")
        binary(100).to_excel(book, sheet_name="new")
    assert "'old', 'new'. Choose one with --sheet" in refusal("a.xlsx")
    assert results("a.xlsx", sheet="new").runs[0].rows == 100


def test_a_folder_gives_a_run_for_each_prediction_file_and_lists_the_rest():
    for name in ("b.csv", "a.csv"):
        write("y_true,y_pred / 1,1 / 0,1", f"runs/{name}")
    for name, text in {"README.md": "hi", "params.json": '{"depth": 3}', "features.csv": "f1_score,x / 1,0"}.items():
        write(text, f"runs/{name}")
    evalreport.evaluate("runs", output=["runs/report.json", "runs/scorecard.csv"])
    report = results("runs")
    assert [run.name for run in report.runs] == ["a", "b"]
    assert sorted(report.skipped) == ["README.md", "features.csv", "params.json", "report.json", "scorecard.csv"]
    write("y_true,y_pred / 1,1,1 / 0,1 / 0,0", "runs/c.csv")
    assert "c.csv, line 2" in refusal("runs")


def test_partitioned_parquet_is_one_run_with_its_partition_column():
    table = binary().assign(region=["north", "far south"] * 300)
    table.to_parquet("scored", partition_cols=["region"])
    (run,) = results("scored", slice="region").runs
    assert {name: part.rows for name, part in run.slices["region"].items()} == {"far south": 300, "north": 300}
    assert run.metrics["roc_auc"].value == pytest.approx(values(table)["roc_auc"])


def test_a_missing_file_gets_the_nearest_name():
    write("y_true,y_pred / 1,1", "predictions.csv")
    assert refusal("prediction.csv").startswith(
        "prediction.csv: no such file or folder. Did you mean 'predictions.csv'?"
    )


def test_less_usual_column_types():
    table = binary(40).assign(band=pd.cut(range(40), [-1, 19, 39]), id=[uuid.UUID(int=row) for row in range(40)])
    assert list(results(table, slice="band").runs[0].slices["band"]) == ["(-1, 19]", "(19, 39]"]
    assert values({"y_true": table["band"], "y_pred": table["band"]})["accuracy"] == 1
    assert values({"y_true": [1.5, 2.5, 4], "y_pred": [[1.0], [3.0], [4.5]]})["mae"] == 0.5

    frame = pl.DataFrame({"y_true": list("abab"), "y_pred": list("abbb")}).cast(pl.Categorical)
    frame.write_ipc("a.feather")
    assert values("a.feather")["accuracy"] == values(frame.with_columns(big=pl.lit(1, pl.Int128)))["accuracy"] == 0.75


@pytest.mark.parametrize("row", [0, 3, 59])
def test_a_cell_may_hold_a_whole_document(row):
    table = table_of(0, "binary")
    table.assign(text=['a "long" line,\n' * 20_000 * (at == row) for at in range(60)]).to_csv("a.csv", index=False)
    assert essence("a.csv") == essence(table)


@pytest.mark.parametrize("is_index", [False, True])
def test_months_and_bands_keep_their_names_in_parquet(is_index):
    table = binary(40).assign(
        month=pd.PeriodIndex(["2026-01", "2026-02"] * 20, freq="M"), band=pd.cut(range(40), [-1, 39])
    )
    (table.set_index("month") if is_index else table).astype({"band": "interval"}).to_parquet("a.parquet")
    # In a process of its own, where pandas has not yet told Arrow of its types.
    arguments = ["-m", "evalreport", "a.parquet", "--slice", "month", "--slice", "band", "--print", "json"]
    report = json.loads(subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout)
    assert {name: list(parts) for name, parts in report["runs"][0]["slices"].items()} == {
        "month": ["2026-01", "2026-02"],
        "band": ["(-1, 39]"],
    }
    assert list(results(table, slice="month").runs[0].slices["month"]) == ["2026-01", "2026-02"]


def test_json_lines_may_be_named_json():
    path = write('{"y_true": 1, "y_pred": 1} / {"y_true": 0, "y_pred": 1}', "a.json")
    assert values(path)["accuracy"] == 0.5


def test_text_parts_of_one_table_are_not_taken_for_runs():
    for part in range(2):
        write("y_true,y_pred / 1,1 / 0,1", f"spark/part-0000{part}-c000.csv")
    assert "parts of one table" in refusal("spark")
