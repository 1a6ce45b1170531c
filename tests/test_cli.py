import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import SAMPLES, binary, write

GOOD = "y_true,y_pred / 1,1 / 0,0 / 1,0 / 0,0"


def test_the_main_job(command):
    status, out, err = command(SAMPLES / "fraud")
    assert (status, err) == (0, "Wrote evalreport.html\n")
    assert out.startswith("v3_boosted is best, by more than noise\n")
    assert "Positive class: fraud" in out
    assert "[accuracy_misleading]" in out
    assert "--slice region" in out
    assert Path("evalreport.html").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize(("what", "start"), [("json", '{"schema_version":1,'), ("markdown", "### Model evaluation")])
def test_printing_writes_no_file(command, what, start):
    status, out, _ = command(write(GOOD), "--print", what)
    assert (status, out[: len(start)], [path.name for path in Path().iterdir()]) == (0, start, ["a.csv"])


def test_a_failed_rule_exits_3_and_still_writes(command):
    status, _, err = command(write(GOOD), "--require", "recall>=0.9", "-o", "r.html")
    assert status == 3
    assert "recall is 0.500, against a limit of 0.9" in err
    assert "a fails the gate" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["missing.csv"], "missing.csv: no such file"),
        (["a.csv", "--treshold", "1"], "Did you mean '--threshold'?"),
        (["a.csv", "--level", "95"], "--level takes a number from 0.5 to 0.9999, not '95'"),
        (["a.csv", "--truth"], "expected one argument"),
        (["a.csv", "-o", "r.pdf"], "must end in .html, .md, .json or .csv"),
        (["a.csv", "-o", "a.csv"], "a.csv is an input"),
        (["a.csv", "-o", "a.csv/r.html"], "cannot be written"),
        (["a.csv", "--filter", "x"], "--filter needs --experiment"),
        (["--title", "x"], "Nothing to evaluate"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(command, arguments, says):
    write(GOOD), write("earlier", "r.md")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = command(*arguments, "-o", "r.md")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert says in err
    assert {path: path.read_bytes() for path in Path().rglob("*")} == before


@pytest.mark.parametrize(
    ("trouble", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_trouble_in_writing_leaves_earlier_outputs_whole(command, monkeypatch, trouble, status):
    write(GOOD), write("earlier", "r.json"), write("earlier", "r.html")
    write_bytes = Path.write_bytes

    def failing(path, content):
        write_bytes(path, content[:10])
        if content.startswith(b"<!doctype"):
            raise trouble

    monkeypatch.setattr(Path, "write_bytes", failing)
    assert command("a.csv", "-o", "r.json", "-o", "r.html")[0] == status
    assert {path.name: path.read_text() for path in Path().glob("*") if path.name != "a.csv"} == dict.fromkeys(
        ["r.json", "r.html"], "earlier\n"
    )


def test_a_config_file_gives_way_to_the_command_line(command):
    write(
        'metric = "recall" / cost-fn = 5 / title = "Ours" / require = ["recall>=0.1"] / class_names = {1 = "ill"}',
        "team.toml",
    )
    report = json.loads(command(write(GOOD), "--config", "team.toml", "--metric", "cost", "--print", "json")[1])
    assert (report["primary_metric"], report["title"], report["positive_label"]) == ("cost", "Ours", "ill")
    assert (report["runs"][0]["metrics"]["cost"]["value"], len(report["rules"])) == (1.25, 1)
    assert "Did you mean 'metric'?" in command("a.csv", "--config", write('metrik = "f1"', "team.toml"))[2]


def test_a_saved_report_renders_again_to_the_same_page(command):
    command(SAMPLES / "diabetes", "--slice", "age", "-o", "first.html", "-o", "r.json")
    assert command("r.json", "-o", "again.html")[0] == 0
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()
    assert "--require needs the predictions" in command("r.json", "--require", "r2>0.9")[2]


def test_open_shows_the_page(command, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    command(write(GOOD), "--open")
    assert opened == [(tmp_path / "evalreport.html").as_uri()]


def modules_imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "evalreport", *arguments], capture_output=True, text=True, check=True
    )
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_nothing_heavy_is_imported_without_need():
    table = binary().assign(id=[f"row {row}" for row in range(600)], region=["north", "south"] * 300)
    table.to_parquet("a.parquet")
    table.to_csv("b.csv")
    imported = modules_imported_by("a.parquet", "b.csv")
    assert "matplotlib.figure" in imported
    assert not imported & {"mlflow", "sklearn", "scipy.stats", "pandas", "matplotlib.pyplot"}
    assert "matplotlib" not in modules_imported_by("a.parquet", "--print", "json")
    assert "numpy" not in modules_imported_by("--help")


def test_it_needs_no_utf_8_locale():
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = [write("y_true,y_pred / 猫,猫 / 犬,猫 / 犬,犬"), "-o", "r.html", "-o", "r.md", "-o", "r.csv"]
    done = subprocess.run([sys.executable, "-m", "evalreport", *arguments], env=plain, capture_output=True, check=True)
    assert "Positive class: 猫" in done.stdout.decode()
    assert "猫" in Path("r.html").read_text("utf-8")


def test_a_timestamp_in_milliseconds_is_refused(command, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000000")
    assert command(write(GOOD))[::2] == (
        2,
        "evalreport: SOURCE_DATE_EPOCH must be seconds since 1970, not '1700000000000'.\n",
    )
