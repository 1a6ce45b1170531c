"""The manual's examples run and print what it shows, and its lists are whole.

A page's `bash` and `python` blocks run in order. A `text` block right below one is its output, in which `...` stands
for anything. A `toml` or `html` block is a file, named in its first line. Blocks marked `sh` or `py` are not run, since
they install things or need the reader's own data.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import evalreport
from evalreport.analysis.analyse import all_checks
from evalreport.options import DECLARED, flag_of
from evalreport.results.report import Results, RunResult
from evalreport.results.stored import json_schema
from tests.helpers import ROOT, SAMPLES, metrics_of, results, write

PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", SAMPLES / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in PATHS}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
END = "<end of the example>"


def examples(page):
    """Each is its language, its code, and the output shown, which may be empty."""
    return [block for block in BLOCK.findall(PAGES[page]) if block[0] in ("bash", "python")]


def outputs_of(page):
    """One process runs them all, so that a Python example can use the names of an earlier one."""
    shutil.copytree(SAMPLES, "sample_runs")
    for kind, text, _ in BLOCK.findall(PAGES[page]):
        if kind in ("toml", "html"):
            write(text, text.split()[1])
    steps = [
        code if kind == "python" else f"subprocess.run(['bash', '-ec', {code!r}], check=True)"
        for kind, code, _ in examples(page)
    ]
    script = "import subprocess\n" + "".join(f"{step}\nprint({END!r})\n" for step in steps)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-uc", script], env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.split(f"{END}\n")[:-1]


def shows(shown, printed):
    pattern = ".*".join(re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def missing_from(page, names):
    return [name for name in names if not re.search(rf"`{re.escape(name)}[` (\[]", PAGES[page])]


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash on PATH")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)))
def test_the_examples_run_and_print_what_is_shown(page):
    for (_, code, shown), printed in zip(examples(page), outputs_of(page), strict=True):
        assert not shown or shows(shown, printed), f"{code}\nnow prints:\n\n{printed}"


def test_only_dots_and_spacing_may_differ_from_the_real_output():
    assert shows("Ship b\n...\nb  0.62", "Ship b\nIt wins.\nb 0.62\n")
    assert not shows("Ship b\n...\nb  0.62", "Ship b\nIt wins.\nb 0.63\n")
    assert not shows("Ship b", "Ship b\nIt wins.\n")


@pytest.mark.parametrize(
    ("lead", "table"), re.findall(r"(.*)\n```csv\n((?s:.*?))```", PAGES["docs/input.md"]), ids=lambda text: text[:12]
)
def test_each_layout_is_read(command, lead, table):
    write("PassengerId,Survived,Usage / 893,1,Public / 892,0,Public", "solution.csv")
    options = re.search(r"with `(--.*?)`", lead)
    status, out, err = command(write(table), "--print", "json", *(options[1].split() if options else ()))
    assert status == 0, err
    assert {run["metrics"]["accuracy"]["value"] for run in json.loads(out)["runs"]} == {1}


def test_every_option_has_one_row():
    listed = re.findall(r"(?m)^\| `(--[\w-]+)", PAGES["docs/options.md"].partition("\n## ")[2])
    of_the_command = [flag_of(name) for name, option in DECLARED.items() if option.metadata["group"]]
    assert sorted(listed) == sorted([*of_the_command, "--help", "--version"])


def test_every_metric_is_listed():
    keys = [key for task in ("binary", "multiclass", "regression") for key in metrics_of(task)]
    for report in (
        results(SAMPLES / "fraud/v2_tree.csv", top="1%"),
        results(SAMPLES / "search/dense.txt", labels=SAMPLES / "search/qrels.txt"),
        results(SAMPLES / "tags/keywords.csv"),
    ):
        keys += report.definitions
    assert missing_from("docs/method.md", keys) == []


def test_every_finding_is_listed_with_its_severity():
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| (\w+)", PAGES["docs/findings.md"]))
    assert listed == {code: check.severity for code, check in all_checks().items()}


def test_every_public_function_is_described():
    assert missing_from("docs/python.md", [f"evalreport.{name}" for name in evalreport.__all__]) == []


def test_every_field_of_a_report_and_a_run_is_described():
    fields = [field.name for record in (Results, RunResult) for field in msgspec.structs.fields(record)]
    assert missing_from("docs/json.md", fields) == []


def test_every_sample_and_page_is_listed():
    assert missing_from("sample_runs/README.md", [f"{path.parent.name}/" for path in SAMPLES.glob("*/*.[ct]??")]) == []
    assert [page for page in PAGES if page != "README.md" and f"]({page})" not in PAGES["README.md"]] == []


def test_the_schema_is_current():
    assert json.loads((ROOT / "docs/report.schema.json").read_text("utf-8")) == json.loads(json_schema())


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text("utf-8")), f"{path}#{anchor}"
