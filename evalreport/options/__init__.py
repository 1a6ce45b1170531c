"""Every option, declared once for the command, the Python API and the TOML file."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from evalreport.errors import ARRAYS_HINT, EvalReportError, nearest, quoted
from evalreport.options.values import OwnMetric as OwnMetric
from evalreport.options.values import Top as Top
from evalreport.options.values import (
    as_beta,
    as_class_names,
    as_cost,
    as_count,
    as_flag,
    as_given,
    as_level,
    as_own_metric,
    as_share,
    as_text,
    as_threshold,
    as_top,
    one_of,
)


def _option(group: str, metavar: str, help: str, parse: Callable[[Any], Any] = as_text, default: Any = None) -> Any:
    """A default of `()` makes the option repeatable, and `False` makes it a flag."""
    parse = as_flag if default is False else parse
    return field(default=default, metadata={"group": group, "metavar": metavar, "help": help, "parse": parse})


OFF = "none"  # as in `--group none`
AUTO = "auto"  # as in `--slice auto`

# The headings of --help.
COMMON = "most often needed"
COLUMNS = "columns, if their names are not recognised"
ROWS = "how rows and runs belong together"
MEANING = "what the values mean"
DECISIONS = "thresholds, costs and findings"
INPUT = "other input"
MLFLOW = "MLflow"
OUTPUT = "output"
PYTHON_ONLY = ""


# fmt: off
@dataclass(frozen=True)
class Options:
    output: tuple[str, ...] = _option(
        COMMON, "PATH", "write .html, .md, .json or .csv; repeatable (default: evalreport.html)", default=())
    truth: str | None = _option(COMMON, "COL", "the column of true labels or values")
    reference: str | None = _option(COMMON, "RUN", "the model in use; the report then says whether to ship or keep")
    metric: str | None = _option(COMMON, "KEY", "the metric that ranks the runs, such as f1 or mae")
    slice: tuple[str, ...] = _option(
        COMMON, "COL", "score each value of a column; 'auto' searches for weak slices; repeatable", default=())
    require: tuple[str, ...] = _option(
        COMMON, "RULE", "exit 3 unless a rule such as 'f1>reference' holds; repeatable", default=())
    experiment: str | None = _option(COMMON, "NAME", "compare the finished runs of an MLflow experiment")

    pred: tuple[str, ...] = _option(COLUMNS, "COL", "the prediction; repeat it for one column per model", default=())
    score: tuple[str, ...] = _option(
        COLUMNS, "COL", "a probability or margin; repeat it for one column per model", default=())
    proba: str | None = _option(COLUMNS, "GLOB", "one column per class, such as 'proba_*'")
    confidence: str | None = _option(COLUMNS, "COL", "the probability of the predicted class")
    grade: tuple[str, ...] = _option(
        COLUMNS, "COL", "a score that each row has already; COL:lower if less is better; repeatable", default=())
    query: str | None = _option(COLUMNS, "COL", "the query, whose rows are ranked together")
    weight: str | None = _option(COLUMNS, "COL", "the rows' weights")

    id: str | None = _option(ROWS, "COL", "the row's id, which aligns the runs; 'none' for row order")
    group: str | None = _option(ROWS, "COL", "rows that are not independent, such as a patient's; or 'none'")
    split: str | None = _option(ROWS, "COL", "training, validation, or the name of a test set; or 'none'")
    fold: str | None = _option(ROWS, "COL", "the cross-validation fold")
    run_column: str | None = _option(ROWS, "COL", "the model's name, if several are stacked in one table")
    seed: str | None = _option(ROWS, "NAME", "the column, parameter or part of a file name that tells repeats apart")
    history: bool = _option(ROWS, "", "the runs are successive versions; judge the newest", default=False)
    candidate: str | None = _option(ROWS, "RUN", "the run that rules judge and that --log reports to")
    name: tuple[str, ...] = _option(ROWS, "NAME", "rename the runs, in order; repeatable", default=())
    drop_missing: bool = _option(ROWS, "", "leave rows without a prediction out of every run", default=False)
    common_rows: bool = _option(ROWS, "", "keep only the ids that all runs share", default=False)

    task: str | None = _option(MEANING, "TASK", "binary, multiclass, multilabel, regression, ranking or graded")
    positive: str | None = _option(MEANING, "LABEL", "the positive class, which is the one to be found")
    score_of: str | None = _option(MEANING, "LABEL", "the class that a single score column belongs to")
    class_names: Mapping[str, str] | None = _option(
        MEANING, "PAIRS", "names for the labels, such as 0=healthy,1=cancer", as_class_names)

    threshold: tuple[tuple[str, float | Literal["tuned"]], ...] = _option(
        DECISIONS, "X", "scores from X up are positive; RUN=X for one run; 'tuned' chooses X on validation rows",
        as_threshold, ())
    cost_fp: float | str | None = _option(DECISIONS, "X", "the cost of a false alarm: a number or a column", as_cost)
    cost_fn: float | str | None = _option(DECISIONS, "X", "the cost of a miss: a number or a column", as_cost)
    top: Top | None = _option(DECISIONS, "N", "score the N rows, or N%, with the highest scores", as_top)
    min_precision: float | None = _option(DECISIONS, "X", "find the best recall at this precision", as_share)
    min_recall: float | None = _option(DECISIONS, "X", "find the best precision at this recall", as_share)
    beta: float | None = _option(DECISIONS, "B", "in F-beta, recall counts B times as much as precision", as_beta)
    constant: str | None = _option(DECISIONS, "VALUE", "what the constant baseline predicts")
    level: float = _option(DECISIONS, "P", "the confidence level (default: 0.95)", as_level, 0.95)
    ignore: tuple[str, ...] = _option(DECISIONS, "CODE", "leave a finding out; repeatable", default=())
    own_metrics: tuple[OwnMetric, ...] = _option(
        PYTHON_ONLY, "", "functions that join the scorecard", as_own_metric, ())

    labels: Any = _option(INPUT, "FILE", "the truth, if it is in a file of its own", as_given)
    train: Any = _option(INPUT, "FILE", "training labels, to fit the baselines on", as_given)
    encoding: str | None = _option(INPUT, "NAME", "the encoding of text files (default: UTF-8)")
    sheet: str | None = _option(INPUT, "NAME", "the sheet of a workbook")
    engine: str | None = _option(
        INPUT, "NAME", "memory, stream or spark (default: by the input)", one_of("memory", "stream", "spark"))
    config: str | None = _option(INPUT, "FILE", "read options from a TOML file, under the same names")

    data: Any = _option(MLFLOW, "FILE", "predict this table with each logged model, which runs their code", as_given)
    tracking_uri: str | None = _option(MLFLOW, "URI", "the server or store (default: MLflow's own)")
    filter: str | None = _option(MLFLOW, "EXPR", "an MLflow search filter for the experiment's runs")
    max_runs: int | None = _option(MLFLOW, "N", "take only the newest N runs", as_count)
    artifact: str | None = _option(MLFLOW, "PATH", "the artifact that holds the predictions")
    model_timeout: int | None = _option(MLFLOW, "SECONDS", "how long one model may take to predict --data", as_count)
    log: bool = _option(MLFLOW, "", "log the report and the metrics", default=False)
    log_to: str | None = _option(MLFLOW, "RUN_ID", "log the report to this run")

    print: str | None = _option(
        OUTPUT, "WHAT", "summary (default), markdown, json or none", one_of("summary", "markdown", "json", "none"))
    title: str | None = _option(OUTPUT, "TEXT", "the report's title")
    note: str | None = _option(OUTPUT, "TEXT", "a note under the title")
    show: tuple[str, ...] = _option(
        OUTPUT, "NAME", "show a column, id or MLflow parameter that is hidden by default; repeatable", default=())
    templates: str | None = _option(OUTPUT, "DIR", "a folder of templates that override ours")
    open: bool = _option(OUTPUT, "", "open the page in a browser", default=False)

    @property
    def pages(self) -> list[str]:
        return [path for path in self.output if path.lower().endswith((".html", ".htm"))]

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {option.name: getattr(self, option.name) for option in fields(self)}
        return {name: value for name, value in values.items() if not _is_default(name, value)}


# fmt: on

DECLARED = {option.name: option for option in fields(Options)}
# These say where a finished report goes and how it looks, so they also apply to a saved one.
DELIVERY = {"output", "print", "title", "note", "templates", "open", "config", "log", "log_to", "tracking_uri"}


def _is_default(name: str, value: object) -> bool:
    default = DECLARED[name].default
    return value is None if default is None else value == default


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_options(given: Mapping[str, Any]) -> Options:
    """Check and convert options, which win over those of the file that `config` names. Rules add up."""
    given = {name: value for name, value in given.items() if value is not None}
    team: dict[str, Any] = {}
    if "config" in given:
        team = _parsed(_read_config(Path(given["config"])))
    own = _parsed(given)
    rules = tuple(dict.fromkeys(team.get("require", ()) + own.get("require", ())))
    options = replace(Options(**team | own), require=rules)
    for name in ("filter", "max_runs"):
        if name in options.given() and options.experiment is None:
            raise EvalReportError(f"{flag_of(name)} needs --experiment.")
    return options


def _parsed(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _parse(name, value) for name, value in given.items()}


def _parse(name: str, value: Any) -> Any:
    if name not in DECLARED:
        hint = f" {ARRAYS_HINT}" if name.startswith("y_") else nearest(name, DECLARED)
        raise EvalReportError(f"There is no option {quoted(name)}.{hint}")
    parse = DECLARED[name].metadata["parse"]
    try:
        if DECLARED[name].default != ():
            return parse(value)
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        return tuple(map(parse, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))
    except ValueError as expected:
        shown = value[-1] if isinstance(value, list) and len(value) == 1 else value
        called = flag_of(name) if DECLARED[name].metadata["group"] else name
        raise EvalReportError(f"{called} takes {expected}, not {quoted(shown)}.") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise EvalReportError(f"{path}: {error.strerror}. Check the path given to --config.") from None
    except ValueError as error:
        raise EvalReportError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    settings = {name.replace("-", "_"): value for name, value in settings.items()}
    for name in settings.keys() - DECLARED.keys():
        raise EvalReportError(f"{path}: there is no option {quoted(name)}.{nearest(name, DECLARED)}")
    return settings
