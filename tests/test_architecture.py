"""Only `schema` and `tasks` tell one task from another. Import-linter holds the imports; this holds the rest."""

import ast
import tomllib

import pytest

from evalreport.tasks import NAMES
from tests.helpers import ROOT

SOURCE = ROOT / "evalreport"
FILES = sorted(path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] not in ("schema", "tasks"))
COMPARED_IN_DISGUISE = {"task", "class_count"}


def branches_on_the_task(code):
    """The lines that compare with a task's name, or that compare what stands for the task with a constant."""

    def is_task_name(node):
        return isinstance(node, ast.Constant) and node.value in NAMES

    def stands_for_the_task(node):
        is_shape_of_scores = ast.unparse(node).endswith(".scores.ndim")
        return is_shape_of_scores or (isinstance(node, ast.Attribute) and node.attr in COMPARED_IN_DISGUISE)

    def branches(node):
        if isinstance(node, ast.Dict):
            return sum(map(is_task_name, node.keys)) > 1
        if isinstance(node, ast.MatchValue):
            return is_task_name(node.value)
        if not isinstance(node, ast.Compare):
            return False
        if any(isinstance(sign, ast.LtE) for sign in node.ops):  # of sets: a report has a field called "ranking"
            return False
        parts = list(ast.walk(node))
        has_constant = any(isinstance(part, ast.Constant) and part.value is not None for part in parts)
        return any(map(is_task_name, parts)) or (has_constant and stands_for_the_task(node.left))

    return [node.lineno for node in ast.walk(ast.parse(code)) if branches(node)]


@pytest.mark.parametrize(
    "code",
    ["results.task == 'binary'", "name in ('multiclass', 'x')", "sample.class_count == 2", "run.scores.ndim > 1",
     "{'binary': 1, 'regression': 2}"],
)  # fmt: skip
def test_the_check_sees_a_branch(code):
    assert branches_on_the_task(code) == [1]


def test_no_other_package_branches_on_the_task():
    found = {str(path.relative_to(SOURCE)): branches_on_the_task(path.read_text("utf-8")) for path in FILES}
    assert len(found) > 50
    assert {name: lines for name, lines in found.items() if lines} == {}


def test_no_template_branches_on_the_task():
    assert [path.name for path in (ROOT / "templates").glob("*.*") if ".task" in path.read_text("utf-8")] == []


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCE.rglob("__init__.py")}
    assert found == set(listed) - {"evalreport_templates"}
