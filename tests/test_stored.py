"""What users saved with a released version must open whole. The fixtures are never regenerated."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import jsonschema
import pyarrow.parquet as pq
import pytest

import evalreport
from evalreport.results.stored import json_schema
from tests.helpers import ROOT, refusal, results, write

VERSION_1 = ROOT / "tests/fixtures/version_1"


def holds(found, saved):
    """Later versions may add fields."""
    if isinstance(saved, dict):
        return all(key in found and holds(found[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(found) == len(saved) and all(map(holds, found, saved))
    return found == saved


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*.json")), ids=lambda path: path.stem)
def test_a_report_of_version_1_opens_whole(path):
    saved = json.loads(path.read_text("utf-8"))
    report = evalreport.load(path)
    assert holds(report.to_dict(), saved)
    assert saved["conclusion"]["headline"] in report.to_html()
    assert saved["conclusion"]["headline"] in report.to_markdown()
    jsonschema.validate(report.to_dict(), json.loads(json_schema()))


def test_a_prediction_table_of_version_1_opens_whole():
    report = results(VERSION_1 / "predictions.parquet", slice="region")
    (run,) = report.runs
    assert (report.positive_label, run.confusion.counts, list(run.slices["region"])) == (
        "ill",
        [[2, 1], [1, 1]],
        ["N", "S"],
    )
    assert run.metrics["roc_auc"].value == pytest.approx(5 / 6)


def test_a_newer_version_is_refused_by_name():
    assert "newer evalreport (format 2" in refusal(write('{"schema_version": 2, "all": "new"}', "report.json"))
    table = pq.read_table(VERSION_1 / "predictions.parquet")
    pq.write_table(table.replace_schema_metadata({"evalreport.format_version": "2"}), "newer.parquet")
    assert "newer evalreport (format 2" in refusal("newer.parquet")


def test_a_damaged_report_is_refused():
    Path("cut.json").write_bytes((VERSION_1 / "binary.json").read_bytes()[:5000])
    assert "not a whole evalreport report" in refusal("cut.json")


@pytest.mark.parametrize(
    "content",
    [
        {"schema_version": 1, "y_true": [1, 0], "y_pred": [1, 1]},
        {"schema_version": 3, "columns": ["y_true", "y_pred", "conclusion"], "data": [[1, 1, "a"], [0, 1, "b"]]},
        {"schema_version": {"0": 1, "1": 1}, "y_true": {"0": 1, "1": 0}, "y_pred": {"0": 1, "1": 1}},
        [{"schema_version": 1, "y_true": truth, "y_pred": 1, "conclusion": {}} for truth in (1, 0)],
    ],
)
def test_predictions_with_a_version_of_their_own_are_not_a_report(content):
    write(json.dumps(content), "runs/a.json")
    for source in ("runs", "runs/a.json"):
        assert results(source).runs[0].metrics["accuracy"].value == 0.5


def test_lines_with_a_version_of_their_own_are_not_a_report():
    write(
        " / ".join(json.dumps({"schema_version": 1, "y_true": truth, "y_pred": 1}) for truth in (1, 0)), "runs/a.json"
    )
    assert results("runs").runs[0].metrics["accuracy"].value == 0.5


def edits(part, path=()):
    """Each key or first item removed, each list emptied and each name changed, one at a time."""
    for key in part if isinstance(part, dict) else range(min(len(part), 1)):
        yield (*path, key), None
        if isinstance(part[key], str):
            yield (*path, key), "other"
        if isinstance(part[key], dict | list):
            yield (*path, key), type(part[key])()
            yield from edits(part[key], (*path, key))


def test_an_edited_report_renders_or_is_refused():
    text = (VERSION_1 / "binary.json").read_text("utf-8")
    messages = []
    for (*outer, key), value in [edit for edit in edits(json.loads(text)) if len(edit[0]) <= 3][::7]:
        report = json.loads(text)
        part = reduce(getitem, outer, report)
        part.pop(key) if value is None else part.__setitem__(key, value)
        try:
            evalreport.evaluate(write(json.dumps(report), "edited.json"), output=["a.html", "a.csv"], print="summary")
        except evalreport.EvalReportError as error:
            messages.append(str(error))
    assert all(message.startswith("edited.json") for message in messages)
    undefined = write(json.dumps(json.loads(text) | {"definitions": {}}), "edited.json")
    assert "do not fit together" in refusal(undefined, output="a.html")


def test_a_report_with_its_keys_sorted_is_still_a_report():
    saved = json.loads((VERSION_1 / "binary.json").read_text("utf-8"))
    assert results(write(json.dumps(saved, sort_keys=True, indent=1), "a.json")).ranking == saved["ranking"]
    assert "is a saved report" in refusal("a.json", "a.json")


def test_a_loop_of_links_is_no_place_for_a_report():
    Path("loop.html").symlink_to("loop.html")
    for output in ("loop.html", "loop.html/report.html", "x" * 300 + ".html"):
        assert "cannot be written" in refusal(VERSION_1 / "binary.json", output=output)
