"""The manual's examples run, and its lists are whole. Blocks marked `sh` install things, and CI runs those."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalreport.analysis.analyse import all_checks
from evalreport.options import DECLARED, flag_of
from evalreport.results.stored import json_schema
from tests.helpers import ROOT, SAMPLES, metrics_of, write

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash on PATH")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(kind in ("bash", "python") for kind, _ in blocks(page))]
)
def test_the_examples_run(page):
    shutil.copytree(SAMPLES, "sample_runs")
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for kind, text in blocks(page):
        if kind in ("toml", "html"):  # its first line names its file
            write(text, text.split()[1])
    for kind, program in (("python", [sys.executable, "-c"]), ("bash", ["bash", "-ec"])):
        script = "\n".join(text for each, text in blocks(page) if each == kind)
        done = subprocess.run([*program, script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("lead", "table"), re.findall(r"(.*)\n```csv\n((?s:.*?))```", text_of("input.md")), ids=lambda text: text[:12]
)
def test_each_layout_is_read(command, lead, table):
    write("PassengerId,Survived,Usage / 893,1,Public / 892,0,Public", "solution.csv")
    options = re.search(r"with `(--.*?)`", lead)
    status, out, err = command(write(table), "--print", "json", *(options[1].split() if options else ()))
    assert status == 0, err
    assert {run["metrics"]["accuracy"]["value"] for run in json.loads(out)["runs"]} == {1}


def test_every_metric_finding_and_option_is_documented():
    assert [
        key
        for task in ("binary", "multiclass", "regression")
        for key in metrics_of(task)
        if f"`{key}`" not in text_of("method.md")
    ] == []
    assert dict(re.findall(r"^\| `(\w+)` \| (\w+)", text_of("findings.md"), re.MULTILINE)) == {
        code: check.severity for code, check in all_checks().items()
    }
    manual = "".join(map(text_of, PAGES))
    assert [name for name in DECLARED if flag_of(name) not in manual] == ["own_metrics", "output"]


def test_the_schema_is_current():
    assert json.loads((ROOT / "docs/report.schema.json").read_text("utf-8")) == json.loads(json_schema())


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)(?:#[^)]*)?\)", text_of(page))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
